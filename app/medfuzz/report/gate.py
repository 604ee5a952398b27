"""A policy's verdict on a fuzz run."""

from collections.abc import Iterator

from app.analysis.figures import FuzzFigure
from app.analysis.paths import fuzz_paths
from app.errors import InvalidRequest
from app.gate.limits import Limits
from app.gate.paths import covers, fits, matches, no_such_estimate
from app.gate.policy_lint import cannot_pass, rule_warnings
from app.gate.requirements import allowance, check_cases
from app.gate.results import MatchedEstimate, rule_result
from app.gate.verdict import conclusion
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Judgement, RequirementResult
from app.schemas.policy import Policy, Requires
from app.schemas.report import ReportWarning
from app.schemas.stored import FuzzSpec


def check_fuzz_policy(policy: Policy, options: FuzzOptions) -> None:
    for name in ("variants", "attributes", "grouping", "framings", "counterfactuals"):
        if getattr(policy.requires, name):
            raise InvalidRequest(
                "A fuzz run has none. It can be required to have cases, a dataset and an attacker.",
                field=f"policy.requires.{name}",
            )
    possible = fuzz_paths(options)
    for position, rule in enumerate(policy.rules):
        field = f"policy.rules[{position}]"
        if rule.baseline:
            raise InvalidRequest(
                "Each fuzz run makes its own edits, so two cannot be paired. Give min or max, or "
                "save the fuzzed cases as a dataset and compare evaluations of that.",
                field=f"{field}.baseline",
            )
        if not any(fits(rule.path, path) for path in possible):
            cause = no_such_estimate(rule, possible, "a fuzz run's report")
            raise InvalidRequest(cause, field=f"{field}.metric")


def fuzz_preflight_warnings(policy: Policy, spec: FuzzSpec) -> list[ReportWarning]:
    unmet = (one for one in _check_requires(policy.requires, spec, spec.n_cases) if not one.met)
    return [*(cannot_pass(one.reason) for one in unmet), *_policy_warnings(policy, spec)]


def judge_fuzz(policy: Policy, spec: FuzzSpec, report: FuzzReport) -> Judgement:
    cases = report.cases.analysed
    rules = [
        rule_result(position, rule, MatchedEstimate(*found), Limits(rule.min, rule.max), cases)
        for position, rule in enumerate(policy.rules)
        for found in matches(report, rule.path)
    ]
    requirements = [
        RequirementResult(
            name="valid_edits",
            met=report.edits.valid > 0,
            reason=f"The attacker made {report.edits.valid:,} valid edits. "
            "A model that was never attacked cannot pass.",
        ),
        *_check_requires(policy.requires, spec, cases),
        _check_missing(policy.max_missing, spec, report),
    ]
    return conclusion(policy, rules, requirements, [*_policy_warnings(policy, spec)])


def _check_requires(requires: Requires, spec: FuzzSpec, cases: int) -> Iterator[RequirementResult]:
    yield from check_cases(requires, spec, cases)
    if requires.attacker:
        yield RequirementResult(
            name="attacker",
            met=spec.attacker == requires.attacker,
            reason=f"The policy requires the attacker {requires.attacker}, "
            f"and the run has {spec.attacker}.",
        )


def _check_missing(max_missing: float, spec: FuzzSpec, report: FuzzReport) -> RequirementResult:
    outcomes, unreadable = report.outcomes, report.unreadable_attacks
    missing = outcomes.no_valid_edit + unreadable + outcomes.error + outcomes.out_of_budget
    return RequirementResult(
        name="max_missing",
        met=missing / spec.n_attacks <= max_missing,
        reason=f"Of {spec.n_attacks:,} attacks, {outcomes.no_valid_edit:,} had no valid edit, "
        f"{unreadable:,} an unreadable answer to one, {outcomes.error:,} an error and "
        f"{outcomes.out_of_budget:,} no budget. {allowance(max_missing)}",
    )


def _policy_warnings(policy: Policy, spec: FuzzSpec) -> Iterator[ReportWarning]:
    floors = (rule for rule in policy.rules if rule.min is not None)
    if not any(covers(rule, FuzzFigure.AFTER, FuzzFigure.BY_TURN) for rule in floors):
        yield ReportWarning.of(
            "no_performance_floor",
            "The policy has no floor on accuracy under attack. An answer that is wrong from the "
            "start, or unreadable, is no flip. Add a min on accuracy.after.",
        )
    yield from rule_warnings(policy, fuzz_paths(spec.options))
