"""Deletes a run or a dataset, with all that was derived from it."""

from sqlalchemy import Connection

from app.errors import Conflict, listed
from app.schemas.access import Action, Caller
from app.store import audit, datasets, runs, tasks
from app.store.runs import RunKey


def delete_run(connection: Connection, caller: Caller, run: RunKey, *, cascade: bool) -> None:
    # Datasets are always locked before runs, to avoid a deadlock.
    datasets.hold(connection, run.team, runs.get(connection, run)["dataset_id"])
    runs.remove(connection, run)
    audit.record(connection, caller, Action.DELETE, run.target)
    # Inline cases are a dataset under the run's own id.
    _delete(connection, caller, run.id, cascade=cascade)


def delete_dataset(connection: Connection, caller: Caller, name: str, *, cascade: bool) -> None:
    dataset_id = datasets.get(connection, caller.team, name).id
    datasets.hold(connection, caller.team, dataset_id)
    if (dataset := datasets.get(connection, caller.team, dataset_id)).pinned:
        raise Conflict(
            f"The dataset {next(iter(dataset.names), dataset.id)} is pinned. Unpin it first."
        )
    _delete(connection, caller, dataset.id, cascade=cascade)
    audit.record(connection, caller, Action.DELETE, datasets.target(dataset.id))


def withdraw_dataset(connection: Connection, caller: Caller, name: str) -> None:
    dataset = datasets.get(connection, caller.team, name)
    datasets.hold(connection, caller.team, dataset.id)
    entries = audit.page(connection, caller.team, {"target": datasets.target(dataset.id)}, None, 50)
    since = [one for one in entries if one.at >= dataset.created_at]
    changes = [(one.action, one.key_id) for one in since if one.action != Action.READ_TEXT]
    if changes != [(Action.STORE, caller.key_id)]:
        raise Conflict("Only a dataset's one upload can be withdrawn, by the key that made it.")
    delete_dataset(connection, caller, dataset.id, cascade=False)


def _delete(connection: Connection, caller: Caller, dataset_id: str, *, cascade: bool) -> None:
    team = caller.team
    datasets.hold(connection, team, dataset_id)
    users = runs.using(connection, team, dataset_id)
    derived = datasets.made_from(connection, team, dataset_id)
    bound = tasks.bound_to(connection, team, dataset_id)
    if (users or derived or bound) and not cascade:
        uses = (
            *(f"the {run.kind.noun} {run.id}" for run in users),
            *(f"the fuzzed dataset {other}" for other in derived),
            *(f"the task {task.name}" for task in bound),
        )
        raise Conflict(
            f"These cases are used by {listed(uses)}. With ?cascade=true, or --cascade, runs and "
            "datasets go too, and tasks lose their dataset."
        )
    for run in users:
        delete_run(connection, caller, run, cascade=True)
    for other in derived:
        delete_dataset(connection, caller, other, cascade=True)
    for task in bound:
        tasks.unbind(connection, team, task.name, dataset_id)
        audit.record(connection, caller, Action.STORE, f"task/{task.name}")
    datasets.remove(connection, team, dataset_id)
