"""A run as DBOS workflows: start, then shards in lanes, then finish.

No workflow waits for another. Each shard enqueues the next of its lane, and the one that finds
the grid complete enqueues the finish. Jobs in flight outlive an upgrade, so keep the names and
arguments, and guard any new step with `DBOS.patch_async`.
"""

from dataclasses import dataclass

from dbos import DBOS

from app.evaluations.execution import Execution
from app.jobs.queues import Queues, Stage, attempt_of
from app.jobs.stages import Supervisor
from app.store.runs import Attempt

_LANES = 32
# Past this, the job itself is probably what kills its workers.
_MOST_RECOVERIES = 20


@dataclass(frozen=True)
class Context:
    execution: Execution
    supervisor: Supervisor
    queues: Queues


_context: Context


def bind(context: Context) -> None:
    """DBOS calls workflows by name, so what they need is held by the process."""
    global _context
    _context = context


@DBOS.workflow(name="evaluation.start", max_recovery_attempts=_MOST_RECOVERIES)
async def start() -> None:
    if layout := await _start():
        n_cases, size = layout
        if n_cases == 0:
            await _enqueue("finish")
        for index in range(min(_LANES, -(-n_cases // size))):
            await _enqueue("shard", index, index, n_cases, size)


@DBOS.workflow(name="evaluation.shard", max_recovery_attempts=_MOST_RECOVERIES)
async def shard(index: int, n_cases: int, size: int) -> None:
    is_complete = await _run_shard(index, index * size, min((index + 1) * size, n_cases))
    following = index + _LANES
    if is_complete:
        await _enqueue("finish")
    elif is_complete is not None and following * size < n_cases:
        await _enqueue("shard", following, following, n_cases, size)


@DBOS.workflow(name="evaluation.finish", max_recovery_attempts=_MOST_RECOVERIES)
async def finish() -> None:
    await _finish()


@DBOS.step(name="start")
async def _start() -> list[int] | None:
    attempt = _attempt()
    return await _context.supervisor.run(attempt, lambda: _context.execution.start(attempt))


@DBOS.step(name="shard")
async def _run_shard(index: int, first: int, stop: int) -> bool | None:
    attempt = _attempt()
    return await _context.supervisor.run(
        attempt, lambda: _context.execution.run_shard(attempt, index, range(first, stop))
    )


@DBOS.step(name="finish")
async def _finish() -> None:
    attempt = _attempt()
    await _context.supervisor.run(attempt, lambda: _context.execution.finish(attempt))


def _attempt() -> Attempt:
    return attempt_of(str(DBOS.workflow_id))


async def _enqueue(stage: Stage, index: int = 0, *arguments: int) -> None:
    job = _context.queues.job(stage, _attempt(), index)
    await DBOS.enqueue_workflow_with_options_async(job, *arguments)
    DBOS.wake_queue(job["queue_name"])
