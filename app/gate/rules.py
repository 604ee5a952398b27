"""Judges one rule."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.analysis.groups import UNKNOWN, group_key
from app.analysis.metrics import metrics_of
from app.analysis.paths import Path, higher_is_better_at
from app.errors import listed
from app.gate.evidence import Evidence
from app.gate.limits import MOST_GROWTH, Limits, more_cases
from app.gate.paths import dotted, matches
from app.schemas.comparison import Change, Difference
from app.schemas.estimate import Estimate
from app.schemas.gate import RuleResult, Verdict
from app.schemas.policy import Rule
from app.schemas.report import Report


@dataclass(frozen=True)
class _Found:
    path: Path
    estimate: Estimate
    obstacle: str | None = None
    """Why it may fail, but not pass."""


def judge_rule(position: int, rule: Rule, evidence: Evidence) -> list[RuleResult]:
    return [_result(position, rule, found, evidence) for found in _find(rule, evidence)]


def _find(rule: Rule, evidence: Evidence) -> list[_Found]:
    source: Report | Change = evidence.report
    obstacle, groups = None, tuple(rule.groups) if rule.groups else None
    if rule.baseline:
        baseline = evidence.against(rule.baseline, groups)
        if baseline.change is None:
            return [_nothing(rule, str(baseline.obstacle))]
        source, obstacle = baseline.change, baseline.obstacle
    attribute = evidence.report.fairness.get(rule.path[1]) if groups else None
    if groups and attribute:
        if isinstance(source, Report):
            narrowed = {rule.path[1]: evidence.fairness_among(rule.path[1], groups)}
            source = source.model_copy(update={"fairness": narrowed})
        known = set(map(group_key, attribute.groups))
        if absent := [name for name in groups if group_key(name) not in known]:
            obstacle = obstacle or f"No case is in the group {listed(absent)}."
    found = [
        _Found(
            path,
            estimate,
            obstacle or _left_out(source, path, rule) or _lacks_label(path, evidence),
        )
        for path, estimate in _applicable(source, rule, evidence)
    ]
    return found or [_nothing(rule, obstacle or "Nothing in the report has this path.")]


def _nothing(rule: Rule, reason: str) -> _Found:
    return _Found(rule.path, Estimate(value=None, low=None, high=None, method=None, reason=reason))


def _applicable(
    source: Report | Change, rule: Rule, evidence: Evidence
) -> Iterator[tuple[Path, Estimate]]:
    """A `*` over metrics passes over those that need scores, where the task has none."""
    spec = evidence.spec
    metrics = {} if spec.has_scores else metrics_of(spec.task)
    impossible = {name for name, metric in metrics.items() if metric.needs_scores}
    return (one for one in matches(source, rule.path) if one[0][-1] not in impossible)


def _lacks_label(path: Path, evidence: Evidence) -> str | None:
    """A mean over labels says nothing of a label that no case has."""
    metric = metrics_of(evidence.spec.task).get(path[-1])
    absent = [label for label, count in evidence.report.cases.by_label.items() if not count]
    if metric and metric.is_macro and absent:
        return f"No case has the label {listed(absent)}. Add cases, or take it out of the task."
    return None


def _left_out(source: Report | Change, path: Path, rule: Rule) -> str | None:
    """A group that was not assessed could be the one that is served worst."""
    if path[0] != "fairness":
        return None
    if not rule.groups and len(source.fairness[path[1]].groups.keys() - {UNKNOWN}) < 2:
        return f"The cases hold fewer than two known groups of {path[1]}."
    names: Sequence[str] = source.fairness[path[1]].not_assessed
    if path[2] == "groups":
        names = [name for name in names if name == path[3]]
    if not names:
        return None
    return (
        f"Not assessed, for too few cases or labels: {listed(names)}. "
        "Add cases of them, merge them with group_map, or name the rule's groups."
    )


def _result(position: int, rule: Rule, found: _Found, evidence: Evidence) -> RuleResult:
    estimate, limits = found.estimate, _limits(rule, found, evidence)
    result = RuleResult(
        rule=position,
        metric=dotted(found.path),
        path=list(found.path),
        min=limits.min,
        max=limits.max,
        **rule.model_dump(include={"baseline", "margin", "groups", "on"}),
        verdict=Verdict.INCONCLUSIVE,
        reason=f"{dotted(found.path)} is undefined. {estimate.reason}",
        estimate=Estimate(**estimate.model_dump(include=set(Estimate.model_fields))),
    )
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return result

    on_value = rule.on == "value"
    ends = (estimate.value, estimate.value) if on_value else (estimate.low, estimate.high)
    verdict = limits.verdict(*ends)
    result.reason = f"{_statement(found)}, and must be {limits}. {_FINDINGS[rule.on, verdict]}"
    if found.obstacle and verdict is not Verdict.FAIL:
        result.reason += f" It cannot pass on this evidence. {found.obstacle}"
    elif verdict is not Verdict.INCONCLUSIVE:
        result.verdict = verdict
    elif outlook := more_cases(estimate, limits, evidence.report.cases.analysed):
        result.more_cases, likely = outlook
        # A gap or a spread can be past its limit by chance alone, and shrink with more cases.
        holds = limits.verdict(estimate.value, estimate.value) is likely
        premise = "the estimate holds" if holds else "the part that chance could explain is chance"
        result.reason += (
            f" If {premise}, about {result.more_cases:,} more cases like these would "
            f"settle it as a {likely}."
        )
    else:
        result.too_close = True
        result.reason += f" It is too close to tell, even with {MOST_GROWTH} times the cases."
    return result


_FINDINGS = {
    ("interval", Verdict.PASS): "The whole interval meets that.",
    ("interval", Verdict.FAIL): "The whole interval misses that.",
    ("interval", Verdict.INCONCLUSIVE): "The interval lies on both sides.",
    ("value", Verdict.PASS): "The point value meets that; its uncertainty was not judged.",
    ("value", Verdict.FAIL): "The point value misses that; its uncertainty was not judged.",
}


def _limits(rule: Rule, found: _Found, evidence: Evidence) -> Limits:
    if rule.margin is None or not isinstance(found.estimate, Difference):
        return Limits(rule.min, rule.max)
    spec = evidence.spec
    if higher_is_better_at(spec.task, found.path, has_scores=spec.has_scores):
        return Limits(min=0 - rule.margin)
    return Limits(max=rule.margin)


def _statement(found: _Found) -> str:
    estimate = found.estimate
    interval = f"{estimate.value:.3f} (95% interval {estimate.low:.3f} to {estimate.high:.3f})"
    if isinstance(estimate, Difference):
        return (
            f"{dotted(found.path)} went from {estimate.baseline:.3f} in the baseline to "
            f"{estimate.candidate:.3f}. The change is {interval}"
        )
    place = ""
    if group := getattr(estimate, "group", None):
        place += f" for {group}"
    if between := getattr(estimate, "between", None):
        place += f" between {' and '.join(between)}"
    if variant := getattr(estimate, "variant", None):
        place += f" under {variant}"
    return f"{dotted(found.path)} is {interval}{place}"
