"""A sample's true and predicted items, for the task types that answer with sets."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from app.grid.grid import Sets
from app.stats.arrays import Indices, Mask

Counts = NDArray[np.int16]


@dataclass(frozen=True)
class Items:
    """The grid's `Sets`, by the sample's rows."""

    true: Counts
    """[row, kind]"""
    predicted: Counts
    """[variant, row, kind], as are the matches."""
    matched: Counts
    leniently_matched: Counts | None

    @classmethod
    def take(cls, sets: Sets, repeat: Indices, case: Indices) -> Self:
        def by_row(counts: Counts) -> Counts:
            return np.ascontiguousarray(counts.swapaxes(0, 1)[:, repeat, case])

        lenient = None if sets.leniently_matched is None else by_row(sets.leniently_matched)
        return cls(sets.true[case], by_row(sets.predicted), by_row(sets.matched), lenient)

    def select(self, rows: Mask) -> Self:
        lenient = None if self.leniently_matched is None else self.leniently_matched[:, rows]
        return type(self)(self.true[rows], self.predicted[:, rows], self.matched[:, rows], lenient)
