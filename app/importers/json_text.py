"""Streams JSON and JSON Lines. A parser's own error may quote a note, so none is passed on."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, TextIO

import ijson

from app.errors import key_name
from app.importers.context import ImportContext
from app.importers.source import Source, fault
from app.importers.text import numbered_lines, open_text, preview

_MAX_DEPTH = 100
# ijson's C parser crashes the process on an integer past Python's limit of 4,300 digits. Less than
# half of that is looked for, since a number may lie across two reads.
_HUGE_NUMBER = re.compile(r"[0-9](?<![0-9]{2})[0-9]{2000}")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_OBJECT_AFTER_OBJECT = re.compile(r"\{[^\n]*\}[ \t]*\n\s*\{")


def is_json(source: Source) -> bool:
    start = preview(source)
    named = source.suffix in (".json", ".jsonl", ".ndjson")
    return named or re.match(r'(\[\s*)?\{\s*"', start) is not None


def is_json_lines(source: Source) -> bool:
    start = preview(source)
    if source.suffix in (".jsonl", ".ndjson"):
        return not re.match(r"\[|\{[ \t]*\n", start)
    return _OBJECT_AFTER_OBJECT.match(start) is not None


def starts_with_keys(source: Source, *keys: str, without: str | None = None) -> bool:
    """Whether a file is JSON that has all of `keys`, and not `without`, near its start."""
    used = set(re.findall(r'(?<!\\)"(\w+)"\s*:', preview(source))) if is_json(source) else set()
    return used.issuperset(keys) and without not in used


def line_objects(source: Source, context: ImportContext) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file, with its place."""
    for number, line in numbered_lines(source, context):
        if not line.strip():
            continue
        place = source.line(number)
        try:
            value = _DECODER.decode(line)
            if _SURROGATE.search(line):
                json.dumps(value, ensure_ascii=False, default=str).encode()
        except UnicodeEncodeError:
            raise fault(place, "it holds a broken Unicode escape. Export it again.") from None
        except _RepeatedKey as repeated:
            raise fault(place, str(repeated)) from None
        except (ValueError, ArithmeticError, RecursionError):
            raise fault(place, "not valid JSON. Each line must hold one whole object.") from None
        if not isinstance(value, dict):
            raise fault(place, "not a JSON object. Each line must hold one, in braces.")
        yield place, value


def key_kinds(source: Source, context: ImportContext) -> dict[str, str] | None:
    """Validates a JSON file, and maps each top-level key to its value's kind. None for a list.

    A kind is `objects` (a list that starts with an object), `object`, `list`, `text` or `other`.
    """
    kinds: dict[str, str] = {}
    names = {"start_map": "object", "start_array": "list", "string": "text"}
    key, previous, is_list = "", "", False
    for depth, event, value in _checked_events(source, context):
        if depth == 0 and event == "start_array":
            is_list = True
        elif depth == 1 and event == "map_key":
            key = value
        elif depth == 1 and previous == "map_key":
            kinds[key] = names.get(event, "other")
        elif depth == 2 and (previous, event) == ("start_array", "start_map"):
            kinds[key] = "objects"
        previous = event
    return None if is_list else kinds


def items(source: Source, context: ImportContext, path: str) -> Iterator[Any]:
    """The values at a path such as `entry.item`, in a file that `key_kinds` has checked."""
    with _parsing(source, context) as feed:
        yield from ijson.items(feed, path)


def members(source: Source, context: ImportContext) -> Iterator[tuple[str, Any]]:
    """The keys and values of the outermost object, in a file that `key_kinds` has checked."""
    with _parsing(source, context) as feed:
        yield from ijson.kvitems(feed, "")


def _checked_events(source: Source, context: ImportContext) -> Iterator[tuple[int, str, Any]]:
    """Each parser event, with the number of lists and objects open before it."""
    open_keys: list[set[str]] = []
    with _parsing(source, context) as feed:
        for event, value in ijson.basic_parse(feed):
            yield len(open_keys), event, value
            if event == "map_key":
                _add_key(value, open_keys[-1])
            elif event.startswith("start_"):
                open_keys.append(set())
            elif event.startswith("end_"):
                open_keys.pop()
            if len(open_keys) > _MAX_DEPTH:
                raise fault(source.line(feed.line), "it is nested too deeply. Flatten it.")


class _RepeatedKey(Exception):
    pass


def _add_key(key: str, keys: set[str]) -> None:
    if key in keys:
        raise _RepeatedKey(f"the key {key_name(key)} is given twice. Remove one.")
    keys.add(key)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    keys: set[str] = set()
    for key, _ in pairs:
        _add_key(key, keys)
    return dict(pairs)


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal)


class _LineFeeder:
    """Hands ijson one line at a time, as UTF-8, so that a fault's line is known."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._at_line_start = True
        self.line = 0

    def read(self, size: int) -> bytes:
        if text := self._stream.readline(size // 4):
            self.line += self._at_line_start
            self._at_line_start = text.endswith("\n")
        if _HUGE_NUMBER.search(text):
            raise OverflowError
        return (text.removeprefix("\ufeff") if self.line == 1 else text).encode()


@contextmanager
def _parsing(source: Source, context: ImportContext) -> Iterator[_LineFeeder]:
    with open_text(source, context) as stream:
        feed = _LineFeeder(stream)
        try:
            yield feed
        except _RepeatedKey as repeated:
            raise fault(source.line(feed.line), str(repeated)) from None
        except (ijson.JSONError, ArithmeticError):
            raise fault(
                source.line(max(feed.line, 1)),
                "not valid JSON. Look for a missing quote or bracket, a stray comma, a comment "
                "or NaN, or for a file that was cut short.",
            ) from None
