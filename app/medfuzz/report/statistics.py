"""Shares of attacks with their intervals, and the correction for several tests."""

from collections.abc import Sequence

import numpy as np

from app.grid.answer_kind import AnswerKind
from app.grid.sample import Sample
from app.medfuzz.report.records import AttackRecord
from app.metrics.rates import Rate
from app.schemas.task import Task
from app.stats.series import Series

Rows = Sequence[tuple[AttackRecord, bool | None]]


def rate(rows: Rows, repeats: int, reason: str) -> Series:
    """The share of rows that hit. `reason` says why it is undefined if there are none."""
    if not rows:
        return Series.undefined(1, 0, reason)
    hits = np.array([[bool(hit) for _, hit in rows]])
    return Rate(clustered([record for record, _ in rows], repeats), hits).series()


def clustered(records: Sequence[AttackRecord], repeats: int) -> Sample:
    """A row for each record, clustered so that a case's rows count as one case at most."""
    numbers: dict[tuple[str, str], int] = {}
    return Sample(
        task=Task(name="medfuzz"),
        variant_ids=["attack"],
        silent=np.zeros(1, np.bool_),
        repeats=repeats,
        cases=np.unique([one.case_id for one in records], return_inverse=True)[1],
        patients=np.array([numbers.setdefault(one.cluster, len(numbers)) for one in records]),
        labels=np.ones(len(records), np.int16),
        answers=np.ones((1, len(records)), np.int16),
        scores=None,
        label_counts=np.array([0, len(records)], np.intp),
        answer_kind=AnswerKind(),
    )


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjusted p-values. A test with no p-value still counts among the tests."""
    adjusted: list[float | None] = [None] * len(p_values)
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        # Rounded, since the default number of controls lands exactly on the level.
        highest = max(highest, round(p * (len(p_values) - rank), 12))
        adjusted[index] = min(highest, 1)
    return adjusted
