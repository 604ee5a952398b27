"""Parts of a request that are allowed, but have no effect and so are probably mistakes."""

from collections.abc import Iterator, Sequence

from app.errors import key_name, listed, quoted
from app.schemas.dataset import Dataset
from app.schemas.report import ReportWarning
from app.schemas.stored import Spec
from app.schemas.task import Case, Task
from app.tasks.base import TaskRules
from app.tasks.parsing.labels import StatedLabels, wordings
from app.tasks.prompts import placed_by, system_templates, unfilled_slots


def unused_parts(spec: Spec, rules: TaskRules, cases: Sequence[Case]) -> Iterator[ReportWarning]:
    task = spec.task
    if not spec.is_supplied:
        fields = set().union(*(case.fields for case in cases))
        placed = placed_by(spec.variants, system_templates(spec)) | (rules.own_fields & fields)
        if unfilled := unfilled_slots(placed, cases):
            yield ReportWarning.of("unfilled_slot", unfilled)
        if unseen := sorted(fields - placed - {"criteria", "reference"}):
            names = listed(map(key_name, unseen))
            yield ReportWarning.of("unused_field", f"No instruction places these fields: {names}.")
        if task.descriptions and "labels" not in placed:
            yield ReportWarning.of(
                "unused_setting", "task.descriptions is shown only through {labels}."
            )
    yield from rules.case_warnings(cases)
    yield from _about_json(spec)
    is_set = task.threshold != Task.model_fields["threshold"].default
    if is_set and not (task.is_binary and spec.has_scores):
        yield ReportWarning.of(
            "unused_setting", "task.threshold applies only to two labels with scores."
        )
    elif is_set and task.answer_field:
        yield ReportWarning.of(
            "unused_setting", "task.threshold has no effect, since task.answer_field decides."
        )


def unused_patient_ids(dataset: Dataset | None) -> Iterator[ReportWarning]:
    if dataset and (columns := dataset.how_read.possible_patient_columns):
        yield ReportWarning.of(
            "possible_patient_column",
            f"Each case counts as another patient, but the file's {listed(map(quoted, columns))} "
            "repeats like a patient's id. If it is one, the intervals are too narrow: set "
            "`patient_column`. If not, name it in `ignore_columns`.",
        )


def _about_json(spec: Spec) -> Iterator[ReportWarning]:
    task, options = spec.task, spec.options
    for name in ("response_format", "extra_body"):
        if spec.is_supplied and getattr(options, name):
            message = f"options.{name} is not sent, since the predictions are supplied."
            yield ReportWarning.of("unused_setting", message)
    if options.few_shot and not spec.is_supplied and (task.answer_field or task.score_field):
        yield ReportWarning.of(
            "examples_not_json",
            "Worked examples show the answer alone, which the model may copy in place of JSON. "
            "Set options.response_format, or write the examples into the system prompt.",
        )
    if task.score_field and (
        turned := [
            v.id for v in spec.variants if StatedLabels(task, wordings(task, v)).turns_question
        ]
    ):
        yield ReportWarning.of(
            "score_direction",
            f"These variants turn the question round: {listed(turned)}. task.score_field is still "
            f"read as the probability of {task.positive_label}, so they must ask for that.",
            turned,
        )
