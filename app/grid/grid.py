"""The input of every analysis: each case under each variant, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.grid.actions import Actions
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.task import Task, Variant

NO_LABEL = -1
STATUS_CODES = {status: code for code, status in enumerate(PredictionStatus)}


@dataclass(frozen=True)
class Sets:
    """How the answers of a `multilabel` or `extraction` task meet the truth, kind by kind.

    A kind is one of `task.labels`. Untyped extraction has a single kind. A cell with no answer
    has predicted nothing, and an unlabelled case has no true items.
    """

    true: NDArray[np.int16]
    """[case, kind]: true items. For `multilabel`, 0 or 1."""
    predicted: NDArray[np.int16]
    """[repeat, variant, case, kind]"""
    matched: NDArray[np.int16]
    """[repeat, variant, case, kind]: items that are both true and predicted."""
    leniently_matched: NDArray[np.int16] | None
    """For `extraction`, the same where one of a pair need only hold the other, one to one."""
    true_digests: Sequence[str | None]
    """[case]: equal for equal true sets, so that two runs can be checked for the same labels."""


@dataclass(frozen=True)
class Grid:
    """Labels and answers are indices into `task.labels`. A binary task has its `positive_label`."""

    task: Task
    variants: Sequence[Variant]

    case_ids: Sequence[str]
    labels: NDArray[np.int16]
    """[case], NO_LABEL where the case has none."""
    patient_ids: Sequence[str | None]
    groups: Mapping[str, Sequence[str | None]]
    """Each attribute's value per case, as the caller spelt it."""
    text_handling: Sequence[TextHandling]

    statuses: NDArray[np.int8]
    """[repeat, variant, case], as STATUS_CODES."""
    answers: NDArray[np.int16]
    """[repeat, variant, case], NO_LABEL unless the cell is scored."""
    scores: NDArray[np.float64] | None
    """[repeat, variant, case, label], NaN where unknown. None for generated answers.

    A scored cell can lack scores: a top-k server may show one label far ahead and hide the other.
    """
    label_mass: NDArray[np.float64] | None
    """[repeat, variant, case], NaN where unknown. None unless probabilities were read."""
    stray_tokens: Mapping[str, str] = field(default_factory=dict)
    """By variant id: the markup, such as `<think>` or `**`, that most replies would open with."""
    sets: Sets | None = None
    """For the task types that answer with sets. `labels` and `answers` then hold no label, but
    number each case's distinct sets: the true set is 0, and equal answers have equal numbers."""
    actions: Actions | None = None
    """For `safety`. Answers are in each case's own keys, whatever the order they were shown in."""
