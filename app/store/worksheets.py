"""Each rater's own list of a run's answers, with their ratings so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, select, update

from app.store.database import insert_new
from app.store.runs import RunKey
from app.store.tables import worksheets


@dataclass(frozen=True)
class SheetKey:
    """Identifies a worksheet."""

    run: RunKey
    rater: str

    @property
    def rows(self) -> ColumnElement[bool]:
        return self.run.of(worksheets) & (worksheets.c.rater == self.rater)

    def row(self, number: int) -> ColumnElement[bool]:
        return self.rows & (worksheets.c.number == number)


class Line(NamedTuple):
    """One answer on a worksheet. They are numbered from 1, and those of a case are adjacent."""

    number: int
    case_position: int
    variant_position: int
    is_seen: bool = False
    saves: int = 0
    ticked: list[int] | None = None
    score: float | None = None
    handed_in: float | None = None


def lines(connection: Connection, sheet: SheetKey) -> list[Line]:
    query = select(*(worksheets.c[name] for name in Line._fields)).where(sheet.rows)
    return [Line(*row) for row in connection.execute(query.order_by(worksheets.c.number))]


def add(connection: Connection, sheet: SheetKey, added: Sequence[Line]) -> None:
    if rows := [{**sheet.run.columns, "rater": sheet.rater, **one._asdict()} for one in added]:
        connection.execute(insert_new(connection, worksheets), rows)


def drop_after(connection: Connection, sheet: SheetKey, number: int) -> None:
    connection.execute(delete(worksheets).where(sheet.rows, worksheets.c.number > number))


def mark_seen(connection: Connection, sheet: SheetKey, number: int) -> None:
    connection.execute(update(worksheets).where(sheet.row(number)).values(is_seen=True))


def save(connection: Connection, sheet: SheetKey, line: Line) -> bool:
    """Stores the line's rating, unless the stored line has had other `saves` than this one."""
    change = update(worksheets).where(sheet.row(line.number), worksheets.c.saves == line.saves)
    values = {"ticked": line.ticked, "score": line.score, "saves": line.saves + 1, "is_seen": True}
    return connection.execute(change.values(values)).rowcount > 0


def hand_in(connection: Connection, sheet: SheetKey) -> None:
    connection.execute(update(worksheets).where(sheet.rows).values(handed_in=worksheets.c.score))
