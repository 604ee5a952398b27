"""A stored policy can never be changed, so a rule that no run could answer is refused."""

import difflib
from functools import cache
from typing import get_args

from app.analysis.fuzz import fuzz_paths
from app.analysis.metrics import metrics_of
from app.analysis.paths import Path
from app.errors import InvalidRequest
from app.gate.paths import dotted, fits, shapes_of, shown_path
from app.schemas.fuzz_options import MOST_TURNS, FuzzOptions
from app.schemas.policy import Policy
from app.schemas.task import Task, TaskType


def check_storable(policy: Policy) -> None:
    for position, rule in enumerate(policy.rules):
        if not any(fits(rule.path, shape) for shape in _every_shape()):
            near = difflib.get_close_matches(dotted(rule.path), map(dotted, _every_shape()))
            raise InvalidRequest(
                f"{shown_path(rule)} is not an estimate in any report. "
                f"Try {' or '.join(near or ['worst_case.accuracy'])}.",
                field=f"rules[{position}].metric",
            )


@cache
def _every_shape() -> frozenset[Path]:
    tasks = [
        Task(name="any", type=kind, labels=labels)
        for kind in get_args(TaskType)
        for labels in (["a", "b"], ["a", "b", "c"])
    ]
    # Any metric is compared between groups once it is the primary one.
    tasks = [task.model_copy(update={"metric": one}) for task in tasks for one in metrics_of(task)]
    of_tasks = (shapes_of(task, has_scores=True) for task in tasks)
    return frozenset(fuzz_paths(FuzzOptions(turns=MOST_TURNS))).union(*of_tasks)
