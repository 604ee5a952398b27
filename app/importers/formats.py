"""Every format, in the order in which a file is tried against them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from app.importers.reading import Reading
from app.importers.source import Source
from app.importers.tables import cases
from app.importers.tables.kinds import TABLES
from app.schemas.importing import FormatName
from app.schemas.task import Case


class Format(NamedTuple):
    recognises: Callable[[Source], bool]
    read: Callable[[Sequence[Source], Reading], Iterator[Case]]
    options: frozenset[str] = frozenset()
    """The options that mean something for it, beside `FOR_EVERY_FORMAT`."""
    also_takes: Callable[[Source], bool] = lambda source: False
    """Files that belong with the ones it recognises, such as the notes beside annotations."""


FOR_EVERY_FORMAT = frozenset({"format", "encoding", "skip_labels"})
_TARGET = frozenset({"target"})
_LABEL_TABLE = frozenset(
    {"sheet", "label_column", "label_separator", "id_column", "patient_column"}
    | {"group_columns", "ignore_columns"}
)
_TABLE = _LABEL_TABLE | {"text_column", "field_columns", "choice_columns", "first_choice_number"}

FORMATS: dict[FormatName, Format] = {
    **{
        name: Format(kind.recognises, partial(cases.read, kind.read_rows), _TABLE)
        for name, kind in TABLES.items()
    },
}
