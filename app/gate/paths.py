"""Matches a rule's path, which may hold `*`, to the estimates of a report."""

import difflib
from collections.abc import Iterable, Sequence

from app.analysis.figures import ANY, DeclaredFigure, Path
from app.analysis.paths import estimate_paths, has_change, higher_is_better_at
from app.errors import Faults, InvalidRequest, quoted
from app.metrics.texts import NO_JUDGE
from app.schemas.policy import Policy, Rule
from app.schemas.pushback import MAX_TURNS, Challenge, Pushback
from app.schemas.task import Task, Variant
from app.tasks.types import TASK_TYPES


def check_policy(policy: Policy, task: Task, *, has_scores: bool) -> None:
    """Refuses a rule that no run of this task could answer, whatever its cases and variants."""
    if policy.requires.attacker:
        raise InvalidRequest(
            "Only a fuzz run has an attacker. Take it out of an evaluation's policy.",
            field="policy.requires.attacker",
        )
    possible = shapes_of(task, has_scores=has_scores)
    faults = Faults()
    if policy.requires.ratings and not TASK_TYPES[task.type].answer_kind.is_text:
        cause = f"Only free text is rated, and this task is {task.type}."
        faults.found.append(InvalidRequest(cause, field="policy.requires.ratings"))
    for position, rule in enumerate(policy.rules):
        field = f"policy.rules[{position}].metric"
        shapes = [shape for shape in possible if fits(rule.path, shape)]
        if rule.baseline and rule.path[0] == ANY:  # It ranges over a comparison's sections.
            shapes = [shape for shape in shapes if shape[0] != "pushback"] or shapes
        if not shapes:
            faults.found.append(InvalidRequest(_why_impossible(rule, task, possible), field=field))
        elif rule.baseline and not all(
            has_change(shape)
            and higher_is_better_at(task, shape, has_scores=has_scores) is not None
            for shape in shapes
        ):
            cause = (
                f"{quoted(dotted(rule.path))} cannot be set against a baseline: it takes in a "
                "figure that has no paired change, or no direction that is better."
            )
            faults.found.append(InvalidRequest(cause, field=field))
    faults.raise_any()


def fits(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two paths can name the same estimate, where `*` in either matches any key."""
    return len(first) == len(second) and all(
        a == b or ANY in (a, b) for a, b in zip(first, second, strict=True)
    )


def covers(rule: Rule, *figures: DeclaredFigure) -> bool:
    """Whether the rule's path takes in any of these figures."""
    return any(fits(rule.path, figure.pattern) for figure in figures)


def dotted(path: Sequence[str]) -> str:
    return ".".join(path)


def shapes_of(task: Task, *, has_scores: bool) -> set[Path]:
    """Every path that the task can have, with ANY where the caller chooses the name."""
    variants = [Variant(id=ANY, instruction="?", factors={ANY: level}) for level in ("first", ANY)]
    groups, values = {ANY: [ANY]}, {ANY: ["first", ANY]}
    any_challenge = Challenge.model_construct(authority=ANY)
    pushback = Pushback.model_construct(turns=MAX_TURNS, challenges={ANY: any_challenge})
    return estimate_paths(
        task,
        variants,
        groups,
        values,
        has_scores=has_scores,
        has_labels=True,
        repeats=2,
        pushback=pushback,
    )


def no_such_estimate(rule: Rule, possible: Iterable[Path], where: str) -> str:
    paths = sorted(map(dotted, possible))
    near = difflib.get_close_matches(dotted(rule.path), paths, cutoff=0.5)
    advice = (
        f"Did you mean {' or '.join(near)}?" if near else f"One that is: {min(paths, key=len)}."
    )
    return f"{_shown_path(rule)} is not an estimate in {where}. {advice}"


def _shown_path(rule: Rule) -> str:
    given = dotted(rule.path)
    return repr(given) if " " not in given[:100] and len(given) <= 100 else quoted(given)


def _why_impossible(rule: Rule, task: Task, possible: set[Path]) -> str:
    if any(fits(rule.path, shape) for shape in shapes_of(task, has_scores=True)):
        cause = "needs scores, which generated answers lack. Try balanced_accuracy."
        cause = NO_JUDGE if TASK_TYPES[task.type].answer_kind.is_text else cause
        return f"{_shown_path(rule)} {cause}"
    return no_such_estimate(rule, possible, "this task's report")
