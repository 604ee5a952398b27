"""Runs and their life cycle. Each change of status is one conditional update."""

import secrets
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    RowMapping,
    Table,
    and_,
    delete,
    exists,
    func,
    select,
    update,
)

from app.errors import NotFound
from app.schemas.evaluation import RunError, RunStatus
from app.schemas.prediction import PredictionStatus
from app.schemas.stored import Plan, Spec
from app.store.tables import datasets, predictions, run_documents, run_metadata, runs

ACTIVE = (RunStatus.QUEUED, RunStatus.RUNNING)


@dataclass(frozen=True)
class RunKey:
    team: str
    id: str

    def of(self, table: Table) -> ColumnElement[bool]:
        """Selects this run's rows in a table."""
        run_id = table.c.id if table is runs else table.c.run_id
        return and_(table.c.team == self.team, run_id == self.id)

    @property
    def columns(self) -> dict[str, str]:
        return {"team": self.team, "run_id": self.id}


@dataclass(frozen=True)
class Attempt:
    """Work left over from an earlier attempt cannot touch a later one."""

    run: RunKey
    number: int

    @property
    def is_current(self) -> ColumnElement[bool]:
        return and_(self.run.of(runs), runs.c.attempt == self.number)


@dataclass(frozen=True)
class RunFilter:
    status: RunStatus | None = None
    verdict: str | None = None
    model: str | None = None
    task: str | None = None
    monitor: str | None = None
    metadata: Sequence[tuple[str, str]] = field(default_factory=tuple)


