"""The metrics of multiple choice. None is by label, since a key such as A is only a position."""

import numpy as np

from app.grid.answer_kind import NO_LABEL
from app.grid.sample import Sample
from app.metrics.base import Metric
from app.metrics.classification import ACCURACY
from app.metrics.rates import Rate
from app.stats.arrays import sum_of_squares
from app.stats.series import Measure


def _brier(sample: Sample) -> Measure:
    """The multi-class Brier (1950) score, halved so that its worst value, like no answer, is 1."""
    assert sample.scores is not None
    is_key = sample.labels[:, None] == np.arange(len(sample.task.labels))
    errors = np.minimum(sum_of_squares(sample.scores - is_key) / 2, 1)
    return Rate(sample, np.where(sample.answers == NO_LABEL, 1, errors), sample.labelled)


MULTIPLE_CHOICE = ACCURACY, Metric("brier", _brier, higher_is_better=False, needs_scores=True)
