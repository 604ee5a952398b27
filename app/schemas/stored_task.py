"""Stored tasks, which a request can name in place of spelling one out."""

from typing import Literal

from pydantic import Field

from app.schemas.base import Input, Name, Page
from app.schemas.policy import StoredName
from app.schemas.probes import Probes
from app.schemas.task import Task, VariantOrInstruction

MAX_VARIANTS = 1000


class TaskBinding(Input):
    """A stored task's defaults, which a request that names the task can leave out."""

    dataset: Name | None = None
    """A dataset's id or name."""
    variants: list[VariantOrInstruction] | None = Field(None, min_length=1, max_length=MAX_VARIANTS)
    probes: Probes | None = None


class AddedVariants(Input):
    """Variants to put after those that a stored task has."""

    variants: list[VariantOrInstruction] = Field(min_length=1, max_length=MAX_VARIANTS)


class TaskDefinition(Task, TaskBinding):
    """A task to store under its name, with any default dataset, variants and probes."""

    name: StoredName
    description: str | None = Field(None, max_length=2000)


class StoredTask(TaskDefinition):
    """A task from the built-in catalogue, or one that your team has stored."""

    source: Literal["catalogue", "team"]

    def as_task(self) -> Task:
        """The task alone, without what is stored beside it."""
        return Task(**self.model_dump(include=set(Task.model_fields)))


class TaskPage(Page[StoredTask]):
    """One page of tasks, in order of name."""
