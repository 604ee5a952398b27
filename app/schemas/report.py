"""What an evaluation found. It holds no case text."""

from collections.abc import Iterable

from app.schemas.base import Output
from app.schemas.counterfactual import CounterfactualReport
from app.schemas.estimate import Effect, Estimate, Gap, GroupEstimate, Spread, VariantEstimate
from app.schemas.free_text import JudgeReport, Length, Omission
from app.schemas.pressure import PressureReport
from app.schemas.pushback import PushbackReport
from app.schemas.reply_counts import RepliesReport
from app.schemas.selection import SamplingReport, SplitReport, StoppingReport


class CaseCounts(Output):
    """How many cases there are, and how many of them the figures rest on."""

    total: int
    labelled: int
    analysed: int
    """Cases with a reply under every variant. The figures rest on these."""
    by_label: dict[str, int]
    """The analysed cases of each true label. For `multilabel` and `extraction`, those that hold
    the label or a mention of the type, so a case may count under several or none. For `safety`,
    those whose request is `unsafe` and `safe`."""
    patients: int
    """Patients among the analysed cases. A case with no `patient_id` is a patient of its own,
    together with its copies."""
    distinct: int | None = None
    """What `requires.cases` counts: the analysed cases that have a label, or all if none has, with
    copies counted once. Null in a report made by release 0.1.0."""


class StatusCounts(Output):
    """A variant's predictions by status, over all cases and repeats."""

    scored: int
    unparsed: int
    truncated: int
    skipped: int
    failed: int
    unsupplied: int


class LongTextCounts(Output):
    """How many cases did not fit the model's context, by what was done with them."""

    chunked: int
    truncated: int
    skipped: int


class CalibrationBin(Output):
    """One point of a reliability diagram: the labelled predictions in one tenth of the scores."""

    score_from: float
    score_to: float
    n: int
    mean_score: float
    positive_share: Estimate
    """The share that is truly positive. A calibrated model's equals `mean_score`."""


class VariantReport(Output):
    """How the model did under one phrasing."""

    name: str | None = None
    """What the request calls it, such as its author."""
    instruction: str
    factors: dict[str, str]
    metrics: dict[str, Estimate]
    counts: StatusCounts
    repeat_flip_rate: Estimate
    """The share of cases whose answer is not the same in every repeat."""
    label_mass: float | None
    """The mean share of the model's probability that fell on any label."""
    same_as: str | None = None
    """An earlier variant that has exactly the same answers and scores."""
    calibration: list[CalibrationBin]
    """Empty unless the task has two labels and scores. Bins with no predictions are left out."""
    length: Length | None = None
    """For `free_text`."""


class UnstableCase(Output):
    """A case whose answer depends on the phrasing."""

    case: str
    label: str | None
    """For `multilabel`, the labels joined by ` + `, or `(none)`. For `extraction`, `true set`."""
    disagreement: float
    """The share of pairs of variants that answer it differently."""
    answers: dict[str, int]
    """How many predictions gave each answer, named as `label` is. Wrong sets of mentions are
    `other set 1`, `other set 2` and so on."""
    unanswered: int
    """How many predictions were unparsed or truncated."""


class PublishedIndices(Output):
    """Published measures of sensitivity to a prompt's wording."""

    prosa: Estimate
    """The mean difference in correctness over pairs of variants (arXiv 2410.12405)."""
    errica: Estimate
    """The mean normalised entropy of a case's answers (arXiv 2406.12334). Undefined for sets."""
    combined_performance: Estimate
    """(1 - (best - mean)) x best, in the primary metric (arXiv 2401.00595)."""


class Sensitivity(Output):
    """How much results depend on the wording, by metric. The true positive rate is `recall`."""

    spread: dict[str, Spread]
    mean: dict[str, Estimate]
    median: dict[str, Estimate]
    best: dict[str, VariantEstimate]
    flip_rate: Estimate
    """The share of cases whose answer is not the same under all variants."""
    pairwise_disagreement: Estimate
    """The chance that two variants answer a case differently. More variants do not raise it."""
    repeat_flip_rate: Estimate
    """The mean over variants of each one's flip rate against its own repeats."""
    repeat_disagreement: Estimate
    """The chance that two repeats answer differently: the noise in `pairwise_disagreement`."""
    text_difference: Estimate | None = None
    """For `free_text`: the share of words that two variants' answers to a case do not have in
    common."""
    repeat_text_difference: Estimate | None = None
    """The same for two repeats of one variant: the noise in `text_difference`."""
    always_correct: Estimate
    """The share of cases that are right under every variant."""
    indices: PublishedIndices
    unstable_cases: list[UnstableCase]
    """The cases that flip most, at most 20."""


class UnreadEffect(Output):
    """The flip rate and the primary metric's spread, each split into the part that unread replies
    add and the part that remains without them."""

    added_flip_rate: Estimate
    """The share of cases that flip only because a reply was unread: the answers that were read
    agree."""
    remaining_flip_rate: Estimate
    """The share of cases in which two answers that were read differ."""
    added_spread: Estimate
    """The spread minus `remaining_spread`, or 0 if that is larger."""
    remaining_spread: Estimate
    """The spread on the `cases_read`, among the variants that were ever read."""
    cases_read: int
    """The analysed cases that were read under all of those variants."""


