"""Reads MedQA, which is JSON Lines of `question`, `options` and `answer_idx`."""

from collections.abc import Iterator, Sequence

from app.importers.context import ImportContext
from app.importers.json_text import starts_with_keys
from app.importers.source import Source
from app.importers.tables import cases, kinds
from app.schemas.task import Case


def recognises(source: Source) -> bool:
    return starts_with_keys(source, "question", "options", "answer_idx", without="text")


def read(files: Sequence[Source], context: ImportContext) -> Iterator[Case]:
    context.assume(text_column="question", label_column="answer_idx")
    return cases.read(kinds.read_rows, files, context)
