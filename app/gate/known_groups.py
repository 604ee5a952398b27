"""Resolves a rule's `groups: known` into the groups that the cases have."""

from collections.abc import Iterable, Mapping

from app.analysis.figures import ANY
from app.analysis.groups import is_known
from app.schemas.policy import KNOWN, Rule, under_fairness


def with_groups_named(rule: Rule, groups: Mapping[str, Iterable[str]]) -> list[Rule]:
    """The rule itself or, for `groups: known`, one for each attribute that it covers."""
    if rule.groups != KNOWN:
        return [rule]
    own = under_fairness(rule.path)
    section = rule.path[: len(rule.path) - len(own)]
    return [
        rule.model_copy(
            update={
                "metric": [*section, attribute, *own[1:]],
                "groups": _known(names),
            }
        )
        for attribute, names in groups.items()
        if own[:1] in ((attribute,), (ANY,))
    ] or [rule.model_copy(update={"groups": None})]


def _known(names: Iterable[str]) -> list[str] | None:
    """None if there are under two, so that the rule is inconclusive, as it is with no `groups`."""
    known = [name for name in names if is_known(name)]
    return known if len(known) > 1 else None
