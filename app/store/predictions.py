"""Predictions, and the backend calls that they were made from. Writes are idempotent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, RowMapping, and_, delete, select, tuple_, update

from app.schemas.exchange import Generation, Meter, Reading
from app.schemas.prediction import PredictionStatus, TextHandling
from app.store import cases as case_store
from app.store.database import insert_new
from app.store.runs import Attempt, RunKey
from app.store.tables import calls, cases, predictions, runs
from app.tasks.base import Outcome

_BATCH = 5000
_UNANSWERED = (PredictionStatus.FAILED, PredictionStatus.SKIPPED)
_CELL = (predictions.c.case_position, predictions.c.variant_position, predictions.c.repeat)


class Cell(NamedTuple):
    case_position: int
    variant_position: int
    repeat: int


Calls = Mapping[tuple[Cell, int], Reading | Generation]
"""Replies by cell and step."""


@dataclass(frozen=True, slots=True)
class Result:
    cell: Cell
    outcome: Outcome
    text_handling: TextHandling = TextHandling.WHOLE
    chunks: int = 1
    examples: Sequence[str] | None = None


def save(
    connection: Connection, attempt: Attempt, results: Sequence[Result], new: Calls, meter: Meter
) -> None:
    """Stores nothing if the run was deleted or retried. A cancelled run keeps what arrives."""
    usage = {name: runs.c[name] + amount for name, amount in asdict(meter).items()}
    # First, so that it also locks the run against deletion.
    if not connection.execute(update(runs).where(attempt.is_current).values(usage)).rowcount:
        return
    run = attempt.run
    if new:
        rows = [
            {**run.columns, **cell._asdict(), "step": step, "reply": vars(reply)}
            for (cell, step), reply in new.items()
        ]
        connection.execute(insert_new(connection, calls), rows)
    insert = insert_new(connection, predictions).returning(predictions.c.repeat)
    added = 0
    for start in range(0, len(results), _BATCH):
        rows = [_row(run, result) for result in results[start : start + _BATCH]]
        added += len(connection.execute(insert, rows).all())
    connection.execute(update(runs).where(run.of(runs)).values(done=runs.c.done + added))


def _row(run: RunKey, result: Result) -> dict[str, Any]:
    return {
        **run.columns,
        **result.cell._asdict(),
        **vars(result.outcome),
        "text_handling": result.text_handling,
        "chunks": result.chunks,
        "examples": result.examples,
    }


def stored_cells(connection: Connection, run: RunKey, positions: range) -> set[Cell]:
    query = select(*_CELL).where(
        run.of(predictions), predictions.c.case_position.between(positions[0], positions[-1])
    )
    return {Cell(*row) for row in connection.execute(query)}


def stored_calls(connection: Connection, run: RunKey, positions: Sequence[int]) -> Calls:
    query = select(calls).where(run.of(calls), calls.c.case_position.in_(positions))
    return {
        (Cell(row.case_position, row.variant_position, row.repeat), row.step): (
            Reading(**row.reply) if "logprobs" in row.reply else Generation(**row.reply)
        )
        for row in connection.execute(query)
    }


def has_calls(connection: Connection, run: RunKey) -> bool:
    return connection.scalar(select(calls.c.step).where(run.of(calls)).limit(1)) is not None


def only_failure(connection: Connection, run: RunKey) -> str | None:
    """Why a cell failed, if some did and none has a reply."""
    query = select(predictions.c.reason).where(run.of(predictions)).limit(1)
    if connection.execute(query.where(predictions.c.status.not_in(_UNANSWERED))).first():
        return None
    reason: str | None = connection.scalar(
        query.where(predictions.c.status == PredictionStatus.FAILED)
    )
    return reason


def forget_unanswered(connection: Connection, run: RunKey) -> None:
    """Failed and skipped cells hold no reply, so a retry loses nothing by trying them again."""
    unanswered = predictions.c.status.in_(_UNANSWERED)
    count = connection.execute(delete(predictions).where(run.of(predictions), unanswered)).rowcount
    connection.execute(update(runs).where(run.of(runs)).values(done=runs.c.done - count))


def scan(connection: Connection, run: RunKey, *, with_output: bool) -> Iterator[Any]:
    """Every prediction, streamed."""
    skipped = {"team", "run_id", "reason", "chunks", "examples"} | (
        set() if with_output else {"output"}
    )
    query = select(*(column for column in predictions.c if column.name not in skipped))
    return iter(
        connection.execute(query.where(run.of(predictions)).execution_options(yield_per=_BATCH))
    )


def page(
    connection: Connection, run: RunKey, equal: Mapping[str, object], after: Cell | None, limit: int
) -> Sequence[RowMapping]:
    """In the order of the grid. `equal` filters by column."""
    its_case = and_(case_store.of_run(run), cases.c.position == predictions.c.case_position)
    query = (
        select(predictions, cases.c.id.label("case_id"), cases.c.label, cases.c.choices)
        .join_from(predictions, cases, its_case)
        .where(run.of(predictions), *(predictions.c[name] == v for name, v in equal.items()))
        .order_by(*_CELL)
        .limit(limit)
    )
    if after:
        query = query.where(tuple_(*_CELL) > tuple(after))
    return connection.execute(query).mappings().all()
