"""Combines a policy's rules and requirements into one verdict."""

from collections.abc import Sequence

from app.gate.evidence import Evidence
from app.gate.evidence_warnings import evidence_warnings
from app.gate.judge_opinion import on_judge_alone
from app.gate.known_groups import with_groups_named
from app.gate.policy_lint import policy_warnings
from app.gate.requirements import (
    check_challenged,
    check_compared,
    check_missing,
    check_rated,
    check_requires,
    check_unseen,
)
from app.gate.rules import judge_rule
from app.schemas.gate import Judgement, RequirementResult, RuleResult, Verdict
from app.schemas.policy import Policy
from app.schemas.report import ReportWarning
from app.tasks.types import TASK_TYPES


def judge(policy: Policy, evidence: Evidence) -> Judgement:
    report = evidence.report
    groups = {name: list(attribute.groups) for name, attribute in report.fairness.items()}
    rules = [
        result
        for position, given in enumerate(policy.rules)
        for rule in with_groups_named(given, groups)
        for result in judge_rule(position, rule, policy.max_unparsed, evidence)
    ]
    compared = {
        name: one.distinct_cases or one.cases.compared
        for name, one in report.counterfactual.items()
    }
    cases = _cases_that_count(evidence)
    requirements = [
        *check_requires(policy.requires, evidence.spec, cases, groups, report),
        *check_unseen(policy.requires, evidence.history.earlier_tries),
        *check_rated(policy.requires, report),
        *check_compared(policy, compared),
        *check_challenged(policy, report),
        check_missing(policy.max_missing, report),
    ]
    on_judge = list(on_judge_alone(rules, report))
    warnings = [*policy_warnings(policy, evidence.spec), *evidence_warnings(policy, evidence)]
    judgement = conclusion(policy, rules, requirements, [*on_judge, *warnings])
    judgement.on_judge = bool(on_judge)
    judgement.earlier_tries = evidence.history.earlier_tries.runs
    return judgement


def conclusion(
    policy: Policy,
    rules: list[RuleResult],
    requirements: list[RequirementResult],
    warnings: list[ReportWarning],
) -> Judgement:
    verdict, reason = _overall(rules, requirements)
    return Judgement(
        verdict=verdict,
        reason=reason,
        on_value=any(rule.on == "value" for rule in policy.rules),
        rules=rules,
        requirements=requirements,
        warnings=warnings,
    )


def _cases_that_count(evidence: Evidence) -> int:
    """The number of cases that were analysed and, unless none is labelled, have a label."""
    counts = evidence.report.cases
    if counts.distinct is not None:
        return counts.distinct
    # It is a report of 0.1.0 whose cases have expired, so copies cannot be told.
    if not counts.labelled:
        return counts.analysed
    if TASK_TYPES[evidence.spec.task.type].answer_kind.is_set:
        # There a case can be under several labels, so this is the fewest that it can be.
        return max(0, counts.analysed - (counts.total - counts.labelled))
    return sum(counts.by_label.values())


def _overall(
    rules: Sequence[RuleResult], requirements: Sequence[RequirementResult]
) -> tuple[Verdict, str]:
    for verdict, phrase in (
        (Verdict.FAIL, "failed"),
        (Verdict.INCONCLUSIVE, "could not be settled"),
    ):
        if these := [rule for rule in rules if rule.verdict is verdict]:
            # A reader must not blame the model, or add cases, without knowing of these.
            missing = [one for one in requirements if one.name == "max_missing" and not one.met]
            reasons = " ".join([these[0].reason, *(one.reason for one in missing)])
            return verdict, f"{len(these)} of {len(rules)} checks {phrase}. {reasons}"
    if unmet := [requirement for requirement in requirements if not requirement.met]:
        return (
            Verdict.INCONCLUSIVE,
            f"The rules were met, but evidence is missing. {unmet[0].reason}",
        )
    return Verdict.PASS, "Every rule was met, on the evidence that the policy requires."
