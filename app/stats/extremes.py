"""The minimum, maximum and range of several estimates, with confidence intervals.

To show that all estimates exceed a limit needs no correction, since each must exceed it by itself
(an intersection-union test; Berger, 1982). To show that one falls short picks from many, so that
side of the interval takes Bonferroni's correction.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.stats.arrays import Floats
from app.stats.intervals import z_for
from app.stats.series import MOVER, E, Series, cautious_correlation, defined, mover


@dataclass(frozen=True)
class Extreme:
    """An extreme value with its interval. `at` holds the indices of where it was found."""

    value: float
    low: float
    high: float
    method: str
    at: tuple[int, ...]

    def as_estimate(self, kind: type[E], **extras: Any) -> E:
        return defined(kind, self.value, self.low, self.high, self.method, **extras)


def extreme(groups: Sequence[Series], *, highest: bool) -> Extreme:
    """The highest or lowest entry, at (group, entry)."""
    value = np.stack([series.value for series in groups])
    plain, corrected = (
        np.stack([series.bounds(z) for series in groups], axis=1)
        for z in (z_for(), z_for(value.size))
    )
    method = groups[0].method
    if highest:
        at = _position(value, value.argmax())
        return Extreme(value[at], corrected[0].max(), plain[1].max(), method, at)
    at = _position(value, value.argmin())
    return Extreme(value[at], plain[0].min(), corrected[1].min(), method, at)


def spread(series: Series) -> Extreme:
    """The range of a series: its highest entry less its lowest, at (higher, lower)."""
    covariance = series.influence @ series.influence.T
    correlation = cautious_correlation(
        covariance,
        np.outer(covariance.diagonal(), covariance.diagonal()),
        np.sqrt(np.outer(series.grain, series.grain)),
    )
    apart = np.subtract.outer(series.value, series.value)
    np.fill_diagonal(apart, -np.inf)

    below, above = series.margins(z_for())
    high = apart + mover(above[:, None], below, correlation)
    below, above = series.margins(z_for(len(series) * (len(series) - 1)))
    low = apart - mover(below[:, None], above, correlation)
    at = _position(apart, apart.argmax())
    return Extreme(apart[at], max(low.max(), 0), min(high.max(), 1), MOVER, at)


def gaps(groups: Sequence[Series], *, together: bool) -> list[Extreme]:
    """For each entry, the widest difference between two groups, at (entry, higher, lower).

    With `together`, the lower bounds also allow for picking one of the entries.
    """
    value = np.stack([series.value for series in groups], axis=1)
    looks = len(groups) * (len(groups) - 1) * (len(value) if together else 1)
    apart = value[:, :, None] - value[:, None, :]
    apart[:, np.eye(len(groups), dtype=np.bool_)] = -np.inf

    below, above = np.stack([series.margins(z_for()) for series in groups], axis=2)
    high = (apart + mover(above[:, :, None], below[:, None, :])).max(axis=(1, 2))
    below, above = np.stack([series.margins(z_for(looks)) for series in groups], axis=2)
    low = (apart - mover(below[:, :, None], above[:, None, :])).max(axis=(1, 2))
    pairs = apart.reshape(len(value), -1).argmax(axis=1).tolist()
    places = [(entry, *divmod(pair, len(groups))) for entry, pair in enumerate(pairs)]
    return [
        Extreme(apart[at], max(low[entry], 0), min(high[entry], 1), MOVER, at)
        for entry, at in enumerate(places)
    ]


def largest_gap(groups: Sequence[Series]) -> Extreme:
    """The largest difference between two groups under any entry."""
    each = gaps(groups, together=True)
    widest = max(each, key=lambda gap: gap.value)
    low, high = max(gap.low for gap in each), max(gap.high for gap in each)
    return Extreme(widest.value, low, high, MOVER, widest.at)


def _position(array: Floats, flat: np.intp) -> tuple[int, ...]:
    return tuple(int(index) for index in np.unravel_index(flat, array.shape))
