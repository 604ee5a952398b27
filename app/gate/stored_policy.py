"""Refuses to store a policy that no run could answer, since a stored one cannot be changed."""

from functools import cache
from typing import get_args

from app.analysis.figures import ANY, Path
from app.analysis.paths import fuzz_paths
from app.errors import InvalidRequest
from app.gate.paths import fits, no_such_estimate, shapes_of
from app.schemas.fuzz_options import MAX_TURNS, Edits, FuzzOptions
from app.schemas.policy import Policy
from app.schemas.task import Task, TaskType
from app.tasks.types import metrics_of


def check_storable(policy: Policy, within: str = "") -> None:
    """`within` goes before the name of the field at fault."""
    of_attacks = (FuzzOptions(turns=MAX_TURNS, edits=edits) for edits in get_args(Edits))
    kinds = [_of_evaluations(), *(set(fuzz_paths(one, [ANY])) for one in of_attacks)]
    for position, rule in enumerate(policy.rules):
        fitting = [shapes for shapes in kinds if any(fits(rule.path, one) for one in shapes)]
        if not fitting:
            where = "any report" if position == 0 else "the reports that earlier rules fit"
            cause = no_such_estimate(rule, (one for shapes in kinds for one in shapes), where)
            raise InvalidRequest(cause, field=f"{within}rules[{position}].metric")
        kinds = fitting


@cache
def _of_evaluations() -> set[Path]:
    tasks = [
        Task(name="any", type=kind, labels=labels)
        for kind in get_args(TaskType)
        for labels in (["a", "b"], ["a", "b", ANY])
    ]
    # Any metric is compared between groups once it is the primary one.
    tasks = [task.model_copy(update={"metric": one}) for task in tasks for one in metrics_of(task)]
    return {path for task in tasks for path in shapes_of(task, has_scores=True)}
