"""Starts and stops the job engine in this process."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress

from dbos import DBOS, DBOSClient, DBOSPortableJSONSerializer
from sqlalchemy import Connection

from app.backends.registry import Registry
from app.concurrency import Drain
from app.evaluations.execute.stages import EvaluationStages
from app.jobs import workflows
from app.jobs.queues import APPLICATION, JOBS_VERSION, Queues
from app.jobs.recovery import Heartbeat
from app.jobs.retention import keep_expiring
from app.jobs.stages import Supervisor
from app.medfuzz.run.stages import FuzzStages
from app.runs.stages import Stages
from app.schemas.run import RunKind
from app.settings import Settings
from app.store import workers
from app.store.database import UNAVAILABLE, Database, connect_arguments
from app.store.runs import Attempt

_SHARDS_AT_ONCE = 4
_RUNS_AT_ONCE = 16
_POLL_SECONDS = 0.2


def migrate_jobs(database: Database) -> None:
    DBOS.migrate(database.url.render_as_string(hide_password=False))


class JobQueue:
    """The `Queue` that hands runs to DBOS."""

    def __init__(self, database: Database, queues: Queues, *, has_worker: bool) -> None:
        self.private_worker = queues.private_worker
        self._queues = queues
        self._has_worker = has_worker
        self._client = DBOSClient(
            system_database_engine=database.engine,
            serializer=DBOSPortableJSONSerializer(),
            application_name=APPLICATION,
            lazy=True,
        )

    def enqueue(self, connection: Connection, attempt: Attempt) -> None:
        self._client.enqueue_in_transaction(connection, self._queues.job("advance", attempt, 0), 0)

    def wake(self) -> None:
        """Wakes this process's worker. Workers elsewhere find the job at their next poll."""
        if self._has_worker:
            DBOS.wake_queue(self._queues.runs)


@asynccontextmanager
async def run_worker(
    settings: Settings, database: Database, registry: Registry, queues: Queues, drain: Drain
) -> AsyncIterator[None]:
    worker_id = database.process_id
    supervisor = Supervisor(database)
    stages: dict[RunKind, Stages] = {
        RunKind.EVALUATION: EvaluationStages(database, registry, drain),
        RunKind.FUZZ_RUN: FuzzStages(database, registry, drain),
    }
    heartbeat = Heartbeat(database, worker_id, settings.worker_timeout_seconds)
    workflows.bind(workflows.Context(stages, supervisor, queues))

    options = {} if database.is_sqlite else {"connect_args": connect_arguments(worker_id)}
    await database.run(workers.beat, worker_id)
    DBOS(
        config={
            "name": APPLICATION,
            "system_database_url": database.url.render_as_string(hide_password=False),
            "application_version": JOBS_VERSION,
            "executor_id": worker_id,
            "serializer": DBOSPortableJSONSerializer(),
            "run_migrations": False,
            "db_engine_kwargs": options,
            "log_level": "WARNING",
        }
    )
    try:
        DBOS.listen_queues([queues.runs, queues.shards])
        DBOS.launch()
        for name, limit in ((queues.runs, _RUNS_AT_ONCE), (queues.shards, _SHARDS_AT_ONCE)):
            await DBOS.register_queue_async(
                name, worker_concurrency=limit, polling_interval_sec=_POLL_SECONDS
            )
        heartbeat.start()
        days = None if queues.private_worker else settings.retention_days
        chores = [asyncio.create_task(keep_expiring(database, days))] if days else []
        try:
            yield
        finally:
            for task in chores:
                task.cancel()
            await drain.wait()
            await supervisor.stop()
            for one in stages.values():
                await one.close()
            await asyncio.to_thread(heartbeat.stop)
    finally:
        await asyncio.to_thread(DBOS.destroy)
        # DBOS had lent the event loop its thread pool, and has just closed it.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())
        with suppress(*UNAVAILABLE):
            await database.run(workers.mark_stopped, worker_id)
