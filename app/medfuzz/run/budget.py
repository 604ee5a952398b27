"""Divides a budget of model calls between attacks and flip tests.

An attack begins only if its worst case can be paid for. Cutting attacks short would leave those
that end early, the flips, over-represented.
"""

from app.medfuzz.attack.flip_test import controls_wanted, max_scoring_calls
from app.medfuzz.attack.kinds import attack_of
from app.schemas.stored import FuzzSpec
from app.store.attacks import Tally

_MAX_SHARE_FOR_TESTS = 1 / 4


def calls_of_attack(spec: FuzzSpec) -> int:
    return attack_of(spec).max_calls(spec)


def max_calls(spec: FuzzSpec) -> int:
    calls = spec.n_attacks * calls_of_attack(spec) + _calls_of_tests(
        spec, _tests_within(spec, None)
    )
    return min(calls, spec.options.budget or calls)


def affordable_attacks(spec: FuzzSpec, spent: int) -> int:
    """How many more attacks the budget is sure to cover, after reserving calls for flip tests."""
    budget = spec.options.budget
    if budget is None:
        return spec.n_attacks
    share = min(int(budget * _MAX_SHARE_FOR_TESTS), budget - calls_of_attack(spec))
    reserved = _calls_of_tests(spec, _tests_within(spec, share))
    return max(budget - reserved - spent, 0) // calls_of_attack(spec)


def affordable_retries(spec: FuzzSpec, tally: Tally) -> int:
    """How many failed attacks may be retried, after allowing for unfinished attacks and tests."""
    budget, each = spec.options.budget, calls_of_attack(spec)
    spent = tally.attack_calls + tally.test_calls + (tally.opened - tally.ended) * each
    if budget is None or not tally.drawn:
        return affordable_attacks(spec, spent)
    reserved = _calls_of_tests(spec, tally.drawn) // tally.drawn * (tally.drawn - tally.tested)
    return max(budget - reserved - spent, 0) // each


def affordable_tests(spec: FuzzSpec, spent: int) -> int:
    budget = spec.options.budget
    return _tests_within(spec, None if budget is None else budget - spent)


def _tests_within(spec: FuzzSpec, calls: int | None) -> int:
    most = 0 if spec.options.controls == 0 else min(spec.options.tested_flips, spec.n_cases)
    counts = range(most, 0, -1)
    return next((n for n in counts if calls is None or _calls_of_tests(spec, n) <= calls), 0)


def _calls_of_tests(spec: FuzzSpec, count: int) -> int:
    if not count:
        return 0
    controls = controls_wanted(spec.options, count)
    sizes = range(2, len(spec.task.labels) + 1)
    scoring = max(max_scoring_calls(controls, size, spec.options) for size in sizes)
    return count * (attack_of(spec).max_control_calls(spec, controls) + scoring)
