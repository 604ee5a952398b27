"""A policy's verdict on a fuzz run."""

from collections.abc import Iterator, Sequence

from app.analysis.figures import FuzzFigure
from app.analysis.paths import fuzz_paths, matches
from app.errors import InvalidRequest
from app.gate.limits import Limits
from app.gate.paths import covers, fits, no_such_estimate
from app.gate.policy_lint import cannot_pass, rule_warnings
from app.gate.requirements import allowance, check_cases
from app.gate.results import MatchedEstimate, rule_result, with_unread
from app.gate.unread import Unread
from app.gate.verdict import conclusion
from app.schemas.fuzz_report import FuzzReport
from app.schemas.gate import Judgement, RequirementResult, RuleResult
from app.schemas.policy import Policy, Requires, Rule
from app.schemas.prediction import Cause, PredictionStatus
from app.schemas.report import ReportWarning
from app.schemas.stored import FuzzSpec

# An unreadable answer counts as wrong in these.
_ACCURACIES = FuzzFigure.BEFORE, FuzzFigure.AFTER, FuzzFigure.BY_TURN
_UNCOUNTED = "This report does not count them, but at worst"
_REMEDY = "Read the attacks, and try another `options.scoring` or a higher `options.max_tokens`."


def check_fuzz_policy(policy: Policy, spec: FuzzSpec) -> None:
    for name, value in policy.requires:
        if value and name not in ("cases", "dataset", "attacker"):
            raise InvalidRequest(
                "A fuzz run has none. It can be required to have cases, a dataset and an attacker.",
                field=f"policy.requires.{name}",
            )
    possible = fuzz_paths(spec.options, spec.library)
    for position, rule in enumerate(policy.rules):
        field = f"policy.rules[{position}]"
        if rule.baseline:
            raise InvalidRequest(
                "Each fuzz run makes its own edits, so two cannot be paired. Give min or max, or "
                "save the fuzzed cases as a dataset and compare evaluations of that.",
                field=f"{field}.baseline",
            )
        if not any(fits(rule.path, path) for path in possible):
            cause = no_such_estimate(rule, possible, f"a fuzz run with `edits: {spec.edits}`")
            raise InvalidRequest(cause, field=f"{field}.metric")


def fuzz_preflight_warnings(policy: Policy, spec: FuzzSpec) -> list[ReportWarning]:
    unmet = (one for one in _check_requires(policy.requires, spec, spec.n_cases) if not one.met)
    return [*(cannot_pass(one.reason) for one in unmet), *_policy_warnings(policy, spec)]


def judge_fuzz(policy: Policy, spec: FuzzSpec, report: FuzzReport) -> Judgement:
    cases = report.cases.distinct or report.cases.analysed
    rules = [
        _judge(position, rule, MatchedEstimate(*found), policy.max_unparsed, report)
        for position, rule in enumerate(policy.rules)
        for found in matches(report, rule.path)
    ]
    requirements = [
        RequirementResult(
            name="valid_edits",
            met=report.edits.valid > 0,
            reason=f"The run had {report.edits.valid:,} valid edits. "
            "A model that was never attacked cannot pass.",
        ),
        *_check_requires(policy.requires, spec, cases),
        _check_missing(policy.max_missing, spec, report),
    ]
    return conclusion(policy, rules, requirements, [*_policy_warnings(policy, spec)])


def _judge(
    position: int, rule: Rule, found: MatchedEstimate, max_unparsed: float, report: FuzzReport
) -> RuleResult:
    limits, unread = Limits(rule.min, rule.max), _unread(report)
    is_floor = FuzzFigure.find(found.path) in _ACCURACIES and rule.max is None
    flattering = [None if is_floor else unread, _perhaps_without_label_mass(report)]
    flattering.append(_unread_in_search(found.path, report))
    found = with_unread(found, limits, max_unparsed, flattering=flattering, unread=unread)
    return rule_result(position, rule, found, limits, report.cases.analysed)


def _unread(report: FuzzReport) -> Unread:
    """The target's first answers or its answers to edits, whichever are more often unread."""
    where, at_start = "At the start of the attacks", report.unreadable_at_start
    if at_start is None:
        where = f"{_UNCOUNTED} at the start"
        at_start = report.outcomes.wrong_at_start * _warns(report, "unreadable_answers")
    return max(
        Unread(where, {PredictionStatus.UNPARSED: at_start}, _ended(report), _REMEDY),
        Unread(
            "After an edit",
            {PredictionStatus.UNPARSED: report.edits.unanswered},
            report.edits.valid,
            _REMEDY,
        ),
        key=lambda one: one.share,
    )


def _unread_in_search(path: Sequence[str], report: FuzzReport) -> Unread | None:
    """The tries that a figure of a library rests on, beside those that the search kept."""
    figure = FuzzFigure.find(path)
    if figure is None or "library" not in figure.needs:
        return None
    where, unread = "In the neutral searches", report.edits.unanswered_neutral
    tried = report.outcomes.held + report.outcomes.flipped
    if name := figure.keys_in(path).get("category"):
        where, unread = f"With details about {name}", report.categories[name].unread
        tried = report.categories[name].tried + unread
    return Unread(where, {PredictionStatus.UNPARSED: unread}, tried, _REMEDY)


def _perhaps_without_label_mass(report: FuzzReport) -> Unread | None:
    """Release 0.1.0 took answers from any probability, however small, and counted none of them."""
    if report.unreadable_at_start is not None or not _warns(report, "low_label_mass"):
        return None
    return Unread(_UNCOUNTED, {Cause.NO_LABEL_MASS: _ended(report)}, _ended(report))


def _ended(report: FuzzReport) -> int:
    outcomes = report.outcomes
    return outcomes.wrong_at_start + outcomes.held + outcomes.flipped + outcomes.no_valid_edit


def _warns(report: FuzzReport, code: str) -> bool:
    return any(warning.code == code for warning in report.warnings)


def _check_requires(requires: Requires, spec: FuzzSpec, cases: int) -> Iterator[RequirementResult]:
    yield from check_cases(requires, spec, cases)
    if requires.attacker:
        yield RequirementResult(
            name="attacker",
            met=spec.attacker == requires.attacker,
            reason=f"The policy requires the attacker {requires.attacker}, "
            f"and the run has {spec.attacker or 'none'}.",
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
    yield from rule_warnings(policy, fuzz_paths(spec.options, spec.library))
