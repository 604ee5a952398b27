"""Plans with no predictions, from what is assumed of the model."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from app.analysis.figures import ANY, Path
from app.analysis.sections.agreement import NEEDS_TWO_VARIANTS
from app.errors import Faults, InvalidRequest, listed, quoted
from app.gate.limits import Limits
from app.gate.paths import dotted, shapes_of
from app.gate.planning.checks import CHANGE_RATE, FLIP_RATE, Check, checks_of
from app.gate.planning.cohort import PATIENT_CORRELATION, Cohort, Counts, assumed_cohort
from app.gate.planning.estimates import AurocInterval, BalancedInterval, Expectation, RateInterval
from app.gate.planning.forecasts import VARIANT_TOKENS, make_plan, tokens_of
from app.gate.stored_policy import check_storable
from app.schemas.options import AnalysisOptions
from app.schemas.plan import Assumptions, CasePlan
from app.schemas.policy import Policy
from app.schemas.selection import LABEL
from app.schemas.task import Task
from app.text import counted

# Each metric that needs no pilot: its usual value, and whether higher is better.
_METRICS: dict[str, tuple[float, bool | None]] = {
    **dict.fromkeys(("auroc", "accuracy", "balanced_accuracy", "recall"), (0.8, True)),
    **dict.fromkeys(("specificity", "precision", "f1"), (0.8, True)),
    **dict.fromkeys(("false_positive_rate", FLIP_RATE, CHANGE_RATE), (0.2, False)),
    "positive_rate": (0.5, None),
}
_OF_ANY_TASK = ("accuracy", FLIP_RATE, CHANGE_RATE)
_NOT_SHARES = ("auroc", "balanced_accuracy", "precision", "f1")
_CLEARANCE = 0.05
# Between two variants' errors. Precision and F1 also share the luck of how many cases are positive.
_CORRELATIONS, _RATE_CORRELATION = {"auroc": 0.67, "precision": 0.8, "f1": 0.75}, 0.5
_VARIANTS = 12
_UNNAMED = ("group 1", "group 2")
_TWO_LABELS = Task(name="any", labels=["No", "Yes"], positive_label="Yes")
_NEEDS_PILOT = "It cannot be planned from assumptions. Give a pilot."


@dataclass(frozen=True)
class AssumedOutlook:
    """A model whose true figures are given, or else are a little better than the policy asks."""

    checks: Sequence[Check]
    cohort: Cohort
    variants: int
    min_group_size: int
    given: Assumptions = field(default_factory=Assumptions)
    is_binary: bool = True
    about_cases: Sequence[str] = ()

    def expect(self, check: Check) -> Expectation | str:
        metric = check.metric
        is_known = metric in (_METRICS if self.is_binary else _OF_ANY_TASK)
        if not (check.figure and (is_known or check.rule.baseline)):
            return _NEEDS_PILOT
        _, is_higher_better = _METRICS.get(metric, (0, True))
        if reason := check.why_not_planned(is_higher_better):
            return reason
        if self.variants < 2 and "variants" in check.needs:
            return NEEDS_TWO_VARIANTS
        offsets, counts = np.zeros(1), [self.cohort.everyone]
        if check.attribute:
            groups = self.cohort.groups.get(check.attribute, {})
            counts = [groups[name] for name in check.groups_among(groups)]
            offsets = np.linspace(0.5, -0.5, len(counts)) * self.given.assumed_gap.get(metric, 0)
        intervals = [self._interval(metric, one) for one in counts]
        if len(counts) < 1 + bool(check.attribute and check.is_difference) or not all(intervals):
            return "The cases lack a label or a group that it needs."
        is_alone = metric == FLIP_RATE or check.keys.get("variant", ANY) != ANY
        better = -1 if is_higher_better is False else 1
        steps = np.linspace(0, better, 1 if is_alone else self.variants)
        truth = self.level(metric) + steps * self.given.assumed_spread.get(metric, 0)
        return Expectation(
            np.clip(truth + better * offsets[:, None], 0, 1)[None],
            list(filter(None, intervals)),
            _CORRELATIONS.get(metric, _RATE_CORRELATION),
            is_share=metric not in _NOT_SHARES,
        )

    def level(self, metric: str) -> float:
        if metric in self.given.assumed:
            return self.given.assumed[metric]
        level, _ = _METRICS[metric]
        own = (one for one in self.checks if one.metric == metric and one.path[0] != "pushback")
        rules = [one.rule for one in own if not one.is_difference]
        floor = max((rule.min for rule in rules if rule.min is not None), default=-1)
        ceiling = min((rule.max for rule in rules if rule.max is not None), default=2)
        clearance = min(_CLEARANCE, (min(ceiling, 1) - max(floor, 0)) / 2)
        return float(np.clip(min(max(level, floor + clearance), ceiling - clearance), 0, 1))

    def describe(self) -> list[str]:
        return [*self._about_model(), *self.about_cases]

    @cached_property
    def _planned(self) -> list[Check]:
        return [check for check in self.checks if not isinstance(self.expect(check), str)]

    def _about_model(self) -> Iterator[str]:
        given = self.given
        for metric in dict.fromkeys(check.metric for check in self._planned):
            parts = [f"The true {metric} is {self.level(metric):.3g}"]
            if metric != FLIP_RATE:
                spread = given.assumed_spread.get(metric)
                parts += [
                    f"under the worst of {counted(self.variants, 'variant')}, and {spread:g} "
                    "better under the best"
                    if spread
                    else f"under each of {counted(self.variants, 'variant')}"
                ]
            if any(check.attribute and check.metric == metric for check in self._planned):
                gap = given.assumed_gap.get(metric)
                parts += [f"with {f'a gap of {gap:g}' if gap else 'no gap'} between groups"]
            yield f"{' '.join(parts[:2])}{''.join(f', {one}' for one in parts[2:])}."
        if {"precision", "f1"} & {check.metric for check in self._planned}:
            yield f"The true recall is {self.level('recall'):.3g}."

    def _interval(self, metric: str, counts: Counts) -> RateInterval | None:
        positives, negatives = counts.positives, counts.negatives
        if metric in ("auroc", "balanced_accuracy"):
            kind = AurocInterval if metric == "auroc" else BalancedInterval
            return kind(positives, negatives) if positives and negatives else None
        level = max(self.level(metric), 0.01)
        # Not from `positives`: beside heavier negatives, each counts for less than a case.
        found = counts.labelled * counts.prevalence * self.level("recall")
        per_case = {
            "accuracy": counts.labelled,
            "recall": positives,
            "specificity": negatives,
            "false_positive_rate": negatives,
            "precision": found / level,
            # F1 varies as a plain rate does among this many cases.
            "f1": 2 * found / (level * (2 - level)),
        }.get(metric, counts.cases)
        return RateInterval(per_case) if per_case else None


def perfect_model() -> Assumptions:
    return Assumptions(assumed={name: float(bool(up)) for name, (_, up) in _METRICS.items()})


def plan_from_assumptions(policy: Policy, given: Assumptions, sizes: Sequence[int]) -> CasePlan:
    """Refuses a plan that no number of cases could meet."""
    check_storable(policy, "policy.")
    _check_names(given)
    possible = shapes_of(_TWO_LABELS, has_scores=True)
    given = _with_every_attribute(policy, given, possible)
    cohort = assumed_cohort(given)
    groups = {name: list(one) for name, one in cohort.groups.items()}
    variants = given.variants or policy.requires.variants or _VARIANTS
    if variants < (least := policy.requires.variants or 0):
        cause = f"The policy requires {least} variants, so no number of cases would pass."
        raise InvalidRequest(f"{cause} Plan for that many.", field="variants")
    outlook = AssumedOutlook(
        list(checks_of(policy, _for_attributes(possible, groups), groups)),
        cohort,
        variants,
        (policy.requires.grouping or AnalysisOptions()).min_group_size,
        given,
        about_cases=list(_about_cases(given)),
    )
    _check_is_possible(outlook)
    return make_plan(
        policy, outlook, tokens_of(given.case_tokens + VARIANT_TOKENS, variants), sizes
    )


def _with_every_attribute(
    policy: Policy, given: Assumptions, possible: Collection[Path]
) -> Assumptions:
    """Gives equal groups to each attribute that is named and not described."""
    groups = dict(given.groups)
    for attribute in policy.requires.attributes:
        groups.setdefault(attribute, dict.fromkeys(_UNNAMED, 1))
    for check in checks_of(policy, possible, {}):
        own = policy.rules[check.position].groups
        if check.attribute and (check.attribute != ANY or not groups):
            named = own if isinstance(own, list) else [check.keys.get("group", ANY)]
            names = [*(name for name in named if name != ANY), *_UNNAMED]
            groups.setdefault(check.attribute, dict.fromkeys(names[: max(len(named), 2)], 1))
    if unknown := [name for name in given.balance if name not in (LABEL, *groups)]:
        raise InvalidRequest(
            f"Neither the policy nor `groups` names {quoted(unknown[0])}. Choose from: "
            f"{listed([LABEL, *groups])}.",
            field="balance",
        )
    return given.model_copy(update={"groups": groups})


def _for_attributes(possible: Collection[Path], attributes: Collection[str]) -> set[Path]:
    of_groups = {path for path in possible if path[0] == "fairness"}
    named = {(path[0], attribute, *path[2:]) for path in of_groups for attribute in attributes}
    return set(possible) - of_groups | named


def _check_names(given: Assumptions) -> None:
    for name in ("assumed", "assumed_gap", "assumed_spread"):
        if unknown := getattr(given, name).keys() - _METRICS.keys():
            cause = f"{quoted(min(unknown))} cannot be assumed."
            raise InvalidRequest(f"{cause} Choose from: {listed(_METRICS)}.", field=name)
    if LABEL in given.groups:
        raise InvalidRequest("The labels' shares are given as `prevalence`.", field="groups")


def _check_is_possible(outlook: AssumedOutlook) -> None:
    faults, reasons = Faults(), []
    for check in outlook.checks:
        if isinstance(expected := outlook.expect(check), str):
            reasons.append(f"{dotted(check.path)}: {expected}")
        elif check.room(expected.truth) <= 1e-9:
            faults.found.append(_impossible(check, outlook))
    if len(reasons) == len(outlook.checks):
        raise InvalidRequest(f"No rule can be planned. {reasons[0]}", field="policy")
    faults.raise_any()


def _impossible(check: Check, outlook: AssumedOutlook) -> InvalidRequest:
    given, metric, limits = outlook.given, check.metric, Limits(check.rule.min, check.rule.max)
    asks = f"No number of cases can show that {dotted(check.path)} is {limits}"
    name = "assumed"
    if check.is_difference or (check.attribute and metric in given.assumed_gap):
        name = "assumed_gap" if check.attribute else "assumed_spread"
    if metric not in getattr(given, name):
        return InvalidRequest(
            f"{asks}, since an interval always has some width. Leave some room inside the limit.",
            field=f"policy.rules[{check.position}]",
        )
    return InvalidRequest(
        f"{asks}, if its true value is not inside that limit. Assume one that is, in place of "
        f"{getattr(given, name)[metric]:g}, or loosen the rule.",
        field=f"{name}.{metric}",
    )


def _about_cases(given: Assumptions) -> Iterator[str]:
    yield f"{100 * given.prevalence:.3g}% of the cases are positive, and all have a label."
    for attribute, sizes in given.groups.items():
        shares = (f"{name} {size / sum(sizes.values()):.0%}" for name, size in sizes.items())
        yield f"By {'any attribute' if attribute == ANY else attribute}: {listed(shares)}."
    if given.balance:
        yield f"The cases are drawn in equal cells of {listed(given.balance)}, from enough others."
    if given.cases_per_patient > 1:
        yield (
            f"A patient has {given.cases_per_patient:g} cases, whose results correlate at "
            f"{PATIENT_CORRELATION}."
        )
    yield f"A case has {given.case_tokens:,} tokens."
