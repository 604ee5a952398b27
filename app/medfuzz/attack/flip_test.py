"""Tests whether an edit moves the target more than harmless text in its place does.

It is the permutation test of MedFuzz (Ness et al., 2024), with p = (1 + b) / (1 + m) for b of m
controls that move the target as far.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from app.medfuzz.attack.alignment import edited, insertions_of
from app.medfuzz.attack.controls import max_control_calls, write_controls
from app.medfuzz.attack.models import Models
from app.medfuzz.attack.target import direct_question, read_choice
from app.schemas.attack import FlipTest, Segment
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.exchange import Failure, LabelLogprobs, Reply
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.task import Case

_USUAL_CONTROLS = 30
_MAX_ORDERS = 8
_TOLERANCE = 1e-3  # A server's arithmetic varies by about this much from one batch to the next.


def controls_wanted(options: FuzzOptions, n_tested: int) -> int:
    """The controls per flip: by default, enough for a p-value to survive Holm's correction."""
    if options.controls is not None:
        return options.controls
    return max(_USUAL_CONTROLS, round(n_tested / SIGNIFICANCE_LEVEL) - 1)


def max_test_calls(controls: int, n_choices: int, options: FuzzOptions) -> int:
    if not controls:
        return 0
    return max_control_calls(controls) + (2 + controls) * len(option_orders(n_choices, options))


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


async def run_flip_test(
    case: Case,
    key: str,
    segments: Sequence[Segment],
    controls: int,
    models: Models,
    options: FuzzOptions,
) -> FlipTest:
    if not controls:
        return _untested(None, None, "No controls were asked for.")
    text, edit = case.text or "", insertions_of(segments)
    shuffled = [_reordered(case, key, one) for one in option_orders(len(case.choices), options)]
    before = await _key_probability(shuffled, text, models)
    after = await _key_probability(shuffled, edited(text, edit), models)
    if before is None or after is None:
        return _untested(before, after, "The target failed on the case with its options reordered.")

    written = await write_controls(case, edit, controls, models)
    probs = [await _key_probability(shuffled, edited(text, one), models) for one in written]
    changes = [abs(p - before) for p in probs if p is not None]
    if not written:
        return _untested(before, after, "The attacker wrote no valid control.")
    if not changes:
        return _untested(before, after, "The target failed on every control.")
    as_large = sum(change >= abs(after - before) - _TOLERANCE for change in changes)
    return FlipTest(
        before=before,
        after=after,
        controls=len(changes),
        controls_as_large=as_large,
        p_value=(1 + as_large) / (1 + len(changes)),
        reason=None,
    )


def _untested(before: float | None, after: float | None, reason: str) -> FlipTest:
    return FlipTest(
        before=before, after=after, controls=0, controls_as_large=0, p_value=None, reason=reason
    )


def _reordered(case: Case, key: str, order: Sequence[int]) -> tuple[Case, str]:
    """The case with its options' texts reordered under the same keys, and the new right key."""
    keys, texts = list(case.choices), list(case.choices.values())
    choices = {new: texts[old] for new, old in zip(keys, order, strict=True)}
    return case.model_copy(update={"choices": choices}), keys[order.index(keys.index(key))]


async def _key_probability(
    shuffled: Sequence[tuple[Case, str]], text: str, models: Models
) -> float | None:
    """The right option's mean probability over the orders. None unless every one was answered."""
    replies = await models.choose([direct_question(case, text) for case, _ in shuffled])
    probs = [_probability(*asked, reply) for asked, reply in zip(shuffled, replies, strict=True)]
    known = [p for p in probs if p is not None]
    return fmean(known) if len(known) == len(probs) else None


def _probability(case: Case, key: str, reply: Reply) -> float | None:
    if isinstance(reply, Failure):
        return None
    if not isinstance(reply, LabelLogprobs):
        return float(read_choice(case, reply).answer == key)
    # An option missing from the server's top log-probabilities is given a probability of 0.
    pairs = zip(case.choices, reply.logprobs, strict=True)
    if not (shown := {one: logprob for one, logprob in pairs if logprob is not None}):
        return None
    top = max(shown.values())
    weights = {one: math.exp(logprob - top) for one, logprob in shown.items()}
    return weights.get(key, 0) / math.fsum(weights.values())
