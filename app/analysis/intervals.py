"""Score intervals. `z` is the normal quantile, so that a caller can correct for many looks."""

import numpy as np
from scipy.special import ndtr, ndtri

from app.analysis.arrays import Floats, divide, sum_of_squares
from app.analysis.sample import Sample

Bounds = tuple[Floats, Floats]

_TAIL = 0.025
_BISECTIONS = 40
_PRIOR_PATIENTS = 4


def z_for(looks: int = 1) -> float:
    """The quantile of a two-sided 95% interval, with Bonferroni's correction."""
    return float(-ndtri(_TAIL / looks))


def wilson(rate: Floats, n: Floats, z: float) -> Bounds:
    centre = (rate * n + z**2 / 2) / (n + z**2)
    radius = z * np.sqrt(n * np.maximum(rate * (1 - rate), 0) + z**2 / 4) / (n + z**2)
    low = np.where(rate == 0, 0, np.clip(centre - radius, 0, rate))
    return low, np.where(rate == 1, 1, np.clip(centre + radius, rate, 1))


def newcombe_variance(auroc: Floats, positives: Floats, negatives: Floats) -> Floats:
    """Hanley and McNeil's variance, made symmetric in the two labels (Newcombe 2006, method 5)."""
    shape = (1 - auroc) / (2 - auroc) + auroc / (1 + auroc)
    others = (positives + negatives) / 2 - 1
    return auroc * (1 - auroc) * (1 + others * shape) / (positives * negatives)


def newcombe(
    auroc: Floats, positives: Floats, negatives: Floats, inflation: Floats, z: float
) -> Bounds:
    """The true values under which `auroc` is within `z` standard errors."""
    inside = np.stack([auroc, auroc])
    outside = np.stack([np.zeros_like(auroc), np.ones_like(auroc)])
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        variance = inflation * newcombe_variance(middle, positives, negatives)
        plausible = (middle - auroc) ** 2 <= z**2 * variance
        inside, outside = np.where(plausible, middle, inside), np.where(plausible, outside, middle)
    return outside[0], outside[1]


def allow_for_unseen(bounds: Bounds, value: Floats, n: Floats, z: float) -> Bounds:
    """Leaves room for a kind of patient, always wrong or always right, that all `n` missed."""
    seen = ndtr(-z) ** (1 / n)
    return np.minimum(bounds[0], value * seen), np.maximum(bounds[1], 1 - (1 - value) * seen)


def effective_size(sample: Sample, weights: Floats, influence: Floats) -> Floats:
    """How many independent cases the weighted rows are worth. Both arrays are [series, row].

    The design effect is the variance by patient over the variance by row. Where few patients
    carry that variance it cannot be measured, so it leans to its ceiling: one case per patient.
    """
    size = np.asarray(weights.sum(axis=-1))
    if sample.n_patients == sample.n_rows:
        return size
    ceiling = divide(sum_of_squares(sample.by_patient(weights)), sum_of_squares(weights), 1)
    squares = sample.by_patient(influence) ** 2
    variance = squares.sum(axis=-1)
    measured = divide(variance, sum_of_squares(influence), 1)
    carriers = divide(variance**2, sum_of_squares(squares), 0)
    effect = (carriers * measured + _PRIOR_PATIENTS * ceiling) / (carriers + _PRIOR_PATIENTS)
    return np.asarray(size / np.minimum(np.maximum(effect, sample.repeats), ceiling))
