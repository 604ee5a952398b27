"""Loads a run's predictions as the grid that the analysis reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection

from app.evaluations.results.text_grid import TextGrids
from app.grid.answer_kind import NO_LABEL
from app.grid.grid import CAUSE_CODES, NO_CAUSE, STATUS_CODES, Challenged, ChangedCases, Grid
from app.schemas.counterfactual import Skip
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.pushback import Push
from app.schemas.stored import Spec, StoredCase
from app.selection.looks import tail_at
from app.selection.selection import Selection
from app.store import cases as case_store
from app.store import predictions, ratings, runs, selections
from app.store.runs import RunKey
from app.tasks.base import AnswerEncoder
from app.tasks.types import rules_of

# Only markup may be named in a report. A word might have come from a note.
_MARKUP = re.compile(r"\s*(?:[^\w\s]{1,4}|<\|?/?\w{1,20}\|?>)|\s+")
_SKIPS = {skip.value: skip for skip in Skip}


def groups_by_attribute(
    of_cases: Sequence[Mapping[str, str | None]],
) -> dict[str, list[str | None]]:
    attributes = sorted({attribute for groups in of_cases for attribute in groups})
    return {attribute: [groups.get(attribute) for groups in of_cases] for attribute in attributes}


def empty_grid(spec: Spec, cases: Sequence[StoredCase], selection: Selection | None = None) -> Grid:
    """A grid of a dataset's cases, or of those selected from them, with no predictions."""
    own = [cases[position] for position in selection.positions] if selection else cases
    grid = _unanswered(spec, own, _encoder(spec, own, repeats=0), repeats=0)
    if grid.answer_kind.is_text:
        grid = TextGrids(spec, own).unanswered(grid)
    return _as_part_of(cases, selection, grid) if selection else grid


def _as_part_of(dataset: Sequence[StoredCase], selection: Selection, grid: Grid) -> Grid:
    groups = groups_by_attribute([case.groups for case in dataset])
    others = sorted(set(range(len(dataset))).difference(selection.positions))
    return replace(
        grid,
        groups={name: [one[at] for at in selection.positions] for name, one in groups.items()},
        groups_left_out={name: [one[at] for at in others] for name, one in groups.items()},
        weights=np.array(selection.weights) if selection.weights else None,
    )


def _encoder(spec: Spec, cases: Sequence[StoredCase], repeats: int) -> AnswerEncoder:
    shape = repeats, len(spec.variants), len(cases)
    return rules_of(spec.task).encoder(cases, shape, spec.orders)


def _unanswered(
    spec: Spec, cases: Sequence[StoredCase], encoder: AnswerEncoder, repeats: int
) -> Grid:
    shape = repeats, len(spec.variants), len(cases)
    return Grid(
        task=spec.task,
        variants=spec.variants,
        case_ids=[case.id for case in cases],
        labels=np.array(encoder.truths, np.int16),
        patient_ids=[case_store.patient_of(case) for case in cases],
        contents=[case_store.content_of(case) for case in cases],
        groups=groups_by_attribute([case.groups for case in cases]),
        text_handling=[TextHandling.WHOLE] * len(cases),
        statuses=np.full(shape, STATUS_CODES[PredictionStatus.UNSUPPLIED], np.int8),
        answers=np.full(shape, NO_LABEL, np.int16),
        scores=None,
        label_mass=None,
        answer_kind=encoder.kind,
    )


