"""The cases that a run's flip rate counts, with each wording's answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from sqlalchemy import Connection

from app.analysis.sections.agreement import flipped
from app.evaluations.results.grid import grid_of_cases
from app.evaluations.results.views import as_prediction
from app.grid.sample import Sample, complete_cases, take_sample
from app.grid.sets import Sets
from app.schemas.prediction import Prediction
from app.schemas.stored import Spec, StoredCase
from app.store import cases, predictions, runs
from app.store.runs import RunKey
from app.tasks.prompts import as_seen, system_templates
from app.tasks.types import rules_of

_BATCH = 100


@dataclass(frozen=True)
class Marked:
    """An answer, as the report marks it."""

    prediction: Prediction
    is_right: bool | None
    """None if its case has no truth."""
    items: tuple[int, int, int] | None
    """For a list: how many true items it has, how many it lacks, and how many others it has."""


@dataclass(frozen=True)
class Flip:
    """A case's answers in the first repeat in which the variants disagree."""

    position: int
    case: StoredCase
    repeats: int
    """In how many repeats they disagree."""
    answers: list[Marked]


def flipping_cases(connection: Connection, run: RunKey, after: int, limit: int) -> list[Flip]:
    """A page of them by position. Only as many cases are loaded as it takes to fill it."""
    spec, _ = runs.spec_and_plan(connection, run)
    runs.require_predictions(connection, run)
    return list(islice(_flips(connection, run, spec, after), limit))


def _flips(connection: Connection, run: RunKey, spec: Spec, after: int) -> Iterator[Flip]:
    positions, rules = predictions.not_identical(connection, run, spec, after), rules_of(spec.task)
    for start in range(0, len(positions), _BATCH):
        found = cases.at(connection, cases.of_run(run), positions[start : start + _BATCH])
        grid = grid_of_cases(connection, run, spec, found)
        sample = take_sample(grid, complete_cases(grid))
        flips = flipped(sample)
        for turn, (position, case) in enumerate(found.items()):
            if not (rows := np.flatnonzero(flips & (sample.cases == turn)).tolist()):
                continue
            cell = {"case_position": position, "repeat": rows[0] % sample.repeats, "form": 0}
            stored = predictions.page(connection, run, spec, cell, None, len(spec.variants))
            answers = [
                _marked(as_prediction(one, spec, rules), sample, one["variant_position"], rows[0])
                for one in stored
            ]
            seen = as_seen(case, spec.task, spec.variants, system_templates(spec))
            yield Flip(position, seen, len(rows), answers)


def _marked(prediction: Prediction, sample: Sample, variant: int, row: int) -> Marked:
    if not sample.labelled[row]:
        return Marked(prediction, None, None)
    kind, items = sample.answer_kind, None
    if isinstance(kind, Sets):
        found, given = (int(one[variant, row].sum()) for one in (kind.matched, kind.predicted))
        items = found, int(kind.true[row].sum()) - found, given - found
    return Marked(prediction, bool(sample.correct[variant, row]), items)
