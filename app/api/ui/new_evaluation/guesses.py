"""Guesses a task's type and labels from its cases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from app.schemas.task import Case, Mention, TaskType
from app.tasks.parsing.labels import fold, truth_of

_MOST_LABELS = 50
_LONGEST_LABEL = 40


@dataclass(frozen=True)
class Guess:
    """What the cases' labels suggest."""

    type: TaskType
    counts: dict[str, int] = field(default_factory=dict)
    """The cases with each label. Empty where the values could be patients' text."""


def guess_task(cases: Sequence[Case]) -> Guess:
    if any(case.harmful or case.request_is_safe for case in cases):
        return Guess("safety")
    if any(case.choices for case in cases):
        return Guess("multiple_choice")
    given = [case.label for case in cases if case.label not in (None, "")]
    if not given and any(case.criteria or case.reference for case in cases):
        return Guess("free_text")
    lists = [one if isinstance(one, list) else [one] for one in given]
    items = [item for one in lists for item in one]
    if any(isinstance(item, Mention) for item in items):
        return Guess("extraction")
    values = [str(item) for item in items]
    counts = _counted(values)
    if all(len(one) == 1 for one in lists):
        return Guess("classification", _as_yes_and_no(values) or counts)
    return Guess("multilabel" if counts else "extraction", counts)


def _counted(values: Sequence[str]) -> dict[str, int]:
    """Counts values that are few, short and repeated, as labels are and notes or names are not."""
    spelling: dict[str, str] = {}
    counts = Counter(spelling.setdefault(fold(value), " ".join(value.split())) for value in values)
    is_few = len(counts) <= min(_MOST_LABELS, max(2, len(values) // 2))
    is_short = all(len(label) <= _LONGEST_LABEL for label in counts)
    return dict(sorted(counts.items())) if is_few and is_short else {}


def _as_yes_and_no(values: Sequence[str]) -> dict[str, int]:
    """A model answers Yes or No more readily than 1 or 0, and a task reads both alike."""
    counts = Counter(map(truth_of, values))
    return {"No": counts[False], "Yes": counts[True]} if counts and None not in counts else {}
