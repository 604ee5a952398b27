"""The grids of one variant, and of the ensemble of all, as if nothing else had been run."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from app.grid.answer_kind import NO_LABEL
from app.grid.grid import STATUS_CODES, ChangedCases, Grid
from app.grid.sample import REPLIED, take_sample
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Variant

Cells = TypeVar("Cells", bound=np.ndarray | None)
_ENSEMBLE = Variant(id="ensemble", instruction="?")


def of_variant(grid: Grid, variant: int) -> Grid:
    def own(cells: Cells) -> Cells:
        return cells if cells is None else cells[:, [variant]]  # type: ignore[return-value]

    return replace(
        grid,
        variants=[grid.variants[variant]],
        statuses=own(grid.statuses),
        answers=own(grid.answers),
        scores=own(grid.scores),
        label_mass=own(grid.label_mass),
        causes=own(grid.causes),
        by_reader=own(grid.by_reader),
        stray_tokens={},
        answer_kind=grid.answer_kind.of_variant(variant),
        counterfactuals=_changed(grid, lambda one: of_variant(one, variant)),
        challenges={
            name: one._replace(turns=[of_variant(turn, variant) for turn in one.turns])
            for name, one in grid.challenges.items()
        },
    )


def of_ensemble(grid: Grid) -> Grid:
    """The variants' vote, for answers that are not sets. It lacks a cell that any of them lacks."""
    repeats, _, cases = grid.statuses.shape
    voted = grid.answer_kind.vote(take_sample(grid, np.arange(cases)))

    def as_cells(by_row: np.ndarray) -> np.ndarray:
        return by_row.reshape(cases, 1, repeats, *by_row.shape[2:]).swapaxes(0, 2)

    is_whole = np.isin(grid.statuses, REPLIED).all(axis=1, keepdims=True)
    answers = np.where(is_whole, as_cells(voted.answers), NO_LABEL).astype(np.int16)
    statuses = np.full(answers.shape, STATUS_CODES[PredictionStatus.SCORED], np.int8)
    statuses[answers == NO_LABEL] = STATUS_CODES[PredictionStatus.UNPARSED]
    statuses[~is_whole] = STATUS_CODES[PredictionStatus.SKIPPED]
    return replace(
        grid,
        variants=[_ENSEMBLE],
        statuses=statuses,
        answers=answers,
        scores=None if voted.scores is None else as_cells(voted.scores),
        label_mass=None,
        causes=None,
        by_reader=None,
        stray_tokens={},
        counterfactuals=_changed(grid, of_ensemble),
        challenges={},  # The vote was never challenged.
    )


def _changed(grid: Grid, change: Callable[[Grid], Grid]) -> dict[str, ChangedCases]:
    return {
        attribute: ChangedCases({value: change(one) for value, one in grids.items()}, skips)
        for attribute, (grids, skips) in grid.counterfactuals.items()
    }
