"""Which groups have too few patients to be shown, and how to count the others without giving
them away."""

from app.analysis.groups import group_key
from app.schemas.gate import RuleResult
from app.schemas.policy import under_fairness
from app.schemas.report import AttributeReport, Report
from app.stats.thresholds import SMALLEST_GROUP_SHOWN


def small_groups(attribute: AttributeReport) -> set[str]:
    groups = attribute.groups.items()
    return {name for name, group in groups if group.cases.patients < SMALLEST_GROUP_SHOWN}


def group_count(attribute: AttributeReport, group: str, count: int) -> str | None:
    """A shown group's count. Beside a hidden group, the next smallest has none and the others' are
    rounded, or subtraction would give the hidden one's."""
    if not (small := small_groups(attribute)):
        return f"{count:,}"
    shown = (name for name in attribute.groups if name not in small)
    if group == min(shown, key=lambda name: attribute.groups[name].n):
        return None
    step = SMALLEST_GROUP_SHOWN
    return f"about {(count + step // 2) // step * step:,}"


def reveals_small_group(rule: RuleResult, report: Report) -> bool:
    own = under_fairness(rule.path)
    if not own or not (attribute := report.fairness.get(own[0])):
        return False
    small, details = small_groups(attribute), rule.details
    if own[1] == "groups":
        return own[2] in small
    named = details.between or ([details.group] if details.group else None)
    covered = set(map(group_key, rule.groups or attribute.groups))
    compared = [
        g for g in attribute.groups if group_key(g) in covered and g not in attribute.not_assessed
    ]
    behind = compared if rule.baseline or not named else named
    return rule.estimate.value is not None and not small.isdisjoint(behind)
