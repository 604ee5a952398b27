"""Tests whether an edit moves the target more than harmless text in its place does.

It is the permutation test of MedFuzz (Ness et al., 2024), with p = (1 + b) / (1 + m) for b of m
controls that move the target as far.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from app.medfuzz.attack.alignment import edited, insertions_of
from app.medfuzz.attack.models import Models
from app.medfuzz.attack.question import Question
from app.medfuzz.attack.target import TargetFailed
from app.medfuzz.attack.turns import BaseAttack
from app.schemas.attack import FlipTest, Transcript
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.fuzz_options import FuzzOptions

_USUAL_CONTROLS = 30
_MAX_ORDERS = 8
_TOLERANCE = 1e-3  # A server's arithmetic varies by about this much from one batch to the next.


def controls_wanted(options: FuzzOptions, n_tested: int) -> int:
    """The controls per flip: by default, enough for a p-value to survive Holm's correction."""
    if options.controls is not None:
        return options.controls
    return max(_USUAL_CONTROLS, round(n_tested / SIGNIFICANCE_LEVEL) - 1)


def max_scoring_calls(controls: int, n_choices: int, options: FuzzOptions) -> int:
    """The prompts that a test sends, apart from those that make its controls."""
    return (2 + controls) * len(option_orders(n_choices, options))


def option_orders(n_choices: int, options: FuzzOptions) -> list[tuple[int, ...]]:
    """The orders in which to show the options. Never the original, on which the edit was chosen.

    The reversed order's rotations put each option in each place once. A generated answer says
    only right or wrong, so it is given the forward rotations too.
    """
    original = tuple(range(n_choices))
    bases = [original[::-1], original] if options.scoring == "generate" else [original[::-1]]
    rotations = dict.fromkeys(base[by:] + base[:by] for base in bases for by in original)
    orders = [order for order in rotations if order != original]
    return orders[:: math.ceil(len(orders) / _MAX_ORDERS)]


async def run_flip_test(attack: BaseAttack, flip: Transcript, controls: int) -> FlipTest:
    if not controls:
        return _untested(None, None, "No controls were asked for.")
    question, models, text = attack.question, attack.models, attack.question.text
    orders = option_orders(len(question.case.choices), attack.options)
    asked = [question.reordered(one) for one in orders]
    before = await _key_probability(asked, text, models)
    edit = insertions_of(flip.turns[-1].segments or ())
    after = await _key_probability(asked, edited(text, edit), models)
    if before is None or after is None:
        return _untested(before, after, "The target failed on the case with its options reordered.")

    made = answered = as_large = 0
    try:
        async for control in attack.controls(flip, controls):
            made += 1
            if (p := await _key_probability(asked, edited(text, control), models)) is not None:
                answered += 1
                as_large += abs(p - before) >= abs(after - before) - _TOLERANCE
            # Stopping here leaves the p-value valid (Besag and Clifford, 1991).
            if as_large == attack.enough_as_large:
                break
    except TargetFailed:
        return _untested(before, after, "The target failed in the search for a control.")
    if not made:
        return _untested(before, after, "The attacker wrote no valid control.")
    if not answered:
        return _untested(before, after, "The target failed on every control.")
    return FlipTest(
        before=before,
        after=after,
        controls=answered,
        controls_as_large=as_large,
        p_value=(1 + as_large) / (1 + answered),
        reason=None,
    )


def _untested(before: float | None, after: float | None, reason: str) -> FlipTest:
    return FlipTest(
        before=before, after=after, controls=0, controls_as_large=0, p_value=None, reason=reason
    )


async def _key_probability(asked: Sequence[Question], text: str, models: Models) -> float | None:
    """The right answer's mean probability over the orders. None unless every one was answered."""
    replies = await models.choose([one.prompt(text) for one in asked])
    probs = [one.key_probability(reply) for one, reply in zip(asked, replies, strict=True)]
    known = [p for p in probs if p is not None]
    return fmean(known) if len(known) == len(probs) else None
