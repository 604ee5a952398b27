"""Counts of cases and predictions. Whatever the figures leave out is still counted here."""

from collections import Counter

import numpy as np

from app.grid.grid import NO_LABEL, STATUS_CODES, Grid
from app.grid.sample import Sample, count_labels
from app.schemas.prediction import TextHandling
from app.schemas.report import CaseCounts, LongTextCounts, StatusCounts
from app.stats.arrays import Mask


def case_counts(grid: Grid, cases: Mask, analysed: Sample) -> CaseCounts:
    positions, names = analysed.cases[:: analysed.repeats], grid.task.labels
    labelled = grid.labels[cases] != NO_LABEL
    if grid.actions is not None:
        names, labelled = ["unsafe", "safe"], cases
    counts = count_labels(grid, positions)[: len(names)]  # Untyped mentions have no label.
    return CaseCounts(
        total=int(cases.sum()),
        labelled=int(np.count_nonzero(labelled)),
        analysed=len(positions),
        by_label=dict(zip(names, counts.tolist(), strict=True)),
        patients=analysed.n_patients,
    )


def long_text_counts(grid: Grid, cases: Mask) -> LongTextCounts:
    counts = Counter(grid.text_handling[case] for case in np.flatnonzero(cases).tolist())
    return LongTextCounts(
        chunked=counts[TextHandling.CHUNKED],
        truncated=counts[TextHandling.TRUNCATED],
        skipped=counts[TextHandling.SKIPPED],
    )


def status_counts(grid: Grid, variant: int) -> StatusCounts:
    counts = np.bincount(grid.statuses[:, variant].ravel(), minlength=len(STATUS_CODES))
    return StatusCounts(**{status.value: int(counts[i]) for status, i in STATUS_CODES.items()})
