"""Reads CSV and TSV. The separator is found from the content, since the suffix may be wrong."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from app.importers.context import ImportContext
from app.importers.source import Source, fault
from app.importers.tables import rows
from app.importers.tables.names import KNOWN, normalised
from app.importers.tables.rows import GridRow, Row
from app.importers.text import LONGEST_RECORD, numbered_lines, preview

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))


def is_csv(source: Source) -> bool:
    return source.suffix == ".csv" or _starts_with_header(source, ",;|")


def is_tsv(source: Source) -> bool:
    return source.suffix in (".tsv", ".tab") or _starts_with_header(source, "\t")


def read_rows(source: Source, context: ImportContext) -> Iterator[Row]:
    return rows.under_header(_grid(source, context), context, ragged=False)


def _starts_with_header(source: Source, separators: str) -> bool:
    if source.suffix not in ("", ".txt", ".dat", ".psv"):
        return False
    names = re.split(f"[{separators}]", preview(source).partition("\n")[0])
    return len(names) > 1 and any(normalised(name) in KNOWN for name in names)


def _grid(source: Source, context: ImportContext) -> Iterator[GridRow]:
    start = preview(source)
    separators = "\t,;|" if source.suffix != ".csv" else ",;\t|"
    separator = max(separators, key=lambda candidate: _separator_score(start, candidate, context))
    # Tab-separated files are often written with no quoting, and a note may start with a quote.
    quoted = separator != "\t" or _quotes_pair_up(_lines(source, context))
    if not quoted:
        context.note("Quotation marks were kept as text, since they do not enclose whole cells.")
    reader = csv.reader(
        _lines(source, context),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=_is_spaced(start, separator),
        strict=True,
    )
    line = 1
    try:
        for number, cells in enumerate(reader, 1):
            place = source.line(line) + ("" if line == number else f" (row {number})")
            yield GridRow(place, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise fault(
            source.line(line),
            "a quoted cell does not end where it should. Close the quote, and double each "
            "quotation mark inside the cell.",
        ) from None


def _lines(source: Source, context: ImportContext) -> Iterator[str]:
    for number, line in numbered_lines(source, context):
        is_hint_for_excel = number == 1 and re.fullmatch(r"sep=.\n", line)
        yield "\n" if is_hint_for_excel else line


def _separator_score(start: str, separator: str, context: ImportContext) -> tuple[int, int]:
    """Scores a separator by the known column names it yields, then by the rows of equal width."""
    top: list[list[str]] = []
    with suppress(csv.Error):
        parsed = csv.reader(io.StringIO(start), delimiter=separator)
        top.extend(islice(filter(rows.filled, parsed), rows.ROWS_TO_FIND_HEADER))
    widths = [len(cells) for cells in top]
    names = max((rows.known_names(cells, context) for cells in top), default=0)
    return names, max((widths.count(width) for width in widths if width > 1), default=0)


def _is_spaced(start: str, separator: str) -> bool:
    """Whether the header has a space after every separator, as people type it."""
    header = next((line for line in start.splitlines() if separator in line), "")
    return 0 < header.count(separator) == header.count(separator + " ")


def _quotes_pair_up(lines: Iterable[str]) -> bool:
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True
