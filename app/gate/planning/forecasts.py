"""Turns each check's chance of passing into a plan for the whole policy."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from app.gate.limits import rounded_up
from app.gate.paths import dotted
from app.gate.planning.checks import Check
from app.gate.planning.cohort import Cohort
from app.gate.planning.estimates import Expectation
from app.schemas.plan import MAX_CASES, CasePlan, Chance, PlannedTokens, RuleForecast
from app.schemas.policy import Policy

Curve = Mapping[int, float]
"""The chance of passing by the number of cases, in rising order."""

MAX_CHECKS = 40
_ROUND_SIZES = (50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000, 100_000)
_SEARCHED = np.geomspace(10, MAX_CASES, 51).round().astype(int).tolist()
_CERTAIN = 0.995
_TO_SPARE = 1.1
VARIANT_TOKENS = 25
_PUSH_TOKENS = 45


class Outlook(Protocol):
    """What a plan rests on: assumptions, or a pilot."""

    @property
    def cohort(self) -> Cohort: ...

    @property
    def checks(self) -> Sequence[Check]: ...

    @property
    def min_group_size(self) -> int: ...

    def expect(self, check: Check) -> Expectation | str:
        """The expected figures, or why the check cannot be planned."""

    def describe(self) -> list[str]: ...


def make_plan(
    policy: Policy,
    outlook: Outlook,
    tokens: PlannedTokens | None,
    sizes: Sequence[int] = (),
    also: Sequence[int] = (),
) -> CasePlan:
    """The chances are given at `sizes`, or else at round numbers and at `also`."""
    least = policy.requires.cases or 0
    every_size = sorted({*_SEARCHED, *_ROUND_SIZES, *sizes, *also, least, max(least - 1, 1)} - {0})
    curves = [
        curve_of(check, outlook, every_size)
        if number < MAX_CHECKS
        else f"Only the first {MAX_CHECKS} checks are planned."
        for number, check in enumerate(outlook.checks)
    ]
    planned = [curve for curve in curves if not isinstance(curve, str)]
    whole = {n: math.prod(one[n] for one in planned) * (n >= least) for n in every_size}
    whole = whole if planned else {}
    shown = sorted(set(sizes) or {*_telling_sizes(whole), *also})
    fields = _forecast(whole, shown, least)
    return CasePlan(
        **fields,
        rules=[_of_rule(*pair, shown) for pair in zip(outlook.checks, curves, strict=True)],
        is_complete=len(planned) == len(curves),
        tokens_per_case=tokens,
        tokens_for_80=_times(tokens, fields["cases_for_80"]),
        tokens_for_90=_times(tokens, fields["cases_for_90"]),
        assumptions=outlook.describe(),
    )


def chance_by_cases(check: Check, outlook: Outlook) -> Callable[[int], float] | str:
    if isinstance(expected := outlook.expect(check), str):
        return expected
    groups = outlook.cohort.groups[check.attribute] if check.attribute else {}
    smallest = min((groups[name].drawn for name in check.groups_among(groups)), default=None)
    chance = check.chance_by_cases(expected)
    return lambda n: 0 if smallest and round(n * smallest) < outlook.min_group_size else chance(n)


def curve_of(check: Check, outlook: Outlook, sizes: Sequence[int] = _SEARCHED) -> Curve | str:
    if isinstance(chance := chance_by_cases(check, outlook), str):
        return chance
    curve, last = {}, 0.0
    for size in sizes:
        curve[size] = last = last if last == 1 else chance(size)
    return curve


def cases_for(curve: Curve, wanted: float) -> int | None:
    """The cases from which the chance stays at `wanted` or more, with some to spare."""
    sizes, chances = list(curve), list(curve.values())
    short = max((index for index, chance in enumerate(chances) if chance < wanted), default=-1)
    if short == len(sizes) - 1:
        return None
    around = slice(max(short, 0), short + 2)
    return rounded_up(_TO_SPARE * float(np.interp(wanted, chances[around], sizes[around])))


def tokens_of(
    prompt: float, variants: int, repeats: int = 1, forms: int = 1, pushes: int = 0
) -> PlannedTokens:
    """For a case whose every prompt has about this many tokens, and shares all but its variant.

    Of its `forms`, the `pushes` share all but their own turn.
    """
    first = (prompt + VARIANT_TOKENS * (variants - 1)) * (forms - pushes)
    return PlannedTokens(
        prompt=round(prompt * variants * repeats * forms),
        computed_prompt=round(first + _PUSH_TOKENS * variants * pushes),
    )


def _forecast(curve: Curve, shown: Sequence[int], least: int = 0) -> dict[str, Any]:
    def enough(chance: float) -> int | None:
        # A requirement is exact, so it needs nothing to spare.
        is_enough = least and all(own >= chance for n, own in curve.items() if n >= least)
        return least if curve and is_enough else cases_for(curve, chance)

    return {
        "chances": [Chance(cases=n, chance=round(curve[n], 3)) for n in shown if curve],
        "cases_for_80": enough(0.8),
        "cases_for_90": enough(0.9),
    }


def _of_rule(check: Check, curve: Curve | str, shown: Sequence[int]) -> RuleForecast:
    reason = curve if isinstance(curve, str) else None
    if not isinstance(curve, str) and cases_for(curve, 0.9) is None:
        reason = (
            f"Even {MAX_CASES:,} cases give only a {curve[MAX_CASES]:.0%} chance, since the true "
            "figure may miss the limit or lie very near it."
        )
    return RuleForecast(
        **_forecast({} if isinstance(curve, str) else curve, shown),
        rule=check.position,
        metric=dotted(check.path),
        path=list(check.path),
        min=check.rule.min,
        max=check.rule.max,
        reason=reason,
    )


def _telling_sizes(whole: Curve) -> list[int]:
    """Up to six round numbers, ending where more cases would hardly add to the chance."""
    best = whole.get(_ROUND_SIZES[-1], 0)
    last = next((n for n in _ROUND_SIZES if whole.get(n, 0) >= _CERTAIN * best > 0), MAX_CASES)
    return [size for size in _ROUND_SIZES if size <= last][-6:]


def _times(tokens: PlannedTokens | None, cases: int | None) -> PlannedTokens | None:
    if not (tokens and cases):
        return None
    return PlannedTokens(**{name: count * cases for name, count in tokens})
