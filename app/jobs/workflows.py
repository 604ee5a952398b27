"""A run as DBOS workflows: `advance` opens a round, and `shard` does one slice of it.

No workflow waits for another. Shards form up to 32 chains, or lanes: each enqueues the next of
its lane, and the one that finds the round complete enqueues the next `advance`. Jobs in flight
outlive an upgrade, so keep names and arguments, and guard a new step with `DBOS.patch_async`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from dbos import DBOS

from app.jobs.queues import Queues, Stage, attempt_of
from app.jobs.stages import Supervisor
from app.runs.stages import Round, Shard, Stages
from app.schemas.run import RunKind
from app.store.runs import Attempt

_LANES = 32
# A job that has been recovered this often is probably what kills its workers.
_MAX_RECOVERIES = 20


@dataclass(frozen=True)
class Context:
    """What the workflows need. DBOS calls them by name, so the process holds it for them."""

    stages: Mapping[RunKind, Stages]
    supervisor: Supervisor
    queues: Queues


_context: Context


def bind(context: Context) -> None:
    global _context
    _context = context


@DBOS.workflow(name="run.advance", max_recovery_attempts=_MAX_RECOVERIES)
async def advance(number: int) -> None:
    if layout := await _advance(number):
        for index in range(min(_LANES, Round(*layout).n_shards)):
            await _enqueue("shard", number, index, index, layout)


@DBOS.workflow(name="run.shard", max_recovery_attempts=_MAX_RECOVERIES)
async def shard(number: int, index: int, layout: list[int]) -> None:
    is_complete = await _run_shard(index, layout)
    following = index + _LANES
    if is_complete:
        await _enqueue("advance", number + 1, 0)
    elif is_complete is not None and following < Round(*layout).n_shards:
        await _enqueue("shard", number, following, following, layout)


@DBOS.step(name="advance")
async def _advance(number: int) -> list[int] | None:
    attempt = _attempt()
    stages = _context.stages[attempt.run.kind]
    opened = await _context.supervisor.run(attempt, lambda: stages.advance(attempt, number))
    return list(opened) if opened else None


@DBOS.step(name="shard")
async def _run_shard(index: int, layout: list[int]) -> bool | None:
    attempt = _attempt()
    stages, part = _context.stages[attempt.run.kind], Shard(Round(*layout), index)
    return await _context.supervisor.run(attempt, lambda: stages.run_shard(attempt, part))


def _attempt() -> Attempt:
    return attempt_of(str(DBOS.workflow_id))


async def _enqueue(stage: Stage, number: int, index: int, *arguments: int | list[int]) -> None:
    job = _context.queues.job(stage, _attempt(), number, index)
    await DBOS.enqueue_workflow_with_options_async(job, number, *arguments)
    DBOS.wake_queue(job["queue_name"])
