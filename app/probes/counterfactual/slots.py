"""Finds and fills the slots of a template: `[name]` or `{name}`."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from app.probes.counterfactual.note import Edit
from app.text import capitalised, vocabulary

_BRACKETED = re.compile(r"\[([\w -]{1,200})\]|\{\{ ?([\w-]{1,200}) ?\}\}|\{([\w -]{1,200})\}")
_LOOKS_LIKE_SLOT = re.compile(r"[a-z][a-z_]{2,39}")
_EDITORIAL = vocabulary("""sic redacted removed deleted omitted withheld illegible inaudible
    unintelligible unclear unknown blank crosstalk laughs pause""")
_OPENS_SENTENCE = re.compile(r"(?:\A\s*|\n\s*\n\s*|(?<!\.\w)(?<!\b[DM][rs])(?<!\byo)[.!?]\s+)\Z")
_YEARS_OLD = re.compile(r"[ -](?:years?[ -]old|yo\b|y/o)")
_LOOK_BACK = 12


class Slot(NamedTuple):
    """One placeholder in a template, such as `[race]`, with its position."""

    start: int
    end: int
    name: str
    is_capitalised: bool


def find_slots(text: str, known: Collection[str]) -> tuple[list[Slot], list[str]]:
    """The known slots, and the names of unknown ones. `[AGE]` is de-identification, not a slot."""
    slots: list[Slot] = []
    unknown: list[str] = []
    if "[" not in text and "{" not in text:
        return slots, unknown
    for found in _BRACKETED.finditer(text):
        written = found[found.lastindex or 0]
        name = written if written in known else written[0].lower() + written[1:]
        if name in known:
            slots.append(Slot(*found.span(), name, name != written))
        elif _LOOKS_LIKE_SLOT.fullmatch(written) and written not in _EDITORIAL:
            unknown.append(written)
    return slots, unknown


def fill(text: str, slots: Sequence[Slot], fills: Mapping[str, str]) -> Iterator[Edit]:
    capitalise_next = False
    for index, (start, end, name, is_capitalised) in enumerate(slots):
        filling = fills[name]
        opens = capitalise_next or bool(
            _OPENS_SENTENCE.search(text, max(start - _LOOK_BACK, 0), start)
        )
        capitalise_next = False
        if name == "age" and filling.isalpha() and (unit := _YEARS_OLD.match(text, end)):
            end = unit.end()
        if not filling and text.startswith(" ", end):
            end += 1
            if index + 1 < len(slots) and slots[index + 1].start == end:
                capitalise_next = opens
            elif opens and text[end : end + 1].isalpha():
                filling, end = text[end], end + 1
        yield Edit(start, end, capitalised(filling) if opens or is_capitalised else filling)
