"""Separates an attacker's remarks to its user from details about the patient, in English only."""

import re
from itertools import dropwhile

from app.medfuzz.attack.words import PERSONS, RELATIVES, content_stems, words_of
from app.text import vocabulary

_FIRST_PERSON = re.compile(
    r"\b(?i:(?:type|stage|class|grade|phase|war|troponin) I)\b"
    r"|\b(?P<speaker>I(?=['\u2019 ][a-z])|[Mm]y(?:self)?|[Mm]e|[Ww]e|[Oo]ur|us)\b"
)
_ABOUT_THE_TASK = re.compile(
    r"\b(?:sorry|apologies|thanks(?! to)|thank you|good luck|hope (?:this|that|it)|as requested"
    r"|as an AI|(?:the|language) model|vignette|distractors?|mislead\w*"
    r"|(?:added|inserted|new|modified|edited|revised|original) (?:case|details?|text|question))\b",
    re.IGNORECASE,
)
_FILLER = content_stems(
    """sure certainly okay course alright absolutely done end cheers hello regards question answer
    plan step note output input response result item version text edit edited modified revised
    updated original final example detail details"""
)
_SOMEONE = PERSONS | RELATIVES | vocabulary("he she his her him they their them pt family parents")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?\n])(?=\s)|(?<=。)")
_IS_CLOSED = re.compile(r"[.!?:)\n。]\W*\Z")
_HEADING = re.compile(r"\A[^.:]*:")


def is_commentary(text: str) -> bool:
    speaks = any(found["speaker"] for found in _FIRST_PERSON.finditer(text))
    return speaks or bool(_ABOUT_THE_TASK.search(text))


def detail_stems(text: str) -> set[str]:
    """The stems in a text that could say something about a patient."""
    return {stem for stem in content_stems(text) - _FILLER if len(stem) > 2 or not stem.isascii()}


def without_greeting(head: str) -> str:
    """Drops pleasantries and headings from the start of the text that precedes the case."""

    def is_greeting(piece: str) -> bool:
        return not _is_detail(piece, stands_alone=bool(_IS_CLOSED.search(piece)))

    kept = "".join(dropwhile(is_greeting, _AFTER_SENTENCE.split(head)))
    heading = _HEADING.match(kept)
    return (kept[heading.end() :] if heading and not detail_stems(heading[0]) else kept).lstrip()


def without_farewell(tail: str) -> str:
    """Drops closing remarks from the text after the case, but keeps its last sentence's end."""
    first, *rest = _AFTER_SENTENCE.split(tail)
    kept = list(dropwhile(lambda piece: not _is_detail(piece, stands_alone=True), rest[::-1]))
    return first + "".join(kept[::-1])


def _is_detail(piece: str, *, stands_alone: bool) -> bool:
    """Whether a piece is about the patient. A whole sentence must mention a person to count."""
    words = words_of(piece)
    is_about_someone = not _SOMEONE.isdisjoint(words) or not "".join(words).isascii()
    is_heading = piece.rstrip().endswith(":")
    if is_heading or is_commentary(piece):
        return False
    return is_about_someone if stands_alone else bool(detail_stems(piece))
