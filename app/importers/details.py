"""Reads a library of details from a table with one a row, or from a text file with one a line."""

import re
from collections.abc import Callable
from typing import Any

from app.errors import listed, quoted
from app.importers.context import ImportContext
from app.importers.source import Source, fault, validated
from app.importers.tables import kinds
from app.importers.tables.answer_table import AnswerTable
from app.importers.tables.cells import as_value, cell
from app.importers.text import numbered_lines
from app.schemas.details import Detail
from app.schemas.importing import ReadOptions
from app.text import without_spacing

_UNCATEGORISED = "other"
_COLUMNS = {
    "text": frozenset({"text", "detail", "details", "sentence"}),
    "category": frozenset({"category"}),
    "min_age": frozenset({"minage"}),
    "max_age": frozenset({"maxage"}),
    "topics": frozenset({"topics", "topic"}),
}


def read_details(
    source: Source, tell: Callable[[str], object] = lambda note: None
) -> dict[str, list[Detail]]:
    """The details by category. Names that differ only in case or spacing are one category."""
    if source.suffix == ".txt":
        lines = numbered_lines(source, ImportContext(ReadOptions()))
        rows = [(source.line(number), {"text": line.strip()}) for number, line in lines]
    elif kinds.is_table(source):
        rows = _table_rows(source, tell)
    else:
        raise fault(source.name, "it is no table. Save one as CSV, or a detail a line as .txt.")
    library: dict[str, list[Detail]] = {}
    spellings: dict[str, str] = {}
    for place, cells in rows:
        given: dict[str, Any] = {name: value for name, value in cells.items() if value}
        if not given:
            continue
        category = given.pop("category", _UNCATEGORISED)
        given["topics"] = [
            one for one in re.split(r"[,;\n]", given.get("topics", "")) if one.strip()
        ]
        name = spellings.setdefault(without_spacing(category).casefold(), category)
        library.setdefault(name, []).append(validated(Detail, place, **given))
    if not library:
        raise fault(source.name, "it holds no detail. Write one a line, or one a row.")
    return library


def _table_rows(source: Source, tell: Callable[[str], object]) -> list[tuple[str, dict[str, str]]]:
    table = AnswerTable.read(source, "detail", [*_COLUMNS, *_COLUMNS["text"]])
    columns = {field: table.only(usual, "Keep one.") for field, usual in _COLUMNS.items()}
    if not columns["text"]:
        raise table.refusal("it needs a column `detail` or `text`, and may have a `category`.")
    if unused := [quoted(one) for one in table.all if one not in columns.values()]:
        tell(f"Ignored in {source.name}: {listed(unused)}. It reads {listed(_COLUMNS)}.")
    return [
        (row.place, {field: cell(row, one, as_value).strip() for field, one in columns.items()})
        for row in table.rows
    ]