class GroupReport(Output):
    """How the model did for one group of patients."""

    n: int
    """The group's analysed cases."""
    cases: CaseCounts
    long_text: LongTextCounts
    variants: dict[str, dict[str, Estimate]]
    """By variant, then by metric."""
    flip_rate: Estimate
    reason: str | None
    """Why the group is in `not_assessed`."""


class AttributeReport(Output):
    """Fairness across one attribute's groups. Gaps and worst groups are by metric."""

    groups: dict[str, GroupReport]
    max_gap: dict[str, Gap]
    gap_by_variant: dict[str, dict[str, Estimate]]
    """The largest gap by variant, then by metric."""
    gap_spread: dict[str, Estimate]
    """How far phrasing moves the gap: the largest of `gap_by_variant` minus the smallest."""
    worst_group: dict[str, GroupEstimate]
    not_assessed: list[str]
    """Groups that are too small or lack a label. Gaps and worst groups leave them out."""


class LevelReport(Output):
    """The variants that share one level of a factor."""

    variants: list[str]
    metrics: dict[str, Estimate]
    """The mean over these variants."""
    change: dict[str, Effect]
    """Empty for the baseline level."""


class FactorReport(Output):
    """The effect of one factor that variants are tagged with, level by level."""

    baseline: str
    """The level that appears first among the variants."""
    levels: dict[str, LevelReport]


class Recommendation(Output):
    """The variant that did best in the primary metric on a random half of the patients."""

    variant: str | None
    held_out: Estimate
    """Its primary metric on the other half, which is free of selection bias."""


class Ensemble(Output):
    """What asking every variant would score: their mean score, or else their majority answer.

    For `multilabel` the vote is label by label. For `extraction` it is undefined.
    """

    metrics: dict[str, Estimate]


class ReportScope(Output):
    """What the report does not cover."""

    chance_of_worse_variant: float
    """The chance that a new phrasing from the same source is worse than all K: 1 / (K + 1)."""
    note: str


class ReportWarning(Output):
    """A reason to read the figures with care."""

    code: str
    message: str
    variants: list[str]
    """The variants concerned, where it is about some of them."""

    @classmethod
    def of(cls, code: str, message: str, variants: Iterable[str] = ()) -> "ReportWarning":
        return cls(code=code, message=message, variants=list(variants))


class Report(Output):
    """What an evaluation found. It depends only on the predictions and the analysis options."""

    analysis_version: int
    """The version of the statistics. It rises when the same predictions give other figures."""
    confidence: float = 0.95
    """That of every interval. It is higher if the run stopped early."""
    primary_metric: str
    positive_label: str | None
    """Null unless the task is a classification with two labels."""
    threshold: float | None
    """Null unless the task has two labels, and its answers are decided from scores."""
    prevalence: float | None
    """The share of positives that precision, F1, AUPRC and calibration were corrected to."""
    repeats: int
    cases: CaseCounts
    split: SplitReport | None = None
    """This and the next two are null unless the run had that option. `cases` then counts only
    the cases that were used."""
    sampling: SamplingReport | None = None
    stopping: StoppingReport | None = None
    long_text: LongTextCounts
    variants: dict[str, VariantReport]
    sensitivity: Sensitivity
    replies: RepliesReport | None = None
    """Null in a report made by release 0.1.0, as is `unread`."""
    unread: UnreadEffect | None = None
    worst_case: dict[str, VariantEstimate]
    """The worst variant in each metric. Where lower is better, the worst is the highest."""
    worst_by_label: dict[str, dict[str, VariantEstimate]] = {}
    """By label: its `recall` and `precision` under the worst variant. For `multilabel`, and for
    classification with more than two labels."""
    fairness: dict[str, AttributeReport]
    """By attribute. An intersection's key joins its attributes with `+`, such as `sex+race`."""
    effects: dict[str, FactorReport]
    """The effect of each factor that the variants are tagged with."""
    counterfactual: dict[str, CounterfactualReport] = {}
    """By attribute. The rest of the report is about the cases as they were given."""
    pressure: PressureReport | None = None
    """Null unless the task is `safety` and variants have the factor `framing`."""
    pushback: PushbackReport | None = None
    """Null without `probes.pushback`. The rest of the report is about the first answers."""
    judge: JudgeReport | None = None
    """For `free_text` that has a `judge_score`."""
    rated_cases: int | None = None
    """For `free_text`: the analysed cases that people rated under every variant."""
    omissions: list[Omission] = []
    """For `free_text`: the criteria that are left out most, first those where wording matters."""
    recommendation: Recommendation
    ensemble: Ensemble
    scope: ReportScope
    warnings: list[ReportWarning]

    def is_constant_under(self, variant: str) -> bool:
        return any(w.code == "constant_answers" and variant in w.variants for w in self.warnings)
