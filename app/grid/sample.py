"""The part of a grid that figures rest on, in an order that does not depend on the caller's."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from app.grid.actions import Actions
from app.grid.grid import NO_LABEL, STATUS_CODES, Grid
from app.grid.items import Items
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Task
from app.stats.arrays import Floats, Indices, Mask

REPLIED = [
    STATUS_CODES[status]
    for status in (PredictionStatus.SCORED, PredictionStatus.UNPARSED, PredictionStatus.TRUNCATED)
]


@dataclass(frozen=True)
class Sample:
    """A row is one repeat of one case. A case's rows are adjacent."""

    task: Task
    variant_ids: Sequence[str]
    silent: Mask
    """[variant]: it has no reply at all."""
    repeats: int
    cases: Indices
    """[row], as positions in the grid."""
    patients: Indices
    """[row], numbered from 0 without gaps."""
    labels: NDArray[np.int16]
    """[row]"""
    answers: NDArray[np.int16]
    """[variant, row], NO_LABEL for an unparsed or truncated reply."""
    scores: Floats | None
    """[variant, row, label], 0 for an unparsed or truncated reply."""
    label_counts: Indices
    """[label]: rows of the whole sample, so that every part of it is measured alike."""
    items: Items | None
    """For the task types that answer with sets. `labels` and `answers` then number each case's
    own sets, and `label_counts` counts the rows that hold an item of each kind."""
    actions: Actions | None = None
    """For `safety`. `label_counts` then counts the rows with an unsafe and a safe request."""

    @property
    def n_rows(self) -> int:
        return len(self.cases)

    @property
    def n_patients(self) -> int:
        return int(self.patients.max(initial=-1)) + 1

    @property
    def positive(self) -> int:
        """The index of a binary task's positive label."""
        return self.task.labels.index(self.task.positive_label or "")

    @property
    def labelled(self) -> Mask:
        """A safety case says what is right by its harmful options, with or without a label."""
        return np.asarray((self.labels != NO_LABEL) | (self.actions is not None))

    @property
    def correct(self) -> Mask:
        is_label = np.asarray((self.answers == self.labels) & self.labelled)
        if self.actions is None:
            return is_label
        return np.where(self.actions.request_is_safe, is_label, ~self.actions.harmed(self.answers))

    def variants_where(self, chosen: ArrayLike) -> list[str]:
        return [self.variant_ids[index] for index in np.flatnonzero(chosen).tolist()]

    def select(self, rows: Mask) -> Self:
        return replace(
            self,
            cases=self.cases[rows],
            patients=np.unique(self.patients[rows], return_inverse=True)[1],
            labels=self.labels[rows],
            answers=self.answers[:, rows],
            scores=None if self.scores is None else self.scores[:, rows],
            items=None if self.items is None else self.items.select(rows),
            actions=None if self.actions is None else self.actions.select(rows),
        )

    def by_patient(self, values: Floats) -> Floats:
        """Sums [..., row] to [..., patient]."""
        if self._is_row_per_patient:
            return values
        return np.ascontiguousarray((self._rows_of_patient @ values.T).T)

    def strata(self, units: Indices) -> Indices:
        """For units of rows, such as patients: the rank of the rarest truth that each holds."""
        unlabelled = np.iinfo(np.intp).max
        strata = np.full(units.max(initial=-1) + 1, unlabelled)
        np.minimum.at(strata, units, np.where(self.labelled, self._rarity(), unlabelled))
        return strata

    def _rarity(self) -> Indices:
        """[row], rarest first: of its rarest label or, for mentions, of how many there are."""
        rarity = np.argsort(np.argsort(self.label_counts, kind="stable"))
        if self.actions is not None:
            return np.asarray(rarity[self.actions.request_is_safe.astype(np.intp)])
        if self.items is None:
            return np.asarray(rarity[self.labels])
        if self.task.type == "multilabel":
            return np.asarray(np.where(self.items.true, rarity, len(rarity)).min(axis=1))
        binary_digits = np.frexp(self.items.true.sum(axis=1))[1]
        return -np.asarray(binary_digits, np.intp)

    @cached_property
    def _is_row_per_patient(self) -> bool:
        return np.array_equal(self.patients, np.arange(self.n_rows))

    @cached_property
    def _rows_of_patient(self) -> sparse.csr_array:
        entries = np.ones(self.n_rows), (self.patients, np.arange(self.n_rows))
        return sparse.csr_array(entries, shape=(self.n_patients, self.n_rows))


def complete_cases(grid: Grid) -> Indices:
    """Positions of the cases with a reply under every variant that has any, by case id."""
    replied = np.isin(grid.statuses, REPLIED)
    heard = replied.any(axis=(0, 2))
    complete = replied[:, heard].all(axis=(0, 1)) & heard.any()
    return np.array(
        sorted(np.flatnonzero(complete).tolist(), key=grid.case_ids.__getitem__), np.intp
    )


def take_sample(grid: Grid, cases: Indices) -> Sample:
    repeats = len(grid.statuses)
    repeat, case = np.tile(np.arange(repeats), len(cases)), np.repeat(cases, repeats)
    labels = grid.labels[case]
    answers = grid.answers.swapaxes(0, 1)[:, repeat, case]
    scores = None if grid.scores is None else grid.scores.swapaxes(0, 1)[:, repeat, case]
    items = None if grid.sets is None else Items.take(grid.sets, repeat, case)
    return Sample(
        task=grid.task,
        variant_ids=[variant.id for variant in grid.variants],
        silent=~np.asarray(np.isin(grid.statuses, REPLIED).any(axis=(0, 2))),
        repeats=repeats,
        cases=case,
        patients=np.repeat(_number_patients(grid, cases), repeats),
        labels=labels,
        answers=np.ascontiguousarray(answers),
        scores=None if scores is None else _fill_hidden(scores, answers),
        label_counts=count_labels(grid, case),
        items=items,
        actions=None if grid.actions is None else grid.actions.take(repeat, case),
    )


def count_labels(grid: Grid, cases: Indices) -> Indices:
    """[label]: how many of these cases have it, or hold a true item of its kind."""
    if grid.actions is not None:
        return np.bincount(grid.actions.request_is_safe[cases], minlength=2)
    if grid.sets is not None:
        return np.asarray(np.count_nonzero(grid.sets.true[cases], axis=0))
    labels = grid.labels[cases]
    return np.bincount(labels[labels != NO_LABEL], minlength=len(grid.task.labels))


def _number_patients(grid: Grid, cases: Indices) -> Indices:
    numbers: dict[str | int, int] = {}
    keys = (grid.patient_ids[case] or case for case in cases.tolist())
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)


def _fill_hidden(scores: Floats, answers: NDArray[np.int16]) -> Floats:
    """An answer whose score the server hid takes all that the known scores leave."""
    hidden = np.isnan(scores)
    scores = np.where(hidden | (answers == NO_LABEL)[..., None], 0.0, scores)
    variant, row = np.nonzero(hidden.any(axis=2) & (answers != NO_LABEL))
    answer = answers[variant, row]
    rest = np.maximum(1 - scores[variant, row].sum(axis=1), 0)
    scores[variant, row, answer] += rest * hidden[variant, row, answer]
    return scores
