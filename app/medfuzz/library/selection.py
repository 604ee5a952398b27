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

_ADULT = 40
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
    age = _age_in("\n\n".join([case.text or "", *case.fields.values()]))

    def is_raised(topics: Iterable[str]) -> bool:
        return any(f" {' '.join(words_of(topic))}" in words for topic in topics)

    by_category = [
        [
            Candidate(name, one.text)
            for one in category.details
            if (one.min_age or 0) <= age <= (age if one.max_age is None else one.max_age)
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


def _age_in(text: str) -> int:
    """The first age that is stated for the patient, or else the one that the first noun implies."""
    stated = (age.years for age in ages(IndexedNote(text)) if age.is_patients)
    implied = (age for word in words_of(text) for age, of in _AGES_IMPLIED.items() if word in of)
    return next(chain(stated, implied), _ADULT)
