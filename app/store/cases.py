"""The cases of a run."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, select

from app.schemas.task import Case
from app.store.runs import RunKey
from app.store.tables import cases, datasets, runs

_BATCH = 1000


def add_dataset(connection: Connection, team: str, dataset_id: str, items: Sequence[Case]) -> None:
    connection.execute(
        datasets.insert().values(team=team, id=dataset_id, created_at=datetime.now(UTC))
    )
    for start in range(0, len(items), _BATCH):
        rows = [
            {"team": team, "dataset_id": dataset_id, "position": position, **case.model_dump()}
            for position, case in enumerate(items[start : start + _BATCH], start)
        ]
        connection.execute(cases.insert(), rows)


def of_run(run: RunKey) -> ColumnElement[bool]:
    dataset_id = select(runs.c.dataset_id).where(run.of(runs)).scalar_subquery()
    return and_(cases.c.team == run.team, cases.c.dataset_id == dataset_id)


def with_text(connection: Connection, run: RunKey, positions: Sequence[int]) -> dict[int, Case]:
    query = select(cases.c.position, cases.c.id, cases.c.text, cases.c.fields).where(
        of_run(run), cases.c.position.in_(positions)
    )
    return {
        row.position: Case(id=row.id, text=row.text, fields=row.fields)
        for row in connection.execute(query)
    }


def without_text(connection: Connection, run: RunKey) -> Sequence[Row[Any, Any, Any, Any]]:
    query = select(cases.c.id, cases.c.label, cases.c.groups, cases.c.patient_id)
    return connection.execute(query.where(of_run(run)).order_by(cases.c.position)).all()


def position_of(connection: Connection, run: RunKey, case_id: str) -> int | None:
    query = select(cases.c.position).where(of_run(run), cases.c.id == case_id)
    position: int | None = connection.scalar(query)
    return position
