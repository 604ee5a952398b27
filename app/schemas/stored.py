"""Documents kept with a run. Every later release must read them, so new fields need defaults."""

from pydantic import BaseModel

from app.schemas.gate import PolicyUsed
from app.schemas.model import BackendInfo, ScoringMethod
from app.schemas.options import Options
from app.schemas.report import ReportWarning
from app.schemas.task import Case, Task, Variant


class StoredCase(Case):
    id: str
    text_hash: str | None


class Spec(BaseModel):
    """A checked request, without its cases."""

    model: str
    task: Task
    variants: list[Variant]
    system: str | None
    options: Options
    is_supplied: bool
    has_scores: bool
    n_cases: int
    cases_hash: str
    dataset: str | None = None
    dataset_names: list[str] = []
    product_version: str
    policy: PolicyUsed | None = None
    warnings: list[ReportWarning] = []

    @property
    def cells_per_case(self) -> int:
        return len(self.variants) * self.options.repeats


class Plan(BaseModel):
    """What was settled with the backend when the run first started. Retries keep to it."""

    backend: BackendInfo
    scoring_method: ScoringMethod
    chunk_tokens: int
    example_tokens: int | None = None
