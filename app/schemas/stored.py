"""Documents kept with a run. Every later release must read them, so new fields need defaults."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel

from app.hashing import digest
from app.schemas.conversation import Role
from app.schemas.details import DetailCategory
from app.schemas.exchange import Generation, LabelLogprobs, PromptSetup
from app.schemas.fuzz_options import Edits, FuzzOptions
from app.schemas.gate import PolicyUsed
from app.schemas.model import BackendInfo, ScoringMethod
from app.schemas.options import Options
from app.schemas.probes import Probes
from app.schemas.report import ReportWarning
from app.schemas.selection import SamplingReport, SplitReport
from app.schemas.task import Case, Task, Variant


class StoredCase(Case):
    """A case as it is stored, with its id and the hashes of its text."""

    id: str
    text_hash: str | None
    copy_hash: str | None = None
    roles: list[Role] | None = None
    """The role of each of its `messages`, which is known even where they are not loaded."""


class RunSpec(BaseModel):
    """A validated request of either kind, without its cases."""

    model: str
    task: Task
    system: str | None
    n_cases: int
    cases_hash: str
    dataset: str | None = None
    dataset_names: list[str] = []
    product_version: str
    policy: PolicyUsed | None = None
    warnings: list[ReportWarning] = []

    def with_warnings(self, more: Iterable[ReportWarning]) -> Self:
        """A copy that has the warnings too, unless it has one with the same code."""
        known = {warning.code for warning in self.warnings}
        added = [warning for warning in more if warning.code not in known]
        return self.model_copy(update={"warnings": [*self.warnings, *added]})


class SelectionSummary(BaseModel):
    """How a run's cases were selected from its dataset. `selected_cases` lists them."""

    looks: list[int]
    """How many cases have been asked at each look at the verdict. The last look has them all."""
    split: SplitReport | None
    sampling: SamplingReport | None
    last_look: int | None = None
    """Set once a run is rated: the cases that it had then, which it keeps to."""


class Spec(RunSpec):
    """A validated evaluation request, with its task, variants and options resolved."""

    variants: list[Variant]
    options: Options
    is_supplied: bool
    has_scores: bool
    probes: Probes = Probes()
    orders: int = 1
    """How many of the repeats differ in the order of the options."""
    fills_system_slots: bool = False
    """Whether slots in system prompts are filled. They are not in runs that 0.1.0 stored."""
    roles: list[Role] = []
    """The roles that occur in the cases' `messages`, which the model has to take."""
    unset_options: list[str] = []
    """The options that the request left out, and whose defaults depend on the model."""
    selection: SelectionSummary | None = None
    """None if the run asks for every case, in the dataset's order."""
    judge: str | None = None

    @property
    def looks(self) -> list[int]:
        return self.selection.looks if self.selection else [self.n_cases]

    @property
    def open_looks(self) -> list[int]:
        """Those at which the run may yet end."""
        last = self.selection and self.selection.last_look
        return [last] if last else self.looks

    @property
    def n_selected(self) -> int:
        """How many of the dataset's `n_cases` the run asks for, unless it stops early."""
        return self.looks[-1]

    @property
    def cells_per_case(self) -> int:
        return len(self.variants) * self.options.repeats * len(self.probes.forms)

    def with_options(self, **options: object) -> Self:
        return self.model_copy(update={"options": self.options.model_copy(update=options)})


class Plan(BaseModel):
    """What was fixed with the backend when an evaluation first started. Retries keep to it."""

    backend: BackendInfo
    scoring_method: ScoringMethod
    chunk_tokens: int
    example_tokens: int | None = None
    signature: list[LabelLogprobs | Generation] = []
    """The model's answers to fixed test questions, which show whether it has changed."""
    model_state: str | None = None
    """The id under which replies are cached. None if they are not cached."""
    has_earlier_answers: bool = False
    setup: PromptSetup | None = None
    """None for a chat server, and in runs that 0.1.0 started."""

    @property
    def template_hash(self) -> str | None:
        if self.setup is None:
            return None
        return digest({key: vars(one) for key, one in self.setup.templates.items()})


class JudgePlan(BaseModel):
    """How an evaluation's judge is asked, as the spec and plan of a Yes or No task."""

    spec: Spec
    plan: Plan


class FuzzSpec(RunSpec):
    """A validated fuzz request."""

    attacker: str | None
    judge: str | None
    options: FuzzOptions
    variant: Variant | None = None
    """The caller's wording of the question, if it gave one."""
    library: dict[str, DetailCategory] = {}
    """The details to search. Shipped ones are stored too, so that no upgrade changes a run."""
    has_own_library: bool = False

    @property
    def variants(self) -> list[Variant]:
        return [self.variant] if self.variant else []

    @property
    def edits(self) -> Edits:
        return self.options.edits or "rewrite"

    @property
    def library_hash(self) -> str | None:
        dumped = {name: one.model_dump(exclude_defaults=True) for name, one in self.library.items()}
        return digest(dumped) if dumped else None

    @property
    def models(self) -> dict[str, str]:
        """The id of the model in each role."""
        roles = {"target": self.model, "attacker": self.attacker, "judge": self.judge}
        return {role: model for role, model in roles.items() if model}

    @property
    def n_attacks(self) -> int:
        return self.n_cases * self.options.replicates


class FuzzPlan(BaseModel):
    """The backend that each role had when a fuzz run first started. Retries keep to them."""

    backends: dict[str, BackendInfo]
    setups: dict[str, PromptSetup] = {}
