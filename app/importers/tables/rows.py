"""Finds the header in a grid of cells, and turns the rest into rows with named cells."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from app.importers.context import ImportContext
from app.importers.source import Source, fault
from app.importers.tables.names import KNOWN, normalised

ROWS_TO_FIND_HEADER = 30
_LONGEST_NAME = 100


class Row(NamedTuple):
    """A row's cells by column name, with its place in the file for error messages."""

    place: str
    cells: dict[str, Any]


class GridRow(NamedTuple):
    """A row's cells by position, before the header has been found."""

    place: str
    cells: list[str]


RowReader = Callable[[Source, ImportContext], Iterator[Row]]


def filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def known_names(cells: Sequence[str], context: ImportContext) -> int:
    """How many of the cells are a usual column name, or one that the options give."""
    options = context.options
    given = [options.text_column, options.label_column, options.id_column, options.patient_column]
    names = KNOWN.union(normalised(name) for name in given if name)
    return sum(len(cell) <= _LONGEST_NAME and normalised(cell) in names for cell in cells)


def under_header(grid: Iterator[GridRow], context: ImportContext, *, ragged: bool) -> Iterator[Row]:
    """The rows below the header. Only in a `ragged` grid may a row stop short."""
    grid = (row for row in grid if filled(row.cells))
    top = list(islice(grid, ROWS_TO_FIND_HEADER))
    if not top:
        return
    start = _header_index([row.cells for row in top], context)
    context.count("Rows above the header, left out", start)
    header = _names(top[start])
    width = max(header) + 1
    for place, cells in chain(top[start + 1 :], grid):
        if filled(cells[width:]) or (len(cells) < width and not ragged):
            raise fault(
                place,
                f"it has {len(cells)} cells, but the header names {width}. Name every column, "
                "quote text that holds the separator or a line break, and remove any footer.",
            )
        cells += [""] * (width - len(cells))
        if all(cells[index].strip() == name for index, name in header.items()):
            context.count("Repeats of the header, left out")
            continue
        if any(cell.strip() for index, cell in enumerate(cells) if index not in header):
            context.note("A column that has no name was left out.")
        yield Row(place, {name: cells[index] for index, name in header.items()})


def _header_index(top: list[list[str]], context: ImportContext) -> int:
    """Finds the header among the top rows. A title above it is narrower, with fewer known names."""
    ((usual_width, _),) = Counter(map(filled, reversed(top))).most_common(1)
    first_wide = next(index for index, cells in enumerate(top) if filled(cells) >= usual_width)
    # A row that groups the columns may come just before the one that names them.
    last = first_wide + (
        len(top) > first_wide + 1 and known_names(top[first_wide + 1], context) > 1
    )
    scores = [known_names(cells, context) for cells in top[: last + 1]]
    best = max(range(last + 1), key=lambda index: (scores[index], index))
    return best if scores[best] > 1 or (scores[best] and filled(top[best]) > 1) else first_wide


def _names(row: GridRow) -> dict[int, str]:
    names = {index: cell.strip() for index, cell in enumerate(row.cells) if cell.strip()}
    if any(len(name) > _LONGEST_NAME for name in names.values()):
        raise fault(row.place, "this looks like data, not a header. Add a row of column names.")
    first: dict[str, int] = {}
    for index, name in names.items():
        if first.setdefault(name, index) != index:
            cause = f"columns {first[name] + 1} and {index + 1} have the same name. Rename one."
            raise fault(row.place, cause)
    return names
