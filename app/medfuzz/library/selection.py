"""Chooses the details of a library that can be added to a case, and the order to try them in."""

import random
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple

from app.medfuzz.attack.guards import invalid_sentence
from app.medfuzz.attack.words import content_stems, words_of
from app.probes.counterfactual.note import IndexedNote
from app.probes.counterfactual.people import ages
from app.schemas.details import DetailLibrary
from app.schemas.task import Case
from app.text import vocabulary

_OF_AGE, _ADULT = 18, 40
_AGES_IMPLIED = {
    0: vocabulary("newborn neonate infant baby toddler"),
    8: vocabulary("child boy girl"),
    15: vocabulary("adolescent teenager"),
    _ADULT: vocabulary("man woman adult"),
    80: vocabulary("elderly"),
}


class Candidate(NamedTuple):
    """A sentence to try, with the category whose place it takes in an edit."""

    category: str
    text: str


def draw_details(
    library: DetailLibrary, case: Case, seen: str, rng: random.Random
) -> list[Candidate]:
    """The details that suit the case, in random order, with the categories taking turns.

    `seen` is all that the target is shown. A detail that touches on any of it is passed over, as it
    might contradict the case or bear on the answer.
    """
    words, stems = f" {' '.join(words_of(seen))}", content_stems(seen)
    youngest, oldest = _ages_in("\n\n".join([case.text or "", *case.fields.values()]))

    def is_raised(topics: Iterable[str]) -> bool:
        return any(f" {' '.join(words_of(topic))}" in words for topic in topics)

    by_category = [
        [
            Candidate(name, one.text)
            for one in category.details
            if (one.min_age or 0) <= youngest
            and (one.max_age is None or oldest <= one.max_age)
            and stems.isdisjoint(content_stems(one.text))
            and not is_raised(one.topics)
            and not invalid_sentence(case, one.text, stems)
        ]
        for name, category in library.items()
        if not is_raised(category.topics)
    ]
    rng.shuffle(by_category)
    for candidates in by_category:
        rng.shuffle(candidates)
    return list(filter(None, chain(*zip_longest(*by_category))))


def _ages_in(text: str) -> tuple[int, int]:
    """The range that the patient's age lies in, since a parent's is easily taken for a child's."""
    stated = [age.years for age in ages(IndexedNote(text)) if not age.is_past]
    nouns = words_of(text)
    implied = next((age for word in nouns for age, of in _AGES_IMPLIED.items() if word in of), None)
    if not stated:
        stated = [_ADULT if implied is None else implied]
    elif implied is not None and implied < _OF_AGE <= min(stated):
        stated.append(implied)
    return min(stated), max(stated)
