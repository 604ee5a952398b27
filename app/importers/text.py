"""Bytes to text, as a stream. Every kind of line ending becomes a line feed."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from app.errors import TooLarge, quoted
from app.importers.context import ImportContext
from app.importers.source import HEAD_BYTES, Source, fault

LONGEST_RECORD = 16_000_000
_LONGEST_DOCUMENT = 64_000_000
_BLOCK = 1 << 20
_UTF8_LETTER = re.compile(rb"[\xc2\xc3\xce][\x80-\xbf]|\xe2[\x80-\x89][\x80-\xbf]")
_NOT_WESTERN = re.compile(rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[a-z][\x87-\x8e\x9f][a-z]")
_RESAVE = "Save it as UTF-8, or set `encoding`."


def preview(source: Source, size: int = HEAD_BYTES) -> str:
    """The start of a file, good enough to tell its format by."""
    head = source.head(size)
    text = head.decode(json.detect_encoding(head), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").lstrip()


@contextmanager
def open_text(source: Source, context: ImportContext) -> Iterator[TextIO]:
    encoding = _encoding(source, context)
    try:
        stream = io.TextIOWrapper(source.rewound(), encoding)
    except LookupError:
        raise fault("`encoding`", f"{quoted(encoding)} is unknown. Try one like cp1250.") from None
    context.encodings.add(encoding.removesuffix("-sig"))
    try:
        yield stream
    except UnicodeError:
        raise fault(source.name, f"it is not valid {encoding} text. {_RESAVE}") from None
    finally:
        if not stream.closed:
            stream.detach()  # Or it would close the caller's file.


def numbered_lines(source: Source, context: ImportContext) -> Iterator[tuple[int, str]]:
    """Lines with their line feeds, counted from 1."""
    with open_text(source, context) as stream:
        for number, line in enumerate(iter(partial(stream.readline, LONGEST_RECORD), ""), 1):
            if len(line) == LONGEST_RECORD:
                raise TooLarge(
                    f"{source.line(number)}: it is longer than {LONGEST_RECORD:,} characters. "
                    "Put each record on a line of its own."
                )
            if "\0" in line:
                raise fault(source.line(number), f"it holds a NUL, so it is not text. {_RESAVE}")
            # Files that were joined keep their byte-order marks. DOS ends one with Ctrl-Z.
            yield number, line.removeprefix("\ufeff").removesuffix("\x1a")


def whole_text(source: Source, context: ImportContext) -> str:
    with open_text(source, context) as stream:
        text = stream.read(_LONGEST_DOCUMENT)
    if len(text) == _LONGEST_DOCUMENT:
        raise TooLarge(
            f"{source.name}: it is longer than {_LONGEST_DOCUMENT:,} characters. Split it."
        )
    return text.removeprefix("\ufeff")


def _encoding(source: Source, context: ImportContext) -> str:
    if context.options.encoding:
        return context.options.encoding
    unicode = json.detect_encoding(source.head(4))
    if not unicode.startswith("utf-8"):
        return unicode
    # The whole file decides, since its only `µ` may be in the last row.
    line = _first_line_not_utf8(source)
    if line is None:
        return unicode
    for block in _blocks(source):
        if unicode == "utf-8-sig" or _UTF8_LETTER.search(block):
            raise fault(source.line(line), f"this line is not UTF-8, but others are. {_RESAVE}")
        if _NOT_WESTERN.search(block):
            raise fault(source.line(line), f"it is neither UTF-8 nor Windows-1252. {_RESAVE}")
    context.note("Text that is not UTF-8 was read as Windows-1252. Set `encoding` to change that.")
    return "windows-1252"


def _first_line_not_utf8(source: Source) -> int | None:
    decoder = codecs.getincrementaldecoder("utf-8")()
    line = 1
    try:
        for block in _blocks(source):
            line += decoder.decode(block).count("\n")
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        return line + error.object.count(b"\n", 0, error.start)
    return None


def _blocks(source: Source) -> Iterator[bytes]:
    return iter(partial(source.rewound().read, _BLOCK), b"")
