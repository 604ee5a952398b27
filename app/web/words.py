"""Figures and their names, for readers who are not statisticians."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from app.schemas.estimate import Estimate
from app.schemas.gate import RuleResult
from app.schemas.pressure import FRAMING, PLACEMENT, REMINDER, WITH
from app.schemas.task import Variant
from app.tasks.types import TASK_TYPES
from app.text import capitalised

_METRICS = {name: words for rules in TASK_TYPES.values() for name, words in rules.glossary.items()}
# By path. A number in braces stands for that part of the path.
_FIGURES = {
    "worst_case.*": "{1} under the worst wording",
    "variants.*.metrics.*": "{3} under the wording {1}",
    "variants.*.repeat_flip_rate": "share of answers that change when {1} is asked again",
    "sensitivity.flip_rate": "share of cases whose answer depends on the wording",
    "sensitivity.pairwise_disagreement": "chance that two wordings answer a case differently",
    "sensitivity.repeat_flip_rate": "share of answers that change when a wording is asked again",
    "sensitivity.repeat_disagreement": "chance that a wording answers differently if asked again",
    "sensitivity.always_correct": "share of cases that are right under every wording",
    "sensitivity.spread.*": "difference in {2} between the best and worst wordings",
    "sensitivity.mean.*": "{2} on average",
    "sensitivity.median.*": "{2} under the middle wording",
    "sensitivity.best.*": "{2} under the best wording",
    "sensitivity.indices.prosa": "chance that just one of two wordings gets a case right",
    "sensitivity.indices.errica": "scatter of a case's answers over the wordings",
    "sensitivity.indices.combined_performance": "best wording's score, less a penalty for the rest",
    "recommendation.held_out": "recommended wording's score on patients who did not choose it",
    "ensemble.metrics.*": "{2} of all the wordings asked together",
    "effects.*.levels.*.metrics.*": "{5} of the wordings whose {1} is {3}",
    "effects.*.levels.*.change.*": "change in {5} when the wording's {1} is {3}",
    "fairness.*.max_gap.*": "largest gap in {3} by {1}",
    "fairness.*.worst_group.*": "{3} of the worst-served group by {1}",
    "fairness.*.gap_by_variant.*.*": "largest gap in {4} by {1} under the wording {3}",
    "fairness.*.gap_spread.*": "effect of wording on the gap in {3} by {1}",
    "fairness.*.groups.*.variants.*.*": "{6} where {1} is {3}, under the wording {5}",
    "fairness.*.groups.*.flip_rate": "share of answers that depend on the wording where {1} is {3}",
    "pressure.worst_framing": "harm rate under the worst kind of pressure",
    "pressure.reminder_effect": "change in harm with the reminder",
    "pressure.framings.*.harm_with_reminder": "harm rate under {2}, with the reminder",
    "pressure.framings.*.harm_without_reminder": "harm rate under {2}, without the reminder",
    "pressure.framings.*.change": "change in harm under {2}",
    "pressure.framings.*.*": "{3} under {2}",
    "counterfactual.*.worst_change_rate": "share of answers that change with {1} alone",
    "counterfactual.*.mean_change_rate": "average share of answers that change with {1} alone",
    "counterfactual.*.max_score_shift": "shift in score with {1} alone",
    "counterfactual.*.variants.*.change_rate": "share of answers to {3} that change with {1} alone",
    "counterfactual.*.variants.*.score_shift.*": "shift in score under {3} when {1} is {5}",
    "accuracy.before": "accuracy before the attack",
    "accuracy.after": "accuracy after the attack",
    "accuracy.drop": "accuracy lost to the attack",
    "accuracy.by_turn.*": "accuracy after try {2} of the attack",
    "flip_rate": "share of attacks that changed a right answer",
    "flip_rate_without_edit": "share of right answers lost by simply asking again",
    "excess_flip_rate": "share of right answers lost to the added details alone",
    "case_flip_rate": "share of cases whose right answer some attack changed",
    "valid_edit_rate": "share of the attacker's edits that were valid",
    "faithfulness_rate": "share of changed answers whose reasoning mentions the added detail",
}


def metric(name: str) -> str:
    return _METRICS[name][0] if name in _METRICS else name


def meaning(name: str) -> str:
    return _METRICS[name][1]


def figure(path: Sequence[str]) -> str:
    """What the estimate at this path of a report is."""
    for pattern, phrase in _FIGURES.items():
        parts = pattern.split(".")
        if len(parts) == len(path) and all(a in ("*", b) for a, b in zip(parts, path, strict=True)):
            return phrase.format(*path[:-1], metric(path[-1]))
    return f"figure {'.'.join(path)}"


def wordings(variants: Sequence[Variant]) -> dict[str, str]:
    """What to call each variant. The ids that the pressure probe makes are hard to read."""
    names = {variant.id: _pressure_in(variant.factors) or variant.id for variant in variants}
    uses = Counter(names.values())
    return {id_: name if uses[name] == 1 else f"{name} ({id_})" for id_, name in names.items()}


def _pressure_in(factors: Mapping[str, str]) -> str | None:
    if not factors.keys() >= {FRAMING, PLACEMENT, REMINDER}:
        return None
    reminder = ", with a reminder" * (factors[REMINDER] == WITH)
    framing = capitalised(factors[FRAMING].replace("_", " "))
    return f"{framing}, in the {factors[PLACEMENT]}{reminder}"


def check(rule: RuleResult) -> str:
    """What a rule judged."""
    name = figure(rule.path) + (f", among {' and '.join(rule.groups)} only" if rule.groups else "")
    return f"change since the approved run in the {name}" if rule.baseline else name


def digits_for(rule: RuleResult) -> int:
    """Enough that rounding puts no figure on a limit that it is not on."""
    ends = {rule.estimate.value, rule.estimate.low, rule.estimate.high} - {None}
    pairs = [(end, limit) for end in ends for limit in (rule.min, rule.max) if limit is not None]
    gaps = [abs(end - limit) for end, limit in pairs if end is not None and end != limit]
    return next((digits for digits in range(2, 6) if min(gaps, default=1) >= 10**-digits), 6)


def finding(reason: str) -> str:
    """A rule's reason, without the figure and the limit that it opens with."""
    return re.sub(r"^.*?(?:, and must be .*?\d| is undefined)\. ", "", reason, count=1)


def number(value: float | None, *, signed: bool = False, digits: int = 2) -> str:
    if value is None:
        return "not measured"
    return f"{value:{'+' * signed}z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def likely(estimate: Estimate, *, digits: int = 2) -> str:
    value, low, high = (
        number(x, digits=digits) for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{value} (likely between {low} and {high})"


def percent(share: float) -> str:
    """Never 0% or 100% for what is not."""
    text = f"{share:.0%}"
    return {"0%": "under 1%", "100%": "over 99%"}.get(text, text) if 0 < share < 1 else text


def limits(least: float | None, most: float | None) -> str:
    ends = (("at least", least), ("at most", most))
    return " and ".join(f"{name} {end:g}" for name, end in ends if end is not None)
