"""Warnings about a policy that hold for every kind of run."""

from collections.abc import Iterator, Mapping

from app.analysis.paths import Path
from app.errors import listed
from app.gate.paths import dotted, fits
from app.schemas.policy import Policy, Rule
from app.schemas.report import ReportWarning

Directions = Mapping[Path, bool | None]
"""For each estimate, whether higher is better."""


def cannot_pass(cause: str) -> ReportWarning:
    return ReportWarning.of("gate_cannot_pass", f"The gate cannot pass. {cause}")


def rule_warnings(policy: Policy, directions: Directions) -> Iterator[ReportWarning]:
    if any(rule.on == "value" for rule in policy.rules):
        yield ReportWarning.of(
            "judged_on_value",
            "A rule is judged on its point value. A model just on the wrong side of such a rule "
            "passes about half the time.",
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
