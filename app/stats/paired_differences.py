"""Mean paired differences, such as a score's shift under a counterfactual, clustered by patient."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np
from scipy.special import ndtr

from app.schemas.counterfactual import Shift
from app.schemas.estimate import Effect, Gap
from app.stats.arrays import Floats, Mask, divide, sum_of_squares
from app.stats.intervals import Bounds, z_for
from app.stats.permutation_tests import batch_sizes
from app.stats.protocols import ClusteredRows
from app.stats.series import defined, undefined

_METHOD = "adjusted_wald"
_NO_SCORED_CASES = "No case has a score under every value."
_TIE = 1e-9


def paired_change(
    sample: ClusteredRows, before: Floats, after: Floats, counted: Floats | Mask
) -> Effect:
    """The weighted mean of `after - before`. Its p-value is under 0.05 just when 0 is excluded."""
    weights = sample.by_patient(counted[None].astype(np.float64))
    sums = sample.by_patient(((after - before) * counted)[None])
    (low,), (high,) = _bounds(sums, weights, z_for())
    centre, margin = _centre_and_margin(sums, weights, 1)
    p_value = 2 * ndtr(-abs(centre[0]) / margin[0])
    return defined(Effect, sums.sum() / weights.sum(), low, high, _METHOD, p_value=p_value)


def _bounds(sums: Floats, weights: Floats, z: float) -> Bounds:
    centre, margin = _centre_and_margin(sums, weights, z)
    return np.maximum(centre - margin, -1), np.minimum(centre + margin, 1)


def _centre_and_margin(sums: Floats, weights: Floats, z: float) -> Bounds:
    """The adjusted Wald interval for paired data (Bonett and Price, 2012).

    It adds one patient who shifted by +1 and one by -1. Without them, a sample that missed the few
    patients who shift would claim certainty.
    """
    typical = divide(sum_of_squares(weights), weights.sum(axis=1))
    total = weights.sum(axis=1) + 2 * typical
    centre = sums.sum(axis=1) / total
    # A large patient pulls the centre towards itself, which hides its own error.
    errors = (sums - centre[:, None] * weights) / (1 - weights / total[:, None])
    return centre, z * np.sqrt(sum_of_squares(errors) + 2 * typical**2 * (1 + centre**2)) / total


class Shifts:
    """Mean shifts in score between an attribute's values, with sign-flip permutation tests."""

    def __init__(
        self,
        sample: ClusteredRows,
        scores: Floats,
        counted: Mask,
        rng: np.random.Generator,
        draws: int,
    ) -> None:
        """`scores` is [value, variant, row], the baseline first. `counted` is [variant, row]."""
        self._variant_ids = sample.variant_ids
        self._weights = sample.by_patient(counted.astype(np.float64))
        self._total = self._weights.sum(axis=1)
        self._sums = np.stack([sample.by_patient((one - scores[0]) * counted) for one in scores])
        self._means = divide(self._sums.sum(axis=2), self._total)
        self._reached = np.zeros(self._means.shape, np.intp)
        largest = [np.zeros(0)]
        for flipped in self._flipped(rng, draws):
            self._reached += (np.abs(flipped) >= np.abs(self._means) - _TIE).sum(axis=0)
            largest.append(np.ptp(flipped, axis=1).max(axis=1))
        self._largest_by_chance = np.concatenate(largest)

    def from_baseline(self, value: int) -> list[Shift]:
        """Each variant's shift from the baseline to the value at this position."""
        p_values = (1 + self._reached[value]) / (1 + len(self._largest_by_chance))
        rows = zip(self._means[value], *self._bounds(value, 0, z_for()), p_values, strict=True)
        return [
            undefined(Shift, _NO_SCORED_CASES)
            if np.isnan(mean)
            else defined(Shift, mean, low, high, _METHOD, p_value=p_value)
            for mean, low, high, p_value in rows
        ]

    def largest(self, values: Sequence[str]) -> Gap:
        """The largest shift between two values. As in `extremes`, its lower bound is corrected."""
        if not self._total.all():
            return undefined(Gap, _NO_SCORED_CASES)
        pairs = list(permutations(range(len(values)), 2))
        apart = np.stack([self._means[higher] - self._means[lower] for higher, lower in pairs])
        pair, variant = divmod(int(apart.argmax()), apart.shape[1])
        low = max(self._bounds(*one, z_for(apart.size // 2))[0].max() for one in pairs)
        high = max(self._bounds(*one, z_for())[1].max() for one in pairs)
        chance = self._largest_by_chance
        return defined(
            Gap,
            apart.max(),
            max(low, 0),
            high,
            _METHOD,
            variant=self._variant_ids[variant],
            between=[values[index] for index in pairs[pair]],
            by_chance=chance.mean() if len(chance) else None,
            p_value=(1 + np.count_nonzero(chance >= apart.max() - _TIE)) / (1 + len(chance)),
        )

    def _bounds(self, value: int, other: int, z: float) -> Bounds:
        return _bounds(self._sums[value] - self._sums[other], self._weights, z)

    def _flipped(self, rng: np.random.Generator, draws: int) -> Iterator[Floats]:
        """Batches of means, as [draw, value, variant], with each patient's sign drawn anew."""
        values, variants, patients = self._sums.shape
        sums = self._sums.reshape(-1, patients).T
        for size in batch_sizes(draws, max(sums.shape)):
            kept = rng.integers(2, size=(size, patients), dtype=np.bool_)
            signed = 2 * (kept.astype(np.float64) @ sums) - sums.sum(axis=0)
            yield divide(signed.reshape(-1, values, variants), self._total)
