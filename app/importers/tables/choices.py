"""Turns a table's answer to a multiple-choice question into the key of an option."""

import hashlib
from string import ascii_uppercase

from app.importers.tables.cells import BadCell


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
