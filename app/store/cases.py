"""The cases of a run."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import ColumnElement, Connection, Text, and_, cast, func, select

from app.hashing import digest
from app.schemas.task import Case
from app.store.runs import RunKey
from app.store.tables import cases, datasets, runs

_BATCH = 1000


def add_dataset(connection: Connection, team: str, dataset_id: str, items: Sequence[Case]) -> None:
    connection.execute(
        datasets.insert().values(team=team, id=dataset_id, created_at=datetime.now(UTC))
    )
    owner = {"team": team, "dataset_id": dataset_id}
    for start in range(0, len(items), _BATCH):
        rows = [
            {**owner, "position": position, "text_hash": text_hash(case), **case.model_dump()}
            for position, case in enumerate(items[start : start + _BATCH], start)
        ]
        connection.execute(cases.insert(), rows)


def text_hash(case: Case) -> str | None:
    return digest([case.text, case.fields]) if case.text else None


def text_hashes(connection: Connection, run: RunKey) -> dict[str, str | None]:
    return dict(connection.execute(select(cases.c.id, cases.c.text_hash).where(of_run(run))).all())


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


def longest(connection: Connection, run: RunKey, count: int) -> list[Case]:
    length = func.length(cast(cases.c.text, Text)) + func.length(cast(cases.c.fields, Text))
    query = select(cases.c.position).where(of_run(run)).order_by(length.desc()).limit(count)
    return list(with_text(connection, run, connection.scalars(query).all()).values())


def without_text(connection: Connection, run: RunKey) -> list[Case]:
    query = select(cases.c.id, cases.c.label, cases.c.groups, cases.c.patient_id)
    rows = connection.execute(query.where(of_run(run)).order_by(cases.c.position))
    return [Case(**row) for row in rows.mappings()]


def position_of(connection: Connection, run: RunKey, case_id: str) -> int | None:
    query = select(cases.c.position).where(of_run(run), cases.c.id == case_id)
    position: int | None = connection.scalar(query)
    return position
