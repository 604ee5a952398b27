"""Names for one case's truth and answers that hold none of its text."""

from collections import Counter

import numpy as np

from app.grid.grid import NO_LABEL
from app.grid.items import Counts
from app.grid.sample import Sample

_TRUE_SET = "true set"
_NO_LABELS = "(none)"


def name_truth(sample: Sample, row: int) -> str | None:
    if sample.labels[row] == NO_LABEL:
        return None
    if sample.items is None:
        return sample.task.labels[int(sample.labels[row])]
    if sample.task.type == "multilabel":
        return _join_labels(sample, sample.items.true[row])
    return _TRUE_SET


def count_answers(sample: Sample, rows: slice) -> dict[str, int]:
    """How often each answer was given in one case's rows."""
    answers = sample.answers[:, rows]
    answered = answers != NO_LABEL
    if sample.items is None:
        counts = np.bincount(answers[answered])
        return {sample.task.labels[answer]: int(n) for answer, n in enumerate(counts) if n}
    if sample.task.type == "multilabel":
        sets = sample.items.predicted[:, rows][answered]
        return dict(Counter(_join_labels(sample, one) for one in sets).most_common())
    correct = sample.correct[:, rows]
    others = Counter(answers[answered & ~correct].tolist()).most_common()
    named = {_TRUE_SET: int(correct.sum())} if correct.any() else {}
    return named | {f"other set {rank}": n for rank, (_, n) in enumerate(others, 1)}


def _join_labels(sample: Sample, held: Counts) -> str:
    names = [sample.task.labels[label] for label in np.flatnonzero(held).tolist()]
    return " + ".join(names) or _NO_LABELS
