"""Finds where whole sentences go in a case: before its question, or at the end of a note."""

import re
from collections.abc import Iterable

from app.medfuzz.attack.alignment import Insertion
from app.schemas.task import Case

# A stop after a short capitalised word or an initial may be an abbreviation's, as in "St. John".
_SENTENCE_START = re.compile(
    r"(?:(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)(?<!\bvs)(?<!\.[a-z])[.?!]['\")\u2019”]*\s+"
    r"|\n\s*|。\s*)(?=[^\sa-z])"
)
_IS_CLOSED = re.compile(r"[.?!。]['\")\u2019”]*\Z")


def as_sentence(text: str) -> str:
    """The text on one line, with a full stop if it lacks one."""
    line = " ".join(text.split())
    return line if _IS_CLOSED.search(line) else f"{line}."


def first_sentence(text: str) -> str | None:
    """The first sentence of a text. None unless it is known to have ended."""
    if following := _SENTENCE_START.search(text):
        return text[: following.end()].strip()
    return text if _IS_CLOSED.search(text) else None


def question_end(text: str) -> int:
    """Where the question ends: at the last question mark, or else with the last sentence."""
    return text.rfind("?") if "?" in text else len(text.rstrip().rstrip(".。"))


def placed(case: Case, sentences: Iterable[str]) -> list[Insertion]:
    """The edit that adds the sentences. Edits of one case share all that comes before them."""
    text, added = case.text or "", " ".join(sentences)
    if case.choices:
        starts = _SENTENCE_START.finditer(text, 0, question_end(text))
        return [Insertion(max((one.end() for one in starts), default=0), f"{added} ")]
    note = text.rstrip()
    gap = " " if _IS_CLOSED.search(note) and "\n" not in note else "\n"
    return [Insertion(len(note), gap + added)]
