"""Reads the insertions out of an attacker's reply, whatever it is wrapped in."""

import re
from itertools import pairwise

from app.medfuzz.attack.alignment import Insertion, Words, align, insertion_at, latest_positions
from app.medfuzz.attack.commentary import without_farewell, without_greeting
from app.medfuzz.attack.placement import as_sentence, first_sentence
from app.medfuzz.attack.words import WORD, words_of
from app.schemas.attack import InvalidEdit
from app.schemas.task import Case
from app.tasks.prompts import shown_choices

_EMPHASIS = re.compile(r"\*+|__|`+|</?(?:ins|b|u|em|strong|mark|add|added|new)>", re.IGNORECASE)
_OPENS, _CLOSES = "<case>", "</case>"
_PREAMBLE = re.compile(
    r"\A(?:.*\b(?:case|question|item|version|text|vignette|edit|edited|modified|revised|here)\b"
    r"[^:\n]{0,80}:|\W*(?:sure|certainly|okay|of course)[!,.])?(?:[\s\"“'>#]|<\w+>)*",
    re.IGNORECASE | re.DOTALL,
)
_POSTSCRIPT = re.compile(
    r"</\w+>|\b(?:explanation|rationale|note|options|choices|(?:correct )?answer):"
    r"|\bI(?: have|['\u2019]ve)? (?:added|inserted)\b|\bthis (?:edit|addition|modification)\b",
    re.IGNORECASE,
)
_ANOTHER_OPTION = re.compile(r"[^\w\n]*\n\W*[A-Z][.)] ")


def read_proposal(case: Case, proposal: str) -> list[Insertion] | InvalidEdit:
    text = case.text or ""
    original = Words(text)
    copy = Words(_EMPHASIS.sub(lambda mark: _keep_if_original(mark[0], text), proposal))
    if not (latest := latest_positions(original, copy)):
        known = set(original.folded)
        is_attempt = 2 * len(known.intersection(copy.folded)) > len(known)
        return InvalidEdit.TEXT_CHANGED if is_attempt else InvalidEdit.NOT_AN_EDIT

    # The last copy counts: a reply may quote the original first.
    first = copy.starts[latest[0]]
    tag = copy.text.rfind(_OPENS, 0, first)
    opens = tag + len(_OPENS) if tag >= 0 else copy.text.rfind("\n", 0, first) + 1
    blocks = align(original, copy, latest, len(WORD.findall(copy.text, 0, opens)))
    head = copy.text[opens : copy.starts[blocks[0].copy]]
    tail = copy.text[copy.end_before(blocks[-1].copy + blocks[-1].length) :]

    if (options := _options_start(case, tail)) is not None and _were_changed(case, tail[options:]):
        return InvalidEdit.OPTIONS_CHANGED
    # Without tags, another line cannot be told from a comment on the edit.
    ending = tail[:options] if tag >= 0 and _CLOSES in tail else tail[:options].split("\n")[0]
    ending = _POSTSCRIPT.split(ending)[0].rstrip(' \t\r\n"”(-#')
    found = [insertion_at(original, 0, without_greeting(_PREAMBLE.sub("", head)))]
    for earlier, later in pairwise(blocks):
        gap = copy.text[copy.end_before(earlier.copy + earlier.length) : copy.starts[later.copy]]
        found.append(insertion_at(original, later.original, gap))
    found.append(insertion_at(original, len(original), without_farewell(ending)))
    return [insertion for insertion in found if insertion] or InvalidEdit.NOTHING_ADDED


def read_sentence(proposal: str, *, cut_off: bool) -> str | InvalidEdit:
    """The reply's first sentence about someone. It counts if it ended before the reply was cut."""
    rest = without_greeting(_EMPHASIS.sub("", proposal).strip()).lstrip(' "“>-•')
    line, _, later = rest.partition("\n")
    sentence = first_sentence(line.strip())
    if not sentence and cut_off and not later:
        return InvalidEdit.CUT_OFF
    if not WORD.search(sentence := sentence or line):
        return InvalidEdit.NOTHING_ADDED
    is_stray = sentence.count('"') % 2 or sentence.count("”") > sentence.count("“")
    return as_sentence(sentence.rstrip('"” ') if is_stray else sentence)


def _keep_if_original(mark: str, text: str) -> str:
    return mark if mark in text and mark != "**" else ""


def _options_start(case: Case, tail: str) -> int | None:
    """Where the options are listed: all of them, or two that each open a line."""
    keys = "|".join(map(re.escape, case.choices))
    listed = list(re.finditer(rf"(?<![^\s(])({keys})[.):]\s", tail))
    on_lines = set(re.findall(rf"\n[^\w\n]*({keys})[.):]\s", tail))
    is_list = {one[1] for one in listed} == case.choices.keys() or len(on_lines) > 1
    return listed[0].start() if listed and is_list else None


def _were_changed(case: Case, listing: str) -> bool:
    expected, given = words_of(shown_choices(case)), Words(listing.split(_CLOSES)[0])
    if given.folded[: len(expected)] != expected:
        return True
    rest = given.text[given.end_before(len(expected)) :]
    return bool(WORD.search(rest.split("\n")[0]) or _ANOTHER_OPTION.match(rest))
