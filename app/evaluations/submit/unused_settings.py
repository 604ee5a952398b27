"""Parts of a request that are allowed, but have no effect and so are probably mistakes."""

from collections.abc import Iterator, Sequence

from app.errors import key_name, listed
from app.schemas.report import ReportWarning
from app.schemas.stored import Spec
from app.schemas.task import Case, Task
from app.tasks.layout import REQUEST
from app.tasks.prompts import RESERVED_SLOTS, placed_by
from app.tasks.types.extraction import Extraction, mention_types


def unused_parts(spec: Spec, cases: Sequence[Case]) -> Iterator[ReportWarning]:
    task = spec.task
    if not spec.is_supplied:
        placed = placed_by(spec.variants)
        placed |= (
            {REQUEST}
            if task.type == "safety" and any(REQUEST in c.fields for c in cases)
            else set()
        )
        fields = set().union(*(case.fields for case in cases))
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
    types = sorted(mention_types(cases)) if task.type == "extraction" else []
    if len(types) > 1 and not task.labels:
        yield ReportWarning.of(
            "mixed_types", f"The task has no types, so all of these count: {listed(types)}."
        )
    if unwanted := [kind for kind in types if not Extraction(task).is_wanted(kind)]:
        yield ReportWarning.of(
            "unused_types", f"Mentions of these types are left out: {listed(unwanted)}."
        )
    is_set = task.threshold != Task.model_fields["threshold"].default
    if is_set and not (task.is_binary and spec.has_scores):
        yield ReportWarning.of(
            "unused_setting", "task.threshold applies only to two labels with scores."
        )
