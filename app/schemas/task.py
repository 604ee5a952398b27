"""What is asked, how it is worded, and of whom."""

from typing import Annotated, Literal

from pydantic import Field

from app.schemas.base import Input, Key, Name, Text, Value

Spellings = Annotated[
    list[Annotated[Text, Field(max_length=200)]], Field(min_length=1, max_length=32)
]


class Task(Input):
    """The question that every variant asks."""

    name: Name
    type: Literal["classification"] = "classification"
    labels: list[Key] = Field(min_length=2, max_length=200)
    positive_label: Key | None = None
    """With two labels, the one that recall and precision are about. Optional for No and Yes."""
    descriptions: dict[Name, Text] = {}
    """What each label means. Shown beside the label where an instruction places `{labels}`."""
    spellings: dict[Name, Spellings] = {}
    """The exact strings that count for a label. Default: the label as typed, and those of its
    lower, capitalised, upper and leading-space forms that are one token."""
    threshold: float = Field(0.5, ge=0, le=1)
    """A binary answer is positive when its score is at least this."""
    prevalence: float | None = Field(None, gt=0, lt=1)
    """The real share of positives, where cases were sampled by label."""
    metric: Name | None = None
    """The report's primary metric. Default: `auroc` for two labels with scores,
    `balanced_accuracy` for two labels without, and otherwise `accuracy`."""

    @property
    def is_binary(self) -> bool:
        return len(self.labels) == 2


class VariantInput(Input):
    """One phrasing of the instruction."""

    id: Key | None = None
    """Default: `v1`, `v2`, ... by position."""
    instruction: Text = Field(max_length=100_000)
    """Follows the case's text, unless it places `{text}` itself. It may also place `{labels}`
    and a case's fields."""
    system: Text | None = Field(None, max_length=100_000)
    """Replaces the request's system prompt."""
    answers: dict[Name, Spellings] = {}
    """This variant's own wording of the labels, such as `{"Yes": ["True"], "No": ["False"]}`."""
    factors: dict[Name, Key] = Field({}, max_length=32)
    """How this phrasing differs from the others, such as `{"style": "shorthand"}`."""


class Variant(VariantInput):
    """A variant as stored, with its id."""

    id: Key


class Case(Input):
    """One patient's text, with its true label and groups."""

    id: Key | None = None
    """Default: the case's position, from 1."""
    text: str | None = None
    """Required unless `predictions` are supplied."""
    label: Value | None = None
    groups: dict[Name, Value | None] = Field({}, max_length=32)
    """Attributes to compare fairness across, such as `{"sex": "female"}`."""
    patient_id: Value | None = None
    """Cases that share a patient are not treated as independent."""
    fields: dict[Name, str] = Field({}, max_length=32)
    """More text, which an instruction places by name, such as `{question}`."""
