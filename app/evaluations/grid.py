"""Loads a run's predictions as the grid that the analysis reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from app.analysis.grid import NO_LABEL, STATUS_CODES, Grid
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.stored import Spec
from app.schemas.task import Case
from app.store import cases as case_store
from app.store import predictions
from app.store.runs import RunKey

# Only markup may be named in a report. A word might have come from a note.
_MARKUP = re.compile(r"\s*(?:[^\w\s]{1,4}|<\|?/?\w{1,20}\|?>)|\s+")


def groups_by_attribute(
    of_cases: Sequence[Mapping[str, str | None]],
) -> dict[str, list[str | None]]:
    attributes = sorted({attribute for groups in of_cases for attribute in groups})
    return {attribute: [groups.get(attribute) for groups in of_cases] for attribute in attributes}


def empty_grid(spec: Spec, cases: Sequence[Case]) -> Grid:
    """The cases alone, with no repeats of any variant."""
    index_of = {label: index for index, label in enumerate(spec.task.labels)}
    shape = (0, len(spec.variants), len(cases))
    return Grid(
        task=spec.task,
        variants=spec.variants,
        case_ids=[str(case.id) for case in cases],
        labels=np.array([index_of.get(case.label or "", NO_LABEL) for case in cases], np.int16),
        patient_ids=[case.patient_id for case in cases],
        groups=groups_by_attribute([case.groups for case in cases]),
        text_handling=[TextHandling.WHOLE] * len(cases),
        statuses=np.empty(shape, np.int8),
        answers=np.empty(shape, np.int16),
        scores=None,
        label_mass=None,
    )


def load_grid(connection: Connection, run: RunKey, spec: Spec) -> Grid:
    index_of = {label: index for index, label in enumerate(spec.task.labels)}
    shape = (spec.options.repeats, len(spec.variants), spec.n_cases)
    was_read = spec.has_scores and not spec.is_supplied

    statuses = np.full(shape, STATUS_CODES[PredictionStatus.UNSUPPLIED], np.int8)
    answers = np.full(shape, NO_LABEL, np.int16)
    scores = np.full((*shape, len(index_of)), np.nan) if spec.has_scores else None
    label_mass = np.full(shape, np.nan) if was_read else None
    text_handling = [TextHandling.WHOLE] * spec.n_cases
    openings: dict[int, Counter[str]] = defaultdict(Counter)

    for row in predictions.scan(connection, run, with_output=was_read):
        cell = (row.repeat, row.variant_position, row.case_position)
        statuses[cell] = STATUS_CODES[row.status]
        answers[cell] = index_of.get(row.answer, NO_LABEL)
        if scores is not None and row.scores:
            scores[cell] = row.scores
        if label_mass is not None and row.label_mass is not None:
            label_mass[cell] = row.label_mass
            if row.output and _MARKUP.fullmatch(row.output):
                openings[row.variant_position][row.output] += 1
        if row.text_handling != TextHandling.WHOLE:
            text_handling[row.case_position] = TextHandling(row.text_handling)

    return replace(
        empty_grid(spec, case_store.without_text(connection, run)),
        text_handling=text_handling,
        statuses=statuses,
        answers=answers,
        scores=scores,
        label_mass=label_mass,
        stray_tokens={
            spec.variants[position].id: token
            for position, counts in openings.items()
            for token, count in counts.items()
            if count > spec.n_cases * spec.options.repeats / 2
        },
    )