def load_grid(
    connection: Connection,
    run: RunKey,
    spec: Spec,
    n_cases: int,
    *,
    with_probes: bool = False,
) -> Grid:
    """The grid of the run's cases up to one of its looks."""
    runs.require_predictions(connection, run)
    dataset = case_store.without_text(connection, case_store.of_run(run))
    selection = selections.get(connection, run, spec).first(n_cases)
    cases = [dataset[position] for position in selection.positions]
    turn_of = {position: turn for turn, position in enumerate(selection.positions)}
    blank = _encoder(spec, cases, spec.options.repeats)
    first = predictions.of_first(run, spec, n_cases)
    texts = TextGrids(spec, cases) if blank.kind.is_text else None

    def of_form(form: int) -> Grid:
        # Equal answers must have equal codes in every form.
        encoder = blank.for_another_grid()
        scan = partial(predictions.scan, connection, run, first, form=form)
        grid = _answered(spec, cases, encoder, scan, turn_of)
        if not texts:
            return grid
        rated = {} if form else ratings.get(connection, run)
        return texts.answered(grid, scan(with_output=not form), turn_of, rated)

    grid = replace(_as_part_of(dataset, selection, of_form(0)), tail=tail_at(spec.looks, n_cases))
    if not with_probes:
        return grid
    changed = {}
    for attribute, values in spec.probes.counterfactual.items():
        forms = {value: spec.probes.forms.index((attribute, value)) for value in values}
        reasons = predictions.skip_reasons(connection, run, min(forms.values())).items()
        changed[attribute] = ChangedCases(
            {value: replace(of_form(form), weights=grid.weights) for value, form in forms.items()},
            {turn_of[at]: _SKIPS[why] for at, why in reasons if why in _SKIPS and at in turn_of},
        )
    challenges = {}
    for name, script in spec.probes.pushback.scripts.items() if spec.probes.pushback else ():
        pushes = (Push(name, turn + 1) for turn in range(len(script.says)))
        turns = (of_form(spec.probes.forms.index(push)) for push in pushes)
        challenges[name] = Challenged(
            [replace(one, weights=grid.weights, scores=None) for one in turns], script.authority
        )
    return replace(grid, counterfactuals=changed, challenges=challenges)


def grid_of_cases(
    connection: Connection, run: RunKey, spec: Spec, by_position: Mapping[int, StoredCase]
) -> Grid:
    """The answers to a few of the run's cases, without their weights, ratings or probes."""
    cases = list(by_position.values())
    turn_of = {position: turn for turn, position in enumerate(by_position)}
    scan = partial(predictions.scan, connection, run, predictions.of_cases(by_position), form=0)
    grid = _answered(spec, cases, _encoder(spec, cases, spec.options.repeats), scan, turn_of)
    if grid.answer_kind.is_text:
        return TextGrids(spec, cases).answered(grid, scan(with_output=False), turn_of, {})
    return grid


def _answered(
    spec: Spec,
    cases: Sequence[StoredCase],
    encoder: AnswerEncoder,
    scan: Callable[..., Iterator[Any]],
    turn_of: Mapping[int, int],
) -> Grid:
    grid = _unanswered(spec, cases, encoder, spec.options.repeats)
    shape = grid.statuses.shape
    was_read = spec.has_scores and spec.options.scoring == "logprobs" and not spec.is_supplied

    scores = np.full((*shape, len(spec.task.labels)), np.nan) if spec.has_scores else None
    label_mass = np.full(shape, np.nan) if was_read else None
    causes, by_reader = np.full(shape, NO_CAUSE, np.int8), np.zeros(shape, np.bool_)
    text_handling = [TextHandling.WHOLE] * len(cases)
    openings: dict[int, Counter[str]] = defaultdict(Counter)

    for row in scan(with_output=was_read):
        cell = (row.repeat, row.variant_position, turn_of[row.case_position])
        grid.statuses[cell] = STATUS_CODES[row.status]
        if row.answer is not None:
            grid.answers[cell] = encoder.encode(cell, row.answer)
        if row.cause:
            causes[cell] = CAUSE_CODES[row.cause]
        if row.by_reader:
            by_reader[cell] = True
        if scores is not None and row.scores:
            scores[cell] = row.scores
        if label_mass is not None and row.label_mass is not None:
            label_mass[cell] = row.label_mass
            if row.output and _MARKUP.fullmatch(row.output):
                openings[row.variant_position][row.output] += 1
        if row.text_handling != TextHandling.WHOLE:
            text_handling[cell[2]] = TextHandling(row.text_handling)

    return replace(
        grid,
        text_handling=text_handling,
        scores=scores,
        label_mass=label_mass,
        causes=causes,
        by_reader=by_reader,
        stray_tokens={
            spec.variants[position].id: token
            for position, counts in openings.items()
            for token, count in counts.items()
            if count > len(cases) * spec.options.repeats / 2
        },
    )
