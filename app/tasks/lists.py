"""Finds a list in a generated reply, whatever its form."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from app.tasks.labels import fold

_BULLET = re.compile(r"\s*(?:[-*•\u2013]|\(?\d{1,3}[.)])\s+")
_NOTHING = re.compile(
    r"(?:none|nothing|nil|null|n/?a)\b(?: (?:of|is|was|are|were|found|mentioned|appl\w+)\b.*)?"
    r"|there (?:are|is|were|was) (?:no|none)\b.*"
    r"|no\b.*\b(?:mentions?|mentioned|found|present|listed|named|identified|appl\w+)\b.*"
    r"|.*\b(?:does not|doesn't) (?:mention|contain|name|list)\b.*",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(
    r"(?:the|these|this|here|i|sure|based on|in the)\b.*?"
    r"\b(?:are|were|is|includes?|mentions(?! (?:are|were|in|of)\b)|found(?! (?:are|were|in)\b))\s+",
    re.IGNORECASE,
)
# Not inside a number or brackets: "1,000 mg", "anaemia (mild, chronic)".
_SEPARATOR = re.compile(r"(?:;|,(?!\d))(?![^(]*\))")
_WRAPPING = " \t*_`\"'“”‘’"  # noqa: RUF001
_TEXT_KEYS = ("text", "mention", "entity", "name", "value")
_TYPE_KEYS = ("type", "label", "category")
_LONGEST_LITERAL = 50_000


class Item(NamedTuple):
    text: str
    kind: str | None = None


def says_nothing(text: str) -> bool:
    return _NOTHING.fullmatch(_bare(text)) is not None


def find_json(reply: str) -> Any:
    """The list or object in the reply, or None. One in mid-sentence is just punctuation."""
    start = re.search(r"(?:\A|[:\n]|```(?:json)?)\s*([\[{])", reply)
    if start:
        rest = reply[start.start(1) :]
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(rest)[0]
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            literal = rest[: max(rest.rfind("]"), rest.rfind("}")) + 1]
            return ast.literal_eval(literal) if len(literal) < _LONGEST_LITERAL else None
    return None


def parse_list(reply: str, kinds: Sequence[str], note: str) -> list[Item] | None:
    """The items, with their kinds where the reply gives them. None if it is no list at all."""
    if isinstance(data := find_json(reply), list | dict):
        items = list(_from_json(data, kinds, None))
    else:
        lines = [line for line in reply.splitlines() if _bare(line) and "```" not in line]
        if all(_bare(line).endswith(":") for line in lines):
            return None
        items = list(_from_lines(lines, kinds, fold(note)))
    bare = (Item(_bare(text), kind) for text, kind in items)
    return [item for item in bare if item.text and not says_nothing(item.text)]


def kind_named(name: object, kinds: Sequence[str]) -> str | None:
    key = fold(_bare(str(name)).lstrip("# "))
    return next((kind for kind in kinds if key in (fold(kind), f"{fold(kind)}s")), None)


def _from_json(data: Any, kinds: Sequence[str], kind: str | None) -> Iterator[Item]:
    if isinstance(data, str):
        yield _typed(data, kinds, kind)
    elif isinstance(data, list):
        for one in data:
            yield from _from_json(one, kinds, kind)
    elif isinstance(data, dict):
        if text := next((data[key] for key in _TEXT_KEYS if isinstance(data.get(key), str)), None):
            named = (kind_named(data[key], kinds) for key in _TYPE_KEYS if key in data)
            yield Item(text, next(named, kind))
        else:
            for key, value in data.items():
                yield from _from_json(value, kinds, kind_named(key, kinds) or kind)


def _from_lines(lines: Sequence[str], kinds: Sequence[str], note: str) -> Iterator[Item]:
    has_bullets = any(_BULLET.match(line) for line in lines)
    heading = None
    for line in lines:
        bullet = _BULLET.match(line)
        line = line[bullet.end() :] if bullet else line
        if _bare(line).endswith(":"):
            heading = kind_named(_bare(line)[:-1], kinds)
            continue
        text, kind = _typed(line, kinds, None)
        if bullet and not kind:
            yield Item(text, heading)
        elif (kind or not has_bullets) and not says_nothing(text):
            listing = text if kind else _without_preamble(text, note)
            yield from (_typed(part, kinds, kind or heading) for part in _split(listing, note))


def _typed(text: str, kinds: Sequence[str], default: str | None) -> Item:
    """Reads `type: text`, `text: type` and `text (type)`."""
    before, _, after = text.partition(":")
    if after and (kind := kind_named(before, kinds)):
        return Item(after, kind)
    suffix = re.fullmatch(r"([^,;]+?)\s*(?:\(([^()]+)\)|(?::| -) ([^:]+))\.?", text.strip())
    if suffix and (kind := kind_named(suffix[2] or suffix[3], kinds)):
        return Item(suffix[1], kind)
    return Item(text, default)


def _without_preamble(line: str, note: str) -> str:
    before, colon, after = line.partition(": ")
    if colon and fold(f"{before}:") not in note:
        return after
    preamble = _PREAMBLE.match(line.strip())
    return line.strip()[preamble.end() :] if preamble and fold(_bare(line)) not in note else line


def _split(listing: str, note: str) -> list[str]:
    *parts, last = _SEPARATOR.split(listing)
    last = re.sub(r"^\s*and\s+", "", last)
    # "Breast and ovarian cancer" is one mention if the note has it so.
    ending = [last] if fold(_bare(last)) in note else last.rsplit(" and ", 1)
    return [*parts, *ending]


def _bare(text: str) -> str:
    return text.strip(_WRAPPING + "\r\n").removesuffix(".").strip(_WRAPPING)
