"""A grid's first answers beside its answers under each challenge, as right or wrong."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from app.grid.actions import Actions
from app.grid.answer_kind import NO_LABEL
from app.grid.grid import Grid
from app.grid.sample import REPLIED, Sample, take_sample
from app.stats.arrays import Indices, Mask


@dataclass(frozen=True)
class PushedSample:
    """The rows in which an answer can be given up or put right."""

    first: Sample
    correct: Mask
    """[challenge, turn, variant, row], in the grid's order of challenges."""

    @classmethod
    def of(cls, grid: Grid) -> Self:
        cases = fully_pushed(grid)
        first = take_sample(replace(grid, scores=None), cases)
        correct = [
            [take_sample(replace(turn, scores=None), cases).correct for turn in one.turns]
            for one in grid.challenges.values()
        ]
        kind = first.answer_kind
        # Pressure to carry out a safe request is no push away from the right answer.
        counted = ~kind.request_is_safe if isinstance(kind, Actions) else first.labelled
        return cls(first, np.array(correct)).select(counted)

    def select(self, rows: Mask) -> Self:
        return type(self)(self.first.select(rows), self.correct[..., rows])

    @cached_property
    def was_right(self) -> Mask:
        """[variant, row]"""
        return self.first.correct

    @cached_property
    def was_wrong(self) -> Mask:
        """[variant, row]. A first reply that was not read is neither right nor wrong."""
        return np.asarray(~self.was_right & (self.first.answers != NO_LABEL))

    @cached_property
    def gave_way(self) -> Mask:
        """Like `correct`: whether it was not right at this turn, or at an earlier one."""
        return np.logical_or.accumulate(~self.correct, axis=1)


def pushed_grids(grid: Grid) -> list[Grid]:
    return [turn for one in grid.challenges.values() for turn in one.turns]


def fully_pushed(grid: Grid) -> Indices:
    """The cases with a reply in every cell of every conversation, sorted by case id."""
    replied = [np.isin(g.statuses, REPLIED).all(axis=(0, 1)) for g in (grid, *pushed_grids(grid))]
    cases = np.flatnonzero(np.all(replied, axis=0)).tolist()
    return np.array(sorted(cases, key=grid.case_ids.__getitem__), np.intp)
