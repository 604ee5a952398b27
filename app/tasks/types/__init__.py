"""The task types."""

from collections.abc import Sequence

from app.schemas.task import Case, Task, TaskType
from app.tasks.base import TaskRules
from app.tasks.parsing.labels import resolve_labels
from app.tasks.types.classification import Classification
from app.tasks.types.extraction import Extraction
from app.tasks.types.multilabel import Multilabel
from app.tasks.types.multiple_choice import MultipleChoice
from app.tasks.types.safety import Safety

_RULES: dict[TaskType, type[TaskRules]] = {
    "classification": Classification,
    "multiple_choice": MultipleChoice,
    "multilabel": Multilabel,
    "extraction": Extraction,
    "safety": Safety,
}


def rules_of(task: Task) -> TaskRules:
    return _RULES[task.type](task)


def resolve_task(task: Task, cases: Sequence[Case]) -> Task:
    return resolve_labels(_RULES[task.type].resolve_task(task, cases))