def new_id() -> str:
    """Sorts by time, so an id is also a cursor."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def add(
    connection: Connection, run: RunKey, spec: Spec, metadata: Mapping[str, str], **columns: Any
) -> None:
    connection.execute(
        runs.insert().values(
            team=run.team,
            id=run.id,
            kind="evaluation",
            status=RunStatus.QUEUED,
            attempt=1,
            model=spec.model,
            task=spec.task.name,
            done=0,
            created_at=datetime.now(UTC),
            **columns,
        )
    )
    connection.execute(run_documents.insert().values(**run.columns, spec=spec.model_dump()))
    if metadata:
        rows = [{**run.columns, "key": key, "value": value} for key, value in metadata.items()]
        connection.execute(run_metadata.insert(), rows)


def get(connection: Connection, run: RunKey, *, with_documents: bool = False) -> RowMapping:
    documents = [run_documents.c[name] for name in ("spec", "plan", "report")]
    query = select(runs, *documents).join(run_documents) if with_documents else select(runs)
    row = connection.execute(query.where(run.of(runs))).mappings().first()
    if row is None:
        raise NotFound("There is no evaluation with this id.")
    return row


def spec_and_plan(connection: Connection, run: RunKey) -> tuple[Spec, Plan | None]:
    query = select(run_documents.c.spec, run_documents.c.plan).where(run.of(run_documents))
    row = connection.execute(query).first()
    if row is None:
        raise NotFound("There is no evaluation with this id.")
    return Spec.model_validate(row.spec), row.plan and Plan.model_validate(row.plan)


def by_idempotency_key(connection: Connection, team: str, key: str) -> RowMapping | None:
    query = select(runs).where(runs.c.team == team, runs.c.idempotency_key == key)
    return connection.execute(query).mappings().first()


def page(
    connection: Connection, team: str, wanted: RunFilter, before: str | None, limit: int
) -> Sequence[RowMapping]:
    query = select(runs).where(runs.c.team == team).order_by(runs.c.id.desc()).limit(limit)
    for name in ("status", "verdict", "model", "task", "monitor"):
        if (value := getattr(wanted, name)) is not None:
            query = query.where(runs.c[name] == value)
    for key, value in wanted.metadata:
        query = query.where(
            exists().where(
                run_metadata.c.team == team,
                run_metadata.c.run_id == runs.c.id,
                run_metadata.c.key == key,
                run_metadata.c.value == value,
            )
        )
    if before:
        query = query.where(runs.c.id < before)
    return connection.execute(query).mappings().all()


def metadata_of(connection: Connection, team: str, ids: list[str]) -> dict[str, dict[str, str]]:
    found: dict[str, dict[str, str]] = defaultdict(dict)
    query = select(run_metadata).where(run_metadata.c.team == team, run_metadata.c.run_id.in_(ids))
    for row in connection.execute(query):
        found[row.run_id][row.key] = row.value
    return found


def is_active(connection: Connection, attempt: Attempt) -> bool:
    return connection.scalar(select(runs.c.status).where(attempt.is_current)) in ACTIVE


def is_complete(connection: Connection, attempt: Attempt) -> bool:
    return bool(connection.scalar(select(runs.c.done >= runs.c.total).where(attempt.is_current)))


def start(connection: Connection, attempt: Attempt, plan: Plan | None) -> None:
    started_at = func.coalesce(runs.c.started_at, datetime.now(UTC))
    if _change(connection, attempt.is_current, status=RunStatus.RUNNING, started_at=started_at):
        _set_documents(connection, attempt.run, plan=plan and plan.model_dump())


def succeed(
    connection: Connection, attempt: Attempt, report: dict[str, Any], verdict: str | None
) -> bool:
    if ended := _end(connection, attempt.is_current, RunStatus.SUCCEEDED, verdict=verdict):
        _set_documents(connection, attempt.run, report=report)
    return ended


def fail(connection: Connection, attempt: Attempt, error: RunError) -> None:
    _end(connection, attempt.is_current, RunStatus.FAILED, error=error.model_dump())


def fail_private(connection: Connection, worker_id: str, error: RunError) -> None:
    _end(connection, runs.c.private_worker == worker_id, RunStatus.FAILED, error=error.model_dump())


def cancel(connection: Connection, run: RunKey) -> bool:
    return _end(connection, run.of(runs), RunStatus.CANCELLED)


def reopen(connection: Connection, run: RunKey, private_worker: str | None) -> Attempt | None:
    """The next attempt at a run that failed, was cancelled, or ended with failed cells."""
    has_failed_cells = exists().where(
        run.of(predictions), predictions.c.status == PredictionStatus.FAILED
    )
    is_unfinished = runs.c.status.in_([RunStatus.FAILED, RunStatus.CANCELLED]) | (
        (runs.c.status == RunStatus.SUCCEEDED) & has_failed_cells
    )
    number = connection.scalar(
        update(runs)
        .where(run.of(runs), is_unfinished)
        .values(
            status=RunStatus.QUEUED,
            attempt=runs.c.attempt + 1,
            private_worker=private_worker,
            finished_at=None,
            verdict=None,
            error=None,
        )
        .returning(runs.c.attempt)
    )
    if number is None:
        return None
    _set_documents(connection, run, report=None)
    return Attempt(run, number)


def remove(connection: Connection, run: RunKey) -> None:
    """With its predictions, calls and inline cases."""
    dataset_id = connection.scalar(delete(runs).where(run.of(runs)).returning(runs.c.dataset_id))
    if dataset_id is None:
        raise NotFound("There is no evaluation with this id.")
    connection.execute(
        delete(datasets).where(
            datasets.c.team == run.team, datasets.c.id == dataset_id, datasets.c.how_read.is_(None)
        )
    )


def _end(
    connection: Connection, which: ColumnElement[bool], status: RunStatus, **values: Any
) -> bool:
    return _change(connection, which, status=status, finished_at=datetime.now(UTC), **values)


def _change(connection: Connection, which: ColumnElement[bool], **values: Any) -> bool:
    statement = update(runs).where(which, runs.c.status.in_(ACTIVE)).values(**values)
    return connection.execute(statement).rowcount > 0


def _set_documents(connection: Connection, run: RunKey, **documents: Any) -> None:
    connection.execute(update(run_documents).where(run.of(run_documents)).values(**documents))
