"""Parts of a request that are allowed, but have no effect and so are probably mistakes."""

from collections.abc import Iterator, Sequence

from app.errors import key_name, listed
from app.schemas.report import ReportWarning
from app.schemas.stored import Spec
from app.schemas.task import Case, Task
from app.tasks.base import TaskRules
from app.tasks.prompts import RESERVED_SLOTS, placed_by


def unused_parts(spec: Spec, rules: TaskRules, cases: Sequence[Case]) -> Iterator[ReportWarning]:
    task = spec.task
    if not spec.is_supplied:
        fields = set().union(*(case.fields for case in cases))
        placed = placed_by(spec.variants) | (rules.own_fields & fields)
        if unfilled := [s for s in sorted(placed - fields - RESERVED_SLOTS) if s.isidentifier()]:
            names = listed(f"{{{slot}}}" for slot in unfilled)
            yield ReportWarning.of(
                "unfilled_slot", f"Nothing fills {names}, so the model sees the braces."
            )
        if unseen := sorted(fields - placed):
            names = listed(map(key_name, unseen))
            yield ReportWarning.of("unused_field", f"No instruction places these fields: {names}.")
        if task.descriptions and "labels" not in placed:
            yield ReportWarning.of(
                "unused_setting", "task.descriptions is shown only through {labels}."
            )
    yield from rules.case_warnings(cases)
    is_set = task.threshold != Task.model_fields["threshold"].default
    if is_set and not (task.is_binary and spec.has_scores):
        yield ReportWarning.of(
            "unused_setting", "task.threshold applies only to two labels with scores."
        )
