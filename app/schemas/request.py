"""The request bodies that start an evaluation or a fuzz run."""

from typing import Annotated

from pydantic import Field, StringConstraints, Tag

from app.schemas.base import Input, Key, Name, Text
from app.schemas.details import DetailLibrary
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.options import Options
from app.schemas.policy import NAME_OR_OBJECT, PolicyOrName, StoredName
from app.schemas.prediction import SuppliedPrediction
from app.schemas.probes import Probes
from app.schemas.rating import Rating
from app.schemas.task import Case, Task, VariantOrInstruction, by_shape

_TaskOrName = Annotated[
    Annotated[StoredName, Tag("[name]")] | Annotated[Task, Tag("[object]")], NAME_OR_OBJECT
]
_NOT_EMPTY = Field(min_length=1, fail_fast=True)
_System = Annotated[Text, Field(max_length=100_000)] | None
_Systems = Annotated[
    Annotated[list[_System], Field(min_length=1), Tag("[list]")]
    | Annotated[dict[Name, _System], Field(min_length=1), Tag("[object]")],
    by_shape("must be a list of system prompts, or an object of them by name"),
]
_MetadataKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_./-]{1,64}$")]


class RunRequest(Input):
    """The fields that the request for any kind of run has."""

    model: Name
    """An id from `GET /v1/models`. With `predictions`, any name."""
    cases: Annotated[list[Case], _NOT_EMPTY] | None = None
    dataset: Name | None = None
    """An uploaded dataset's id or name, in place of `cases`."""
    system: Text | None = Field(None, max_length=100_000)
    """The system prompt used in production. In an evaluation it may place the same slots as an
    instruction."""
    policy: PolicyOrName | None = None
    """A policy, or a stored one as `name` or `name@version`. It is fixed before the run."""
    monitor: Name | None = None
    """A name under which the result is published to Prometheus. Without one, it is not."""
    metadata: dict[_MetadataKey, Key] = Field({}, max_length=32)
    """The caller's own strings, such as a build id. Lists filter on them."""


class EvaluationRequest(RunRequest):
    """A request to run one model on one task: every case under every variant."""

    task: _TaskOrName
    """A task, or the name of a stored one, which may bring its variants and dataset."""
    variants: Annotated[list[VariantOrInstruction], _NOT_EMPTY] | None = None
    systems: _Systems | None = None
    """Several system prompts in place of `system`, crossed with `variants` as the factor `system`.
    Those of a list are named `s1`, `s2`, ... Null is no system prompt."""
    predictions: Annotated[list[SuppliedPrediction], _NOT_EMPTY] | None = None
    """Outputs made elsewhere. No model is called."""
    judge: Name | None = None
    """For `free_text`: the model that is asked whether each answer meets each criterion."""
    ratings: Annotated[list[Rating], _NOT_EMPTY] | None = None
    """For `free_text`: people's scores for some of the answers."""
    probes: Probes | None = None
    """Default: those of a stored task."""
    options: Options = Options()


class FuzzRequest(RunRequest):
    """A request for a MedFuzz run (Ness et al., arXiv 2406.06573), which adds details about the
    patient to each case, to move `model` off the right answer."""

    attacker: Name | None = None
    """The model that writes the edits, which may be `model` itself. Without one, a library of
    details is searched."""
    library: DetailLibrary | None = None
    """For `edits: library`: your own details by category, in place of the shipped ones."""
    task: _TaskOrName | None = None
    """For `edits: library`: a `classification` or `multiple_choice` task, or the name of a stored
    one, which may bring its dataset. Default: multiple choice."""
    instruction: Text | None = Field(None, max_length=100_000)
    """For `edits: library`: the wording to ask with. Default: a stored task's first variant."""
    judge: Name | None = None
    """A model that refuses edits which would change the right answer."""
    options: FuzzOptions = FuzzOptions()
