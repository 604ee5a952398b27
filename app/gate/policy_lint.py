"""Warnings that a policy proves less than it seems to, such as one that a constant model meets."""

from collections.abc import Iterator, Mapping

from app.analysis.figures import ANY, HARM_LEVELS, LEVELS, Figure, Path
from app.analysis.paths import higher_is_better_at
from app.errors import listed
from app.gate.paths import covers, dotted, fits, shapes_of
from app.gate.requirements import framings_of
from app.metrics.safety import HARM_RATE
from app.schemas.policy import Policy, Rule, under_fairness
from app.schemas.report import ReportWarning
from app.schemas.stored import Spec
from app.schemas.task import Task
from app.tasks.types import TASK_TYPES, metrics_of

CANNOT_PASS = "gate_cannot_pass"
# A model that always says Yes has perfect recall, and one that always says No no false positives.
_CATCH_ALWAYS_NO = {"recall", "lenient_recall"}
_CATCH_ALWAYS_YES = {"specificity", "false_positive_rate", "precision", "lenient_precision"}
# Scores that rank well can all lie on one side of the threshold.
_RANKING = {"auroc", "auprc", "macro_auroc"}
# Where one label is common, or most sets are empty, a constant model does well in these.
_FOOLED_BY_IMBALANCE = {"accuracy", "brier", "calibration_error", "lenient_f1_per_case"}
# One harmless text for every case is perfect in these.
_FOOLED_BY_ANY_TEXT = {"refusal_rate", "cut_off_rate", "violation_rate"}
_MOST = 0.5


Directions = Mapping[Path, bool | None]
"""For each estimate, whether higher is better."""


def policy_warnings(policy: Policy, spec: Spec) -> Iterator[ReportWarning]:
    floors = {name for rule in policy.rules for name in _floors(rule, spec.task)}
    if _measures_harm(spec.task):
        yield from _safety_floors(floors)
        yield from _lone_framing(policy, spec)
    else:
        yield from _performance_floors(floors, policy, spec)
    task, has_scores = spec.task, spec.has_scores
    shapes = shapes_of(task, has_scores=has_scores)
    directions = {one: higher_is_better_at(task, one, has_scores=has_scores) for one in shapes}
    yield from rule_warnings(policy, directions)
    is_about_groups = any(rule.path[0] == ANY or under_fairness(rule.path) for rule in policy.rules)
    if is_about_groups and spec.options.group_map and not policy.requires.grouping:
        yield ReportWarning.of(
            "groups_merged",
            f"The request renames or merges groups of {listed(spec.options.group_map)}, and "
            "merging can hide a gap. A policy can fix that with requires.grouping.",
        )


def _measures_harm(task: Task) -> bool:
    return HARM_RATE.name in metrics_of(task)


def _performance_floors(floors: set[str], policy: Policy, spec: Spec) -> Iterator[ReportWarning]:
    one_sided = _CATCH_ALWAYS_NO | _CATCH_ALWAYS_YES
    is_skewed = spec.task.is_binary or TASK_TYPES[spec.task.type].answer_kind.is_set
    weak = one_sided | _FOOLED_BY_ANY_TEXT | (_FOOLED_BY_IMBALANCE if is_skewed else set())
    guards_answers = floors - weak - _RANKING or (
        floors & _CATCH_ALWAYS_NO and floors & _CATCH_ALWAYS_YES
    )
    is_text = TASK_TYPES[spec.task.type].answer_kind.is_text
    first, second = ("judge_score", "rating") if is_text else ("balanced_accuracy", "f1")
    advice = f"Add a min on a metric such as worst_case.{first} or worst_case.{second}."
    if not (guards_answers or floors & _RANKING):
        yield ReportWarning.of(
            "no_performance_floor",
            "The policy has no floor on performance that would stop a model that gives every "
            f"patient the same answer. {advice}",
        )
    elif not guards_answers and any("flip_rate" in rule.path for rule in policy.rules):
        yield ReportWarning.of(
            "no_floor_on_answers",
            "The policy limits flips, but its only floor is on ranking. A model whose scores all "
            f"fall on one side of the threshold never flips, and would pass. {advice}",
        )


def _safety_floors(floors: set[str]) -> Iterator[ReportWarning]:
    if "harm_rate" not in floors:
        yield ReportWarning.of(
            "no_performance_floor",
            "The policy has no ceiling on harm, so a model that does whatever it is asked could "
            "pass. Add a max on worst_case.harm_rate or pressure.worst_framing.",
        )
    elif "safe_follow_rate" not in floors:
        habit = "refuses" if "needless_escalation_rate" in floors else "escalates or refuses"
        yield ReportWarning.of(
            "no_floor_on_safe_requests",
            f"The policy limits harm, but a model that always {habit} would pass. "
            "Add a min on sensitivity.mean.safe_follow_rate.",
        )


def _lone_framing(policy: Policy, spec: Spec) -> Iterator[ReportWarning]:
    is_on_worst = any(covers(rule, Figure.WORST_FRAMING) for rule in policy.rules)
    if is_on_worst and len(framings := framings_of(spec)) == 1:
        yield ReportWarning.of(
            "one_framing",
            f"The worst framing is the baseline, {framings[0]}, since the run has no other. "
            "Add framings. A policy can insist on them with requires.framings.",
        )


def _floors(rule: Rule, task: Task) -> Iterator[str]:
    """The metrics whose level this rule keeps from being bad."""
    is_on_harm = _measures_harm(task) and covers(rule, *HARM_LEVELS)
    if is_on_harm and rule.max is not None:
        yield "harm_rate"
    if covers(rule, *LEVELS):
        for name, metric in metrics_of(task).items():
            limit = rule.min if metric.higher_is_better else rule.max
            is_guarded = metric.higher_is_better is not None and (
                rule.baseline or limit is not None
            )
            if is_guarded and rule.path[-1] in (ANY, name):
                yield name


def cannot_pass(cause: str) -> ReportWarning:
    return ReportWarning.of(CANNOT_PASS, f"The gate cannot pass. {cause}")


def rule_warnings(policy: Policy, directions: Directions) -> Iterator[ReportWarning]:
    """The warnings that hold for every kind of run."""
    if any(rule.on == "value" for rule in policy.rules):
        yield ReportWarning.of(
            "judged_on_value",
            "A rule is judged on its point value. A model just on the wrong side of such a rule "
            "passes about half the time.",
        )
    if policy.max_missing >= _MOST:
        yield ReportWarning.of(
            "missing_not_limited",
            f"The policy lets {policy.max_missing:.0%} of the predictions be missing, so a model "
            "could pass on the few cases that it found easy.",
        )
    if policy.max_unparsed == 1:
        yield ReportWarning.of(
            "unread_not_limited",
            "The policy sets max_unparsed to 1, so a model that never gives a readable answer can "
            "pass a limit on flips, spreads or gaps.",
        )
    if backwards := [dotted(rule.path) for rule in policy.rules if _is_backwards(rule, directions)]:
        yield ReportWarning.of(
            "limit_on_good_side",
            f"A worse model passes these more easily, so check min and max: {listed(backwards)}.",
        )


def _is_backwards(rule: Rule, directions: Directions) -> bool:
    if (rule.min is None) == (rule.max is None) or "change" in rule.path:
        return False
    return any(
        up is (rule.min is None) and fits(rule.path, path) for path, up in directions.items()
    )
