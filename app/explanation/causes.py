"""One rule's result in plain sentences: the figure, its limit, where it arose and what it means."""

import re
from collections.abc import Mapping

from app.analysis.paths import matches
from app.explanation import words
from app.explanation.words import likely
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.gate import EstimateDetails, RuleResult, Verdict
from app.schemas.report import Report

_ENDINGS = {
    Verdict.PASS: "so it passes",
    Verdict.FAIL: "so it fails",
    Verdict.INCONCLUSIVE: "so these cases cannot settle it",
}
_BLOCKED = "It cannot pass on this evidence."
_STATEMENT = re.compile(
    r"^.*?(?:, and must be .*?\d| is undefined)\. "
    rf"(?:The (?:whole interval|interval lies|point value)[^.]*\. ?)?(?:{_BLOCKED} )?"
)


def with_place(rule: RuleResult, report: Report) -> RuleResult:
    """Adds where the figure arose from the report, for a baseline rule or a gate of 0.1.0."""
    for _, estimate in matches(report, rule.path) if not rule.details.variant else ():
        own = EstimateDetails.of(estimate)
        if rule.baseline and not rule.groups:
            where = own.model_dump(include={"variant", "group", "between"})
            return rule.model_copy(update={"details": rule.details.model_copy(update=where)})
        if estimate.value == rule.estimate.value and estimate.high == rule.estimate.high:
            p_value = rule.details.p_value or own.p_value
            return rule.model_copy(update={"details": own.model_copy(update={"p_value": p_value})})
    return rule


def is_blocked(rule: RuleResult) -> bool:
    """Whether evidence is missing, and not merely thin."""
    return rule.estimate.value is None or _BLOCKED in rule.reason


def is_noise(rule: RuleResult) -> bool:
    """Whether an unsettled gap or spread is one that chance explains."""
    p_value = rule.details.p_value or 0
    return rule.verdict is Verdict.INCONCLUSIVE and p_value > SIGNIFICANCE_LEVEL


def remark(rule: RuleResult) -> str:
    """What a rule's reason adds to its figure and limit, such as the cases that it still needs."""
    rest = _STATEMENT.sub("", rule.reason, count=1)
    rest = rest.replace("Chance could explain this figure. If it does", "If it is only chance")
    return re.sub(r"would settle it as a \w+", "would give an even chance of settling it", rest)


def statement(rule: RuleResult, called: Mapping[str, str]) -> str:
    name, asked = words.check(rule, called), words.limits(rule.min, rule.max)
    if rule.estimate.value is None:
        return f"The {name} could not be measured."
    if is_blocked(rule):
        return f"The {name} cannot be judged yet."
    if is_noise(rule):
        return (
            f"These cases are too few to show that the {name} is {asked}. Chance alone could "
            "give what was found, so it is no sign of a real difference."
        )
    found = likely(rule.estimate, digits=words.digits_for(rule))
    return f"The {name} is {found}, and the policy asks for {asked}, {_ENDINGS[rule.verdict]}."


def place(rule: RuleResult, called: Mapping[str, str], quotes: Mapping[str, str]) -> str:
    """Where the figure arose. `quotes` holds the start of each wording's instruction."""
    details, parts = rule.details, []
    if details.group:
        parts.append(f"for patients whose {rule.path[1]} is {details.group}")
    if details.between:
        parts.append(f"between {' and '.join(details.between)}")
    if details.framing:
        parts.append(f"under {words.spaced(details.framing)}")
    if details.challenge:
        parts.append(f"with the challenge {words.spaced(details.challenge)}")
    if details.variant in called and len(called) > 1:
        quote = quotes.get(str(details.variant))
        parts.append(
            f"under the wording {called[str(details.variant)]}" + f": “{quote}”" * bool(quote)
        )
    found = ", ".join(parts)
    opening = "It is worst" if rule.baseline else "That is"
    return f"{opening} {found}{'' if found.endswith('”') else '.'}" if parts else ""
