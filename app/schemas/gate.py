"""Gates: the verdict of a policy on a run's report."""

from datetime import datetime
from enum import StrEnum
from typing import Literal, Self

from app.schemas.base import Output, Page
from app.schemas.estimate import Estimate
from app.schemas.plan import CasePlan
from app.schemas.policy import Policy, join_reference
from app.schemas.report import ReportWarning


class Verdict(StrEnum):
    """Whether a policy is met. `inconclusive` means too little evidence, and is not a pass."""

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"


class EstimateDetails(Output):
    """Where a judged estimate arose, and what chance would give. What does not apply is null."""

    variant: str | None = None
    group: str | None = None
    between: list[str] | None = None
    """For a gap: the group with the higher value, then the one with the lower."""
    framing: str | None = None
    challenge: str | None = None
    by_chance: float | None = None
    p_value: float | None = None
    baseline: float | None = None
    """For a baseline rule: the baseline's figure. `candidate` is this run's."""
    candidate: float | None = None

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        return cls(**estimate.model_dump(include=set(cls.model_fields)))


class RuleResult(Output):
    """A rule's verdict on one estimate. A rule with `*` has one for each match."""

    rule: int
    """The rule's position in the policy, from 0."""
    metric: str
    path: list[str]
    min: float | None
    """For a baseline rule, the limit on the change."""
    max: float | None
    baseline: str | None
    margin: float | None
    groups: list[str] | None
    on: Literal["interval", "value"]
    verdict: Verdict
    reason: str
    estimate: Estimate
    """For a baseline rule, this run's figure minus the baseline's."""
    details: EstimateDetails = EstimateDetails()
    """All null in a gate made by release 0.1.0."""
    more_cases: int | None = None
    """About how many more cases like these would give an even chance of settling the rule."""
    too_close: bool = False
    """The estimate is so near the limit that no likely number of cases would settle it."""


class RequirementResult(Output):
    """Whether the run has one piece of the evidence that a pass requires."""

    name: Literal[
        "variants",
        "cases",
        "attributes",
        "dataset",
        "grouping",
        "framings",
        "counterfactuals",
        "challenges",
        "pushback_turns",
        "attacker",
        "unseen_cases",
        "ratings",
        "max_missing",
        "valid_edits",
    ]
    met: bool
    reason: str


class PolicyUsed(Output):
    """A policy, as it stood when it was chosen."""

    policy: Policy
    policy_version: int | None
    """Null for a policy that was given inline."""
    policy_hash: str
    """SHA-256 of the policy, the task's threshold and metric, the analysis options and probes."""

    @property
    def stored_policy(self) -> str | None:
        name, version = self.policy.name, self.policy_version
        return join_reference(name, version) if name and version else None


class VariantRemedy(Output):
    """Using this variant and no other."""

    variant: str


class EnsembleRemedy(Output):
    """Asking every variant, and taking their mean score or else their majority answer."""

    ensemble: Literal[True]


Remedy = VariantRemedy | EnsembleRemedy


class UntestedVariants(Output):
    """What the variants that were drawn at random say about the generator's others."""

    drawn: int
    """How many of the run's variants were drawn at random. They all met every floor."""
    kinds: list[str]
    """Their kinds of change. Nothing is known of other kinds."""
    max_share: float
    """With 95% confidence, at most this share of such variants would miss a floor."""


class Judgement(Output):
    """A verdict with its reasons, before it is stored as a gate."""

    verdict: Verdict
    reason: str
    on_value: bool
    """Some rule was judged on its point value, and so could be passed by luck."""
    on_judge: bool = False
    """Whether it rests on a judge model's opinion, which people's ratings have not confirmed."""
    rules: list[RuleResult]
    requirements: list[RequirementResult]
    warnings: list[ReportWarning]
    earlier_tries: int = 0
    """The team's other runs of this model and task that used some of these cases, with a wording
    that this run lacks or another way of selecting them. The intervals do not allow for it."""
    remedies: list[Remedy] = []
    """Unless the verdict is a pass: what would pass every rule that applies to it, even allowing
    for having been chosen from all the variants."""
    untested_variants: UntestedVariants | None = None
    """Null unless the variants are a whole draw from the generator, and met every floor."""
    plan: CasePlan | None = None
    """Where only more cases are lacking: the chance of a pass by their number."""


class Gate(PolicyUsed, Judgement):
    """The stored verdict of one policy on one run, with the result of each rule."""

    id: str
    attempt: int
    """The attempt whose report was judged. A retry of failed cells makes a new report."""
    post_hoc: bool
    """The policy was chosen after the run, so its results may have been seen first."""
    created_at: datetime


class GatePage(Page[Gate]):
    """One page of a run's gates, oldest first."""
