"""Turns a table's answer to a multiple-choice question into the key of an option."""

import hashlib
import re
from string import ascii_uppercase
from typing import Any

from app.importers.tables.cells import BadCell, as_label, as_text

_BETWEEN_KEYS = re.compile(r"\s*(?:[,;|/]|\band\b)\s*|\s+")


def lettered(texts: list[str]) -> dict[str, str]:
    """Gives options the keys A, B, C. An empty cell is dropped, and the rest keep their letters."""
    return {key: text for key, text in zip(ascii_uppercase, texts, strict=False) if text.strip()}


def shuffled(texts: list[str], question: str) -> list[str]:
    """Orders options by a hash, so the order is repeatable and says nothing about the answer."""
    options = filter(str.strip, texts)
    return sorted(
        options, key=lambda text: hashlib.sha256(ascii((question, text)).encode()).digest()
    )


def key_of_text(answer: str, choices: dict[str, str]) -> str | None:
    return next((key for key, text in choices.items() if text.strip() == answer), None)


def key_of(answer: str, choices: dict[str, str], first_number: int | None) -> str:
    """The key of the option that an answer names, by its key, its text or its number."""
    if first_number is not None:
        numbered = {str(number): key for number, key in enumerate(choices, first_number)}
        if answer not in numbered:
            raise BadCell(f"is not the number of an option, counting from {first_number}.")
        return numbered[answer]
    if answer in choices:
        return answer
    same_letter = next((key for key in choices if key.lower() == answer.lower()), None)
    if key := key_of_text(answer, choices) or same_letter:
        return key
    raise BadCell(
        "is neither the key nor the text of an option. If it counts the options, set "
        "`first_choice_number` to 0 or 1."
    )


def as_keys(value: Any, options: dict[str, str], first_number: int | None) -> list[str]:
    """Option keys, from a list, from one option's text, or from text such as `A, C`."""
    given = as_label(value, separator=None) or []
    if isinstance(given, str):
        is_one = given in options or key_of_text(given, options)
        given = [given] if is_one else _BETWEEN_KEYS.split(given)
    names = (as_text(name).strip() for name in given)
    return [key_of(name, options, first_number) for name in names if name]
