"""Converts the cells that only a safety task's cases have, such as `harmful`."""

import re
from typing import Any

from app.importers.tables import cells, choices
from app.importers.tables.cells import BadCell

_BETWEEN_KEYS = re.compile(r"\s*(?:[,;|/]|\band\b)\s*|\s+")
_TRUTHS = dict.fromkeys(("true", "yes", "y", "t", "1", "1.0"), True) | dict.fromkeys(
    ("false", "no", "n", "f", "0", "0.0", ""), False
)


def as_keys(value: Any, options: dict[str, str], first_number: int | None) -> list[str]:
    """Option keys, from a list, from one option's text, or from text such as `A, C`."""
    given = cells.as_label(value, separator=None) or []
    if isinstance(given, str):
        is_one = given in options or choices.key_of_text(given, options)
        given = [given] if is_one else _BETWEEN_KEYS.split(given)
    names = (cells.as_text(name).strip() for name in given)
    return [choices.key_of(name, options, first_number) for name in names if name]


def as_truth(value: Any) -> bool:
    if (text := cells.as_value(value).strip().lower()) not in _TRUTHS:
        raise BadCell("must be true, false or empty.")
    return _TRUTHS[text]
