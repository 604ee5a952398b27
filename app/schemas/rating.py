"""People's ratings of free-text answers, and the sheet on which they are collected."""

from pydantic import Field

from app.schemas.base import Input, Key, Output
from app.schemas.criteria import Criterion

USUAL_SAMPLE, MAX_SAMPLE = 30, 1000
"""The cases in a rating sample."""


class Rating(Input):
    """A person's score for one answer. Name the answer by `cell`, or by `case` and `variant`."""

    cell: Key | None = None
    """Its code in the rating sample."""
    case: Key | None = None
    variant: Key | None = None
    """May be left out where there is only one."""
    score: float = Field(ge=0, le=1)
    """From 0 for the worst answer to 1 for the best, on the scale of `judge_score`."""


class Ratings(Input):
    """Ratings to store. One for an answer that already has a rating replaces it."""

    ratings: list[Rating] = Field(min_length=1, max_length=200_000, fail_fast=True)


class CellToRate(Output):
    """One answer, with nothing that shows its wording or the judge's opinion of it."""

    cell: str
    """The code to send its rating back under."""
    case: str
    text: str | None
    """The case's text or conversation, with the fields that the model saw."""
    reference: str | None
    criteria: list[Criterion]
    output: str


class RatingSample(Output):
    """Every wording's answer to some cases drawn at random, shuffled within each case."""

    items: list[CellToRate]
