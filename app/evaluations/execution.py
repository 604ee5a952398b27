"""The three stages of a run. Each can be repeated after a crash: the tables say what is done."""

import asyncio
import itertools
import math
import time
from dataclasses import dataclass

from sqlalchemy import Connection

from app.analysis.grid import Grid
from app.analysis.report import build_report
from app.backends.registry import Registry
from app.concurrency import gather
from app.errors import BackendError, BackendUnavailable
from app.evaluations.examples import ExamplePool, open_pool
from app.evaluations.gating import make_gate
from app.evaluations.grid import load_grid
from app.evaluations.inference import Harvest, predict
from app.evaluations.session import LONGEST_CASES, Session, open_sessions, resume_sessions
from app.schemas.report import Report
from app.schemas.stored import Plan, Spec, StoredCase
from app.store import cases, gates, predictions, runs
from app.store.database import Database
from app.store.predictions import Calls, Cell
from app.store.runs import Attempt, RunKey
from app.telemetry import PREDICTIONS, TOKENS

_CELLS_PER_SHARD = 256
_MOST_CASES_PER_SHARD = 32
_CASES_AT_ONCE = 8
_POOLS_KEPT = 8
# A first attempt that has had no answer by then is stopped. A retry goes through every case.
_SHARDS_OF_GRACE = 3
# Opening sessions again finds replicas that have come back.
_SESSION_SECONDS = 60

Work = list[tuple[StoredCase, list[Cell], Calls]]


@dataclass(frozen=True)
class _Opened:
    sessions: "asyncio.Task[list[Session]]"
    expires: float


class Execution:
    def __init__(self, database: Database, registry: Registry) -> None:
        self._database = database
        self._registry = registry
        self._opened: dict[Attempt, _Opened] = {}
        self._pools: dict[Attempt, ExamplePool | None] = {}
        self._analysing = asyncio.Semaphore(2)

    async def start(self, attempt: Attempt) -> list[int]:
        """Settles the plan, and returns the number of cases and the size of a shard."""
        spec, plan = await self._database.run(runs.spec_and_plan, attempt.run)
        # Once a reply is stored, the rest must come from the same model and the same chunks.
        if not (spec.is_supplied or await self._database.run(predictions.has_calls, attempt.run)):
            session, *_ = await open_sessions(self._registry, spec, patient=True)
            await session.check_room(
                await self._database.run(cases.longest, cases.of_run(attempt.run), LONGEST_CASES)
            )
            plan = await session.plan()
        await self._database.run(runs.start, attempt, plan)
        size = min(math.ceil(_CELLS_PER_SHARD / spec.cells_per_case), _MOST_CASES_PER_SHARD)
        return [0 if spec.is_supplied else spec.n_cases, size]

    async def run_shard(self, attempt: Attempt, index: int, positions: range) -> bool:
        """Predicts these cases, and returns whether the whole run has all its predictions."""
        spec, plan = await self._database.run(runs.spec_and_plan, attempt.run)
        assert plan
        for tried in itertools.count(1):
            if not (work := await self._database.run(_unfinished, attempt.run, spec, positions)):
                break
            sessions = await self._sessions(attempt, spec, plan)
            try:
                await self._run_cases(attempt, sessions[(index + tried) % len(sessions)], work)
                break
            except BackendUnavailable:
                # Another replica may still answer.
                self._opened.pop(attempt, None)
                if len(sessions) == 1 or tried > len(sessions):
                    raise
        if index >= _SHARDS_OF_GRACE and attempt.number == 1:
            await self._database.run(_refuse_if_all_failed, attempt.run)
        return await self._database.run(runs.is_complete, attempt)

    async def finish(self, attempt: Attempt) -> None:
        self._pools.pop(attempt, None)
        spec, _ = await self._database.run(runs.spec_and_plan, attempt.run)
        await self._database.run(_refuse_if_all_failed, attempt.run)
        async with self._analysing:
            grid = await self._database.run(load_grid, attempt.run, spec)
            report = await asyncio.to_thread(build_report, grid, spec.options)
            await self._database.run(_conclude, attempt, spec, grid, report)

    async def close(self) -> None:
        opening = [opened.sessions for opened in self._opened.values()]
        for task in opening:
            task.cancel()
        await asyncio.gather(*opening, return_exceptions=True)

    async def _run_cases(self, attempt: Attempt, session: Session, work: Work) -> None:
        pending, pool = iter(work), await self._pool(attempt, session.spec)

        async def take_cases() -> None:
            for case, cells, stored in pending:
                async for harvest in predict(session, case, cells, stored, pool):
                    await self._store(attempt, harvest)

        await gather(take_cases() for _ in range(_CASES_AT_ONCE))

    async def _store(self, attempt: Attempt, harvest: Harvest) -> None:
        meter = harvest.meter
        await self._database.run(predictions.save, attempt, harvest.results, harvest.calls, meter)
        for result in harvest.results:
            PREDICTIONS.labels(result.outcome.status).inc()
        TOKENS.labels("prompt").inc(meter.prompt_tokens)
        TOKENS.labels("completion").inc(meter.completion_tokens)

    async def _pool(self, attempt: Attempt, spec: Spec) -> ExamplePool | None:
        """Kept from shard to shard, since embedding a pool is slow."""
        if attempt not in self._pools and spec.options.few_shot:
            pool = await open_pool(self._database, self._registry, attempt.run.team, spec)
            self._pools = dict(list(self._pools.items())[-_POOLS_KEPT:])
            self._pools.setdefault(attempt, pool)
        return self._pools.get(attempt)

    async def _sessions(self, attempt: Attempt, spec: Spec, plan: Plan) -> list[Session]:
        now = time.monotonic()
        self._opened = {
            key: opened
            for key, opened in self._opened.items()
            if opened.expires > now or not opened.sessions.done()
        }
        if attempt not in self._opened:
            task = asyncio.create_task(resume_sessions(self._registry, spec, plan))
            # Its error is raised in whoever still waits; nobody may, if the run was cancelled.
            task.add_done_callback(lambda done: done.cancelled() or done.exception())
            self._opened[attempt] = _Opened(task, now + _SESSION_SECONDS)
        return await asyncio.shield(self._opened[attempt].sessions)


def _unfinished(connection: Connection, run: RunKey, spec: Spec, positions: range) -> Work:
    """Each case with the cells that it lacks, and the calls already made for it."""
    done = predictions.stored_cells(connection, run, positions)
    due: dict[int, list[Cell]] = {}
    for position in positions:
        for variant in range(len(spec.variants)):
            for repeat in range(spec.options.repeats):
                if (cell := Cell(position, variant, repeat)) not in done:
                    due.setdefault(position, []).append(cell)
    stored = predictions.stored_calls(connection, run, list(due))
    texts = cases.at(connection, cases.of_run(run), list(due))
    return [(texts[position], due[position], stored) for position in sorted(texts)]


def _conclude(
    connection: Connection, attempt: Attempt, spec: Spec, grid: Grid, report: Report
) -> None:
    """The report and its verdict are stored together, or not at all."""
    run, gate = attempt.run, None
    if spec.policy:
        gate = make_gate(connection, run, spec, report, spec.policy, lambda: grid, post_hoc=False)
    verdict = gate.verdict if gate else None
    if runs.succeed(connection, attempt, report.model_dump(mode="json"), verdict) and gate:
        gates.add(connection, run, gate)


def _refuse_if_all_failed(connection: Connection, run: RunKey) -> None:
    if reason := predictions.only_failure(connection, run):
        raise BackendError(f"The model answered no prompt. {reason}")
