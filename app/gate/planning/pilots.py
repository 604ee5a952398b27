"""Plans from a finished run, whose figures are known only roughly."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from app.analysis.figures import ANY
from app.analysis.groups import Grouping, groups_of
from app.analysis.paths import estimate_paths
from app.analysis.sections import agreement
from app.analysis.sections.fairness import why_not_assessed
from app.explanation.causes import is_blocked
from app.gate.evidence import Evidence
from app.gate.planning.checks import CHANGE_RATE, FLIP_RATE, Check, checks_of
from app.gate.planning.cohort import Cohort, Counts, cohort_of
from app.gate.planning.estimates import (
    AurocInterval,
    Expectation,
    RateInterval,
    draws_for,
    to_angle,
)
from app.gate.planning.forecasts import make_plan
from app.grid.answer_kind import NO_LABEL
from app.grid.grid import Grid
from app.grid.sample import Sample, complete_cases, take_sample
from app.schemas.gate import Judgement, Verdict
from app.schemas.plan import CasePlan
from app.schemas.policy import Policy
from app.schemas.stored import Spec
from app.stats.arrays import Floats, divide, sum_of_squares
from app.stats.intervals import z_for
from app.stats.series import Series
from app.tasks.types import metrics_of

_LEAST_SCATTER = 0.05


@dataclass(frozen=True)
class PilotOutlook:
    """The pilot's model on more cases like the pilot's, with its true figures drawn at random."""

    policy: Policy
    spec: Spec
    grid: Grid

    @cached_property
    def cohort(self) -> Cohort:
        return cohort_of(self.grid, self.spec.options)

    @cached_property
    def checks(self) -> list[Check]:
        return checks_for_run(self.policy, self.spec, self.grid, self.cohort)

    @property
    def min_group_size(self) -> int:
        return self.spec.options.min_group_size

    def describe(self) -> list[str]:
        return [
            f"The cases, the {len(self.spec.variants):,} variants and the model are like those of "
            f"the run on {len(self.grid.case_ids):,} cases, and the cases are drawn as there.",
            "That run shows the true figures only roughly, and the chances allow for it.",
        ]

    def expect(self, check: Check) -> Expectation | str:
        metric = metrics_of(self.spec.task).get(check.metric)
        if not check.figure:
            return "The pilot's cases and variants give no such figure."
        if check.metric == CHANGE_RATE:
            return "A counterfactual is planned from assumptions, and not from a pilot."
        if reason := check.why_not_planned(metric.higher_is_better if metric else False):
            return reason
        if metric and metric.is_macro and not self.spec.task.is_binary:
            return "A macro average depends on its rarest label, which a pilot shows too roughly."
        if isinstance(parts := self._parts(check), str):
            return parts
        measure: Callable[[Sample], Series] = metric.series if metric else agreement.flip_rate
        series = [measure(sample) for sample, _ in parts]
        ids, named = list(self._sample.variant_ids), check.keys.get("variant", ANY)
        if named != ANY and named not in ids:
            return f"The pilot has no variant {named}."
        if reason := next(filter(None, (one.reason for one in series)), None):
            return f"The pilot could not measure it. {reason}"
        counts = [one for _, one in parts]
        expected = _expectation(series, counts, len(self.grid.case_ids))
        truth = expected.truth if named == ANY else expected.truth[..., [ids.index(named)]]
        return replace(expected, truth=truth, is_share=check.metric == FLIP_RATE)

    @cached_property
    def _sample(self) -> Sample:
        return take_sample(self.grid, complete_cases(self.grid))

    @cached_property
    def _groupings(self) -> dict[str, Grouping]:
        return groups_of(self.grid, self.spec.options)

    def _parts(self, check: Check) -> list[tuple[Sample, Counts]] | str:
        """The sample of each group that the check covers."""
        if not check.attribute:
            return [(self._sample, self.cohort.everyone)]
        counts, parts = self.cohort.groups.get(check.attribute, {}), []
        for name in check.groups_among(counts):
            grouping = self._groupings[check.attribute]
            members = grouping.members[self._sample.cases] == grouping.names.index(name)
            parts.append((self._sample.select(members), counts[name]))
            if reason := why_not_assessed(parts[-1][0], self.spec.options):
                return f"The pilot has too little of the group {name}. {reason}"
        return (
            parts if len(parts) > check.is_difference else "The pilot lacks groups that it needs."
        )


def checks_for_run(policy: Policy, spec: Spec, cases: Grid, cohort: Cohort) -> list[Check]:
    groups = {attribute: list(names) for attribute, names in cohort.groups.items()}
    possible = estimate_paths(
        spec.task,
        spec.variants,
        {attribute: [ANY] for attribute in groups},
        spec.probes.counterfactual,
        has_scores=spec.has_scores,
        has_labels=bool((cases.labels != NO_LABEL).any()),
        repeats=spec.options.repeats,
        pushback=spec.probes.pushback,
    )
    return list(checks_of(policy, possible, groups))


def plan_to_settle(policy: Policy, judgement: Judgement, evidence: Evidence) -> CasePlan | None:
    """A plan with the run as its pilot, if nothing but too few cases keeps it from a verdict."""
    is_open = any(rule.verdict is Verdict.INCONCLUSIVE for rule in judgement.rules)
    if judgement.verdict is Verdict.FAIL or not is_open or any(map(is_blocked, judgement.rules)):
        return None
    plan = make_plan(policy, PilotOutlook(policy, evidence.spec, evidence.grid()), None)
    return plan if plan.is_complete else None


def _expectation(groups: Sequence[Series], counts: Sequence[Counts], cases: int) -> Expectation:
    intervals = [_interval(*pair, cases) for pair in zip(groups, counts, strict=True)]
    value = np.stack([series.value for series in groups])
    size = np.stack([one.size(own, cases) for one, own in zip(intervals, value, strict=True)])
    covariance = np.sum([series.influence @ series.influence.T for series in groups], axis=0)
    variance, variants = covariance.trace(), value.shape[1]
    shared = float(divide(covariance.sum() - variance, variance * (variants - 1), 0))
    correlation = min(max(shared, 0), 1)
    allowed = (value * (1 - value) / size).sum()
    scatter = min(max(float(divide(variance, allowed, 1)), _LEAST_SCATTER), 1)
    # Anscombe's shift, or a perfect pilot would be taken for a perfect model.
    angle = to_angle((value * size + 3 / 8) / (size + 3 / 4))
    truth = _true_angles(angle, scatter / (4 * size.mean(axis=1, keepdims=True)), correlation)
    return Expectation(np.sin(np.clip(truth, 0, np.pi / 2)) ** 2, intervals, correlation, scatter)


def _interval(series: Series, counts: Counts, cases: int) -> RateInterval:
    """The interval that the series has, in a form that holds at other numbers of cases."""
    value = series.value
    if series.method == "newcombe":
        smooth = AurocInterval(counts.positives, counts.negatives)
        assumed = (value * (1 - value) / smooth.size(value, cases)).sum()
        inflation = float(divide(sum_of_squares(series.influence).sum(), assumed, 1))
        return replace(smooth, inflation=max(inflation, 1))
    low, high = series.bounds(z_for())
    bound = np.where(value > 0.5, low, high)
    size = divide(z_for() ** 2 * bound * (1 - bound), (value - bound) ** 2, 1)
    return RateInterval(max(float(size.mean()), 1) / cases)


def _true_angles(seen: Floats, error: Floats, correlation: float) -> Floats:
    """Draws of [group, variant] true values, given those seen and their variance by [group, 1].

    Chance spreads the figures of variants and of groups apart, so they are shrunk together.
    """
    rng, (groups, variants) = np.random.default_rng(1), seen.shape
    draws = draws_for(seen.size)

    def shrunk(apart: Floats, noise: Floats, axis: int) -> Floats:
        """Draws of the true deviations, of which these were seen."""
        scatter = np.square(apart).sum(axis, keepdims=True) / max(apart.shape[axis] - 1, 1)
        kept = np.maximum(1 - divide(noise.mean(axis, keepdims=True), scatter, 1), 0)
        unknown = np.sqrt(kept * noise) * rng.standard_normal((draws, *apart.shape))
        return np.asarray(kept * apart + unknown)

    means = seen.mean(axis=1, keepdims=True)
    of_means = error * (correlation + (1 - correlation) / variants)
    overall = np.average(means, weights=1 / of_means)
    overall += rng.standard_normal((draws, 1, 1)) / np.sqrt((1 / of_means).sum())
    by_group = shrunk(means - means.mean(), of_means, 0) if groups > 1 else 0
    return np.asarray(overall + by_group + shrunk(seen - means, error * (1 - correlation), 1))
