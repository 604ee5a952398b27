"""Reads BIO, BIOES and BILOU: a token and its tag a line, and a blank line after a sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from app.importers.context import ImportContext
from app.importers.corpora.targets import Document, Span, extraction_cases
from app.importers.source import Source, fault
from app.importers.text import numbered_lines, preview
from app.schemas.task import Case

_TAG = re.compile(r"O|(?P<position>[BIESLU])(?:[-_](?P<type>\S+))?")
_LINES_TO_RECOGNISE = 20


class _Token(NamedTuple):
    text: str
    position: str | None
    type: str | None


def recognises(source: Source) -> bool:
    if source.suffix in (".bio", ".iob", ".iob2", ".conll"):
        return True
    lines = [line for line in preview(source).split("\n") if line.strip() and not _is_remark(line)]
    # Most, not all, so that a bad line is reported as one.
    tagged = [_token(line) is not None for line in lines[:_LINES_TO_RECOGNISE]]
    return bool(tagged) and tagged[0] and sum(tagged) > len(tagged) / 2


def read(files: Sequence[Source], context: ImportContext) -> Iterator[Case]:
    sentences = (sentence for source in files for sentence in _sentences(source, context))
    return extraction_cases(sentences, context)


def _sentences(source: Source, context: ImportContext) -> Iterator[Document]:
    lines = numbered_lines(source, context)
    for is_gap, run in groupby(lines, lambda line: _is_gap(line[1])):
        sentence = [] if is_gap else [line for line in run if not _is_remark(line[1])]
        tokens = []
        for number, line in sentence:
            if (token := _token(line)) is None:
                cause = "expected a token, then a tag such as O, B-Disease or I-Disease."
                raise fault(source.line(number), cause)
            tokens.append(token)
        if tokens:
            text = " ".join(token.text for token in tokens)
            yield Document(source.line(sentence[0][0]), None, text, _spans(tokens, context))


def _is_gap(line: str) -> bool:
    return not line.strip() or line.startswith("-DOCSTART-")


def _is_remark(line: str) -> bool:
    return line.startswith("#") and _token(line) is None


def _token(line: str) -> _Token | None:
    cells = line.strip().split("\t") if "\t" in line.strip() else line.split()
    if len(cells) < 2 or not (tag := _TAG.fullmatch(cells[-1].strip())):
        return None
    return _Token(cells[0].strip(), tag["position"], tag["type"])


def _spans(tokens: list[_Token], context: ImportContext) -> list[Span]:
    spans: list[Span] = []
    is_open = False
    for index, (text, position, kind) in enumerate(tokens):
        continues = position in ("I", "E", "L")
        if continues and is_open and kind == spans[-1].type:
            spans[-1] = spans[-1]._replace(text=f"{spans[-1].text} {text}")
        elif position:
            context.count("Mentions that start without a B tag", continues)
            spans.append(Span((index,), text, kind))
        is_open = position in ("B", "I")
    return spans
