"""The body of `POST /v1/evaluations`."""

from typing import Annotated

from pydantic import BeforeValidator, Field, StringConstraints

from app.schemas.base import Input, Key, Name, Text
from app.schemas.options import Options
from app.schemas.policy import PolicyOrName
from app.schemas.prediction import SuppliedPrediction
from app.schemas.task import Case, Task, VariantInput


def _instruction_as_variant(value: object) -> object:
    return {"instruction": value} if isinstance(value, str) else value


_VariantOrInstruction = Annotated[
    VariantInput,
    BeforeValidator(_instruction_as_variant, json_schema_input_type=str | VariantInput),
]
_MetadataKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_./-]{1,64}$")]


class EvaluationRequest(Input):
    """Every case under every variant, for one model and one task."""

    model: Name
    """An id from `GET /v1/models`. With `predictions`, any name."""
    task: Task
    variants: list[_VariantOrInstruction] = Field(min_length=1, fail_fast=True)
    cases: list[Case] = Field(min_length=1, fail_fast=True)
    system: Text | None = Field(None, max_length=100_000)
    """The system prompt used in production."""
    predictions: Annotated[list[SuppliedPrediction], Field(min_length=1, fail_fast=True)] | None = (
        None
    )
    """Outputs made elsewhere. No model is called."""
    options: Options = Options()
    policy: PolicyOrName | None = None
    """A policy, or a stored one as `name` or `name@version`. It is fixed before the run."""
    monitor: Name | None = None
    """Only runs that name a monitor set the Prometheus result gauges."""
    metadata: dict[_MetadataKey, Key] = Field({}, max_length=32)
    """The caller's own strings, such as a build id. Lists filter on them."""
