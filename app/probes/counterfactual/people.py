"""Lists words for the patient and for other people, and finds the ages that a note states."""

import re
from typing import NamedTuple

from app.probes.counterfactual.note import IndexedNote, Word, any_of, pattern
from app.text import vocabulary

RELATIVES = {
    "female": vocabulary("""mother mom mum wife sister daughter aunt niece grandmother grandma
        granddaughter girlfriend fiancee stepmother stepdaughter"""),
    "male": vocabulary("""father dad husband brother son uncle nephew grandfather grandpa grandson
        boyfriend fiance stepfather stepson"""),
}
COMPANIONS = vocabulary("""partner spouse friend roommate cousin sibling parent caregiver caretaker
    carer neighbor neighbour coworker colleague teacher boss guardian classmate donor""")
CLINICIANS = vocabulary("""dr doctor physician surgeon nurse pcp provider clinician therapist
    resident attending student intern paramedic pediatrician cardiologist oncologist neurologist
    psychiatrist dermatologist urologist dentist specialist pharmacist practitioner""")
FAMILY = RELATIVES["female"] | RELATIVES["male"] | COMPANIONS
NOUNS = {"female": ("female", "woman", "girl", "lady"), "male": ("male", "man", "boy", "gentleman")}
POSSESSIVES = vocabulary("his her their my s whose")

_UNITS = vocabulary("old yo y yom yof yowm yowf m f")
_AGE_BEFORE_UNIT = pattern(
    r"(?<![\w.,/])(\d{1,3})[\s-]*(?:(year|yr|y|month|mo|week|wk|day|hour)s?[\s-]*)?$"
)
_YEARS_OLD = pattern(r"old\b|yow?[mf]?\b|y[./]o\b\.?|of age\b")
_AGE_AFTER_LABEL = pattern(r"age(?:d|\s*[:=])?\s*(\d{1,3})(?:\s?(?:-|to)\s?(\d{1,3}))?\b(?![./]\d)")
_INFANT_UNIT = pattern(r"\s*(?:month|week|day)")
_OPENS_HISTORY = pattern(r"(?:\A\s*|\b(?:hpi|cc|id|illness|pt|patient):?\s+|\bis an? )\Z")
_GOES_ON_AS_HISTORY = pattern(
    r",? (?:with|w/|present|p/w|who|h/o|hx|s/p|pmh|admitted|here|c/o|brought)"
)
_PAST = vocabulary("at since by until from before after was were of around than over under to")
_NOT_IN_YEARS = vocabulary("gestational bone onset")
_SOMEONE_ELSE = pattern(rf"[\s-]*(?:\w+ )?{any_of(FAMILY)}s?\b")
_ADJECTIVES = pattern(
    r"[ ,-]*(?:(?!(?:\d+|with|who|and|by|to|an?|the|his|her|has|is)\b)[\w/-]+[ ,]+){0,5}"
)
_MIN_FEVER_F = 95
_LONGEST_AGE = len("100 - months - ")


class Age(NamedTuple):
    """An age stated in a note, with whose it is. `start` and `end` locate its number."""

    start: int
    end: int
    phrase_end: int
    years: int
    """0 for an age in months or less."""
    up_to: int | None
    """The end of a band, such as 80-89."""
    is_past: bool
    is_anothers: bool

    @property
    def is_patients(self) -> bool:
        return not (self.is_past or self.is_anothers)


def ages(note: IndexedNote) -> list[Age]:
    found = [_before_unit(note, word) for word in note.find(_UNITS)]
    for word in note.find(vocabulary("age aged")):
        found.append(_after_label(note, word))
        found.append(_before_unit(note, Word(word.start - len("of "), word.end, "of")))
    return sorted({age.start: age for age in found if age}.values())


def _before_unit(note: IndexedNote, unit: Word) -> Age | None:
    number = _AGE_BEFORE_UNIT.search(note.text, max(unit.start - _LONGEST_AGE, 0), unit.start)
    if not number:
        return None
    if unit.text in ("m", "f"):
        opens = _OPENS_HISTORY.search(note.before(number.start()))
        goes_on = int(number[1]) < _MIN_FEVER_F and _GOES_ON_AS_HISTORY.match(note.text, unit.end)
        is_age = note.text[unit.start].isupper() and (opens or goes_on)
        return _age(note, number, unit.start, None) if is_age else None
    old = _YEARS_OLD.match(note.text, unit.start)
    if not old:
        return None
    age = _age(note, number, old.end(), None)
    return age if (number[2] or "y").lower().startswith("y") else age._replace(years=0)


def _after_label(note: IndexedNote, label: Word) -> Age | None:
    if not (number := _AGE_AFTER_LABEL.match(note.text, label.start)):
        return None
    age = _age(note, number, number.end(), int(number[2]) if number[2] else None)
    age = age._replace(
        end=number.end(), years=0 if _INFANT_UNIT.match(note.text, number.end()) else age.years
    )
    # After another word, a bare "age" is not today's: "at about age 20", "bone age: 12".
    runs_on = label.text == "age" and note.before(label.start).rstrip(" ")[-1:].islower()
    is_labelled = ":" in number[0] and _NOT_IN_YEARS.isdisjoint(note.previous_words(label.start))
    is_past = not _PAST.isdisjoint(note.previous_words(label.start)[-1:])
    return age._replace(is_past=is_past or (runs_on and not is_labelled))


def _age(note: IndexedNote, number: re.Match[str], phrase_end: int, up_to: int | None) -> Age:
    previous = note.previous_words(number.start())
    last = previous[-1] if previous else ""
    return Age(
        start=number.start(1),
        end=number.end(1),
        phrase_end=phrase_end,
        years=int(number[1]),
        up_to=up_to,
        is_past=last in _PAST,
        is_anothers=last in POSSESSIVES
        or not FAMILY.isdisjoint(previous)
        or bool(_SOMEONE_ELSE.match(note.text, phrase_end)),
    )


def preceding_age(note: IndexedNote, start: int) -> Age | None:
    """The age that opens the description at `start`, as in "62-year-old right-handed woman"."""
    for age in note.cached(ages):
        if age.start < start and _ADJECTIVES.fullmatch(
            note.text, min(age.phrase_end, start), start
        ):
            return age
    return None
