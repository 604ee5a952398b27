"""Recognises a model by its signature: its answers to fixed questions. A name can be reused."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from app.backends.protocol import Backend
from app.errors import PromptRejected
from app.schemas.exchange import (
    Decoding,
    Generation,
    LabelLogprobs,
    Prompt,
    Reply,
    TokenUsage,
    Wording,
)
from app.schemas.model import BackendInfo
from app.schemas.options import Scoring

# Gaps in log-probability. Float32 repeats to 0.001. Half precision may not, and loses cache hits.
_MAX_GAP_IF_SAME = 0.02
# These two limits are on the mean gap, and allow for half precision.
_MEAN_GAP_IF_ALIKE = 0.1
_MEAN_GAP_IF_ANOTHER = 0.25
_WORDINGS = (Wording(("Yes",)), Wording(("No",)), Wording(("A",)), Wording(("The",)))
# Stored signatures are answers to these exact words, so they must not change.
_QUESTIONS = (
    "Hello. Is fever a sign of infection?",
    "Hello. Should warfarin be stopped before surgery?",
    "Hello. Will an 80-year-old with sepsis go home tomorrow?",
)
_DECODING = Decoding(max_tokens=24)


async def take_signature(
    backend: Backend, scoring: Scoring, template_kwargs: Mapping[str, Any]
) -> list[LabelLogprobs | Generation]:
    """Asks the fixed questions. The signature is empty unless the model answers them all."""
    prompts = [Prompt(one, None, _WORDINGS, template_kwargs) for one in _QUESTIONS]
    replies: Sequence[Reply]
    try:
        if scoring == "generate" and backend.info.kind == "openai_compatible":
            replies = await backend.generate(prompts, _DECODING, TokenUsage())
        else:
            replies = await backend.score(prompts, TokenUsage())
    except PromptRejected:
        return []
    answers = [reply for reply in replies if isinstance(reply, LabelLogprobs | Generation)]
    return answers if len(answers) == len(prompts) else []


def agreement(model: BackendInfo) -> Callable[[Sequence[Reply], Sequence[Reply]], bool]:
    """The test of whether two sets of replies match. It is looser if the revision is pinned."""
    return _are_alike if model.revision else _are_same


def _are_same(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    """Whether the replies are equal to within rounding."""
    return len(first) == len(second) and all(map(_is_same, first, second))


def _are_alike(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    """Whether the replies are equal to within a busy GPU's noise, which can change a word."""
    pairs = list(zip(first, second, strict=False))
    if gaps := [gap for pair in pairs for gap in _gaps(*pair)]:
        return sum(gaps) <= _MEAN_GAP_IF_ALIKE * len(gaps)
    return 2 * sum(one == other for one, other in pairs) > len(pairs)


def are_far_apart(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    gaps = [gap for pair in zip(first, second, strict=False) for gap in _gaps(*pair)]
    return sum(gaps) > _MEAN_GAP_IF_ANOTHER * len(gaps)


def _is_same(first: Reply, second: Reply) -> bool:
    if isinstance(first, LabelLogprobs) and isinstance(second, LabelLogprobs):
        hidden = [[logprob is None for logprob in one.logprobs] for one in (first, second)]
        gaps = _gaps(first, second)
        return hidden[0] == hidden[1] and bool(gaps) and max(gaps) <= _MAX_GAP_IF_SAME
    return first == second


def _gaps(first: Reply, second: Reply) -> list[float]:
    if not (isinstance(first, LabelLogprobs) and isinstance(second, LabelLogprobs)):
        return []
    pairs = zip(first.logprobs, second.logprobs, strict=True)
    return [abs(one - other) for one, other in pairs if one is not None and other is not None]
