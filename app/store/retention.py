"""Erases patient text that is past its time, going by the marks on the columns in `tables.py`."""

from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, Table, and_, delete, exists, null, select, update

from app.schemas.access import Action, Caller
from app.schemas.run import RunKind
from app.store import audit
from app.store import datasets as dataset_store
from app.store.runs import ACTIVE, RunKey, uses
from app.store.tables import CASE_TEXT, COPY_OF_REPLY, REPLY, datasets, metadata, runs

_ACTOR = "retention"


def expire_next(connection: Connection, cutoff: datetime) -> bool:
    """Expires one dataset or run, to keep the transaction short. False once nothing is due."""
    return _expire_dataset(connection, cutoff) or _expire_run(connection, cutoff)


def _expire_dataset(connection: Connection, cutoff: datetime) -> bool:
    in_use = exists().where(uses(datasets.c.team, datasets.c.id), runs.c.status.in_(ACTIVE))
    is_due = and_(
        ~datasets.c.pinned,
        datasets.c.text_dropped_at.is_(None),
        datasets.c.received_at < cutoff,
        ~in_use,
    )
    if not (due := connection.execute(select(datasets).where(is_due).limit(1)).first()):
        return False
    # A run that begins or is retried holds the dataset too, so it is seen by the next statement.
    dataset_store.hold(connection, due.team, due.id)
    change = update(datasets).where(dataset_store.named(due.team, due.id), is_due)
    nameless = due.how_read and due.how_read | {"files": [], "ignored_columns": [], "notes": []}
    dropped = change.values(text_dropped_at=datetime.now(UTC), how_read=nameless)
    if connection.execute(dropped).rowcount:
        on_it = and_(runs.c.team == due.team, runs.c.dataset_id == due.id)
        for row in connection.execute(select(runs).where(on_it, runs.c.has_predictions)).all():
            run = RunKey(row.team, row.id, RunKind(row.kind))
            connection.execute(update(runs).where(run.of(runs)).values(has_predictions=False))
            for table in _holding(CASE_TEXT):
                if "run_id" in table.c:
                    connection.execute(delete(table).where(run.of(table)))
            _drop_replies(connection, run)
        for table in _holding(CASE_TEXT):
            if "run_id" not in table.c:
                connection.execute(delete(table).filter_by(team=due.team, dataset_id=due.id))
        if due.how_read:
            target = dataset_store.target(due.id)
            audit.record(connection, Caller(due.team, _ACTOR), Action.EXPIRE, target)
    return True


def _expire_run(connection: Connection, cutoff: datetime) -> bool:
    """Drops an old run's replies. Its dataset is pinned or newer, so its scores stay."""
    is_old = runs.c.finished_at < cutoff
    query = select(runs).where(is_old, runs.c.text_dropped_at.is_(None)).limit(1)
    if due := connection.execute(query).first():
        _drop_replies(connection, RunKey(due.team, due.id, RunKind(due.kind)), is_old)
    return due is not None


def _drop_replies(connection: Connection, run: RunKey, *conditions: ColumnElement[bool]) -> None:
    change = update(runs).where(run.of(runs), runs.c.text_dropped_at.is_(None), *conditions)
    if connection.execute(change.values(text_dropped_at=datetime.now(UTC))).rowcount:
        for table in _holding(REPLY):
            connection.execute(delete(table).where(run.of(table)))
        for table in _holding(COPY_OF_REPLY):
            emptied = {one: null() for one in table.c if one.info == COPY_OF_REPLY}
            connection.execute(update(table).where(run.of(table)).values(emptied))
        audit.record(connection, Caller(run.team, _ACTOR), Action.EXPIRE, run.target)


def _holding(mark: dict[str, str]) -> list[Table]:
    return [table for table in metadata.tables.values() if any(c.info == mark for c in table.c)]
