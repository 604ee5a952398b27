"""Says why runs that have not ended are not moving, for whoever is watching them."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from app.backends.registry import Registry
from app.schemas.run import RunSummary
from app.store import runs, workers
from app.store.database import Database

_ASK_SERVER_AFTER = timedelta(seconds=10)
_STALLED_AFTER = timedelta(minutes=1)

_NO_WORKER = (
    "No worker is running, so nothing is being done. The run goes on when whoever looks after "
    "this service starts one."
)
_NO_COMMAND = "The command that began this run has stopped. Cancel the run, then retry it."
_NO_SERVER = (
    "The model\N{RIGHT SINGLE QUOTATION MARK}s server is not answering. The run goes on if it "
    "comes back soon, and can be retried if not."
)


async def find_holdups(
    database: Database,
    registry: Registry,
    worker_timeout: float,
    team: str,
    watched: Sequence[RunSummary],
) -> dict[str, str]:
    """What is wrong with each run that is held up, by its id."""
    if not (ids := [run.id for run in watched if not run.status.has_ended]):
        return {}
    live = await database.run(workers.live, timedelta(seconds=worker_timeout + 1))
    shared = live - await database.run(runs.private_workers, live)
    found: dict[str, str] = {}
    unanswered: dict[str, str] = {}
    for row in await database.run(runs.active, team, ids):
        moved = max(filter(None, (row["queued_at"], row["resumed_at"], row["moved_at"])))
        quiet = datetime.now(UTC) - moved
        if not (row["private_worker"] in live if row["private_worker"] else shared):
            found[row["id"]] = _NO_COMMAND if row["private_worker"] else _NO_WORKER
        elif row["done"] < row["total"] and quiet > _ASK_SERVER_AFTER:
            unanswered[row["id"]] = row["model"]
            if quiet > _STALLED_AFTER:
                found[row["id"]] = (
                    f"Nothing has been answered for {quiet // timedelta(minutes=1):,} min. The "
                    "model may be slow or failing, or busy with other runs."
                )
    if unanswered:
        models, failures = await registry.models()
        is_up = {model.id: model.available for model in models if model.location == "server"}
        # A server that has been down since this process began has named no model.
        otherwise = bool(models) or not failures
        found |= {id: _NO_SERVER for id, one in unanswered.items() if not is_up.get(one, otherwise)}
    return found
