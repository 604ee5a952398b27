"""Lists the table formats, in the order in which a file is tried against them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from app.importers import json_text
from app.importers.archives import is_workbook
from app.importers.context import ImportContext
from app.importers.source import Source
from app.importers.tables import delimited, json_rows, parquet, xlsx
from app.importers.tables.rows import Row, RowReader
from app.schemas.importing import FormatName


class TableKind(NamedTuple):
    """How to recognise one table format, and how to read its rows."""

    recognises: Callable[[Source], bool]
    read_rows: RowReader


TABLES: dict[FormatName, TableKind] = {
    "xlsx": TableKind(is_workbook, xlsx.read_rows),
    "parquet": TableKind(parquet.recognises, parquet.read_rows),
    "jsonl": TableKind(json_text.is_json_lines, json_rows.read_rows),
    "json": TableKind(json_text.is_json, json_rows.read_rows),
    "tsv": TableKind(delimited.is_tsv, delimited.read_rows),
    "csv": TableKind(delimited.is_csv, delimited.read_rows),
}


def is_table(source: Source) -> bool:
    return any(kind.recognises(source) for kind in TABLES.values())


def read_rows(source: Source, context: ImportContext) -> Iterator[Row]:
    """The rows of a table in any format."""
    kind = next((kind for kind in TABLES.values() if kind.recognises(source)), TABLES["csv"])
    return kind.read_rows(source, context)
