"""The one place where a verdict is made."""

from collections.abc import Iterator, Sequence

from app.analysis.metrics import metrics_of
from app.gate.evidence import Evidence
from app.gate.paths import ANY, fits
from app.gate.requirements import check_missing, check_requires
from app.gate.rules import judge_rule
from app.schemas.gate import Judgement, RequirementResult, RuleResult, Verdict
from app.schemas.policy import Policy, Rule
from app.schemas.report import ReportWarning
from app.schemas.task import Task

# Where a metric's own level stands, as against how far it differs between variants or groups.
_LEVELS = [
    ("worst_case", ANY),
    ("variants", ANY, "metrics", ANY),
    *(("sensitivity", part, ANY) for part in ("mean", "median", "best")),
    ("fairness", ANY, "worst_group", ANY),
    ("fairness", ANY, "groups", ANY, "variants", ANY, ANY),
]
# A model that always says Yes has perfect recall, and one that always says No no false positives.
_CATCHES_ALWAYS_NO = {"recall"}
_CATCHES_ALWAYS_YES = {"specificity", "false_positive_rate", "precision"}


def judge(policy: Policy, evidence: Evidence) -> Judgement:
    report = evidence.report
    rules = [
        result
        for position, rule in enumerate(policy.rules)
        for result in judge_rule(position, rule, evidence)
    ]
    cases = sum(report.cases.by_label.values()) or report.cases.analysed
    groups = {name: list(attribute.groups) for name, attribute in report.fairness.items()}
    requirements = [
        *check_requires(policy.requires, evidence.spec, cases, groups),
        check_missing(policy.max_missing, report),
    ]
    verdict, reason = _overall(rules, requirements)
    return Judgement(
        verdict=verdict,
        reason=reason,
        on_value=any(rule.on == "value" for rule in policy.rules),
        rules=rules,
        requirements=requirements,
        warnings=list(policy_warnings(policy, evidence.spec.task)),
    )


def policy_warnings(policy: Policy, task: Task) -> Iterator[ReportWarning]:
    floors = {name for rule in policy.rules for name in _floors(rule, task)}
    both_ways = floors & _CATCHES_ALWAYS_NO and floors & _CATCHES_ALWAYS_YES
    if not (both_ways or floors - _CATCHES_ALWAYS_NO - _CATCHES_ALWAYS_YES):
        yield ReportWarning(
            code="no_performance_floor",
            variants=[],
            message="The policy has no floor on performance, so a model that gives every patient "
            "the same answer could pass it. Add a rule such as a min on worst_case.auroc or "
            "worst_case.balanced_accuracy.",
        )
    if any(rule.on == "value" for rule in policy.rules):
        yield ReportWarning(
            code="judged_on_value",
            variants=[],
            message="A rule is judged on its point value. A model just on the wrong side of such a "
            "rule passes about half the time.",
        )


def _floors(rule: Rule, task: Task) -> Iterator[str]:
    """The metrics whose level this rule keeps from being bad."""
    if any(fits(rule.path, level) for level in _LEVELS):
        for name, metric in metrics_of(task).items():
            limit = rule.min if metric.higher_is_better else rule.max
            is_guarded = metric.higher_is_better is not None and (
                rule.baseline or limit is not None
            )
            if is_guarded and rule.path[-1] in (ANY, name):
                yield name


def _overall(
    rules: Sequence[RuleResult], requirements: Sequence[RequirementResult]
) -> tuple[Verdict, str]:
    for verdict, phrase in (
        (Verdict.FAIL, "failed"),
        (Verdict.INCONCLUSIVE, "could not be settled"),
    ):
        if these := [rule for rule in rules if rule.verdict is verdict]:
            return verdict, f"{len(these)} of {len(rules)} checks {phrase}. {these[0].reason}"
    if unmet := [requirement for requirement in requirements if not requirement.met]:
        return (
            Verdict.INCONCLUSIVE,
            f"The rules were met, but evidence is missing. {unmet[0].reason}",
        )
    return Verdict.PASS, "Every rule was met, on the evidence that the policy requires."
