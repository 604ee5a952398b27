"""Tells by its answers whether a model is still the same. A name and a path do not say."""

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

# Float32 agrees with itself to 0.001. Half precision may not, which costs only cache hits.
_SAME = 0.02
# These two are means, and allow for half precision.
_ALIKE = 0.1
_ANOTHER_MODEL = 0.25
_WORDINGS = (Wording(("Yes",)), Wording(("No",)), Wording(("A",)), Wording(("The",)))
# A stored signature is of these very words.
_QUESTIONS = (
    "Hello. Is fever a sign of infection?",
    "Hello. Should warfarin be stopped before surgery?",
    "Hello. Will an 80-year-old with sepsis go home tomorrow?",
)
_WRITING = Decoding(max_tokens=24)


async def take_signature(
    backend: Backend, scoring: Scoring, template_kwargs: Mapping[str, Any]
) -> list[LabelLogprobs | Generation]:
    """Its answers to fixed questions. Empty if it gives none."""
    prompts = [Prompt(one, None, _WORDINGS, template_kwargs) for one in _QUESTIONS]
    replies: Sequence[Reply]
    try:
        if scoring == "generate" and backend.info.kind == "openai_compatible":
            replies = await backend.generate(prompts, _WRITING, TokenUsage())
        else:
            replies = await backend.score(prompts, TokenUsage())
    except PromptRejected:
        return []
    answers = [reply for reply in replies if isinstance(reply, LabelLogprobs | Generation)]
    return answers if len(answers) == len(prompts) else []


def agreement(model: BackendInfo) -> Callable[[Sequence[Reply], Sequence[Reply]], bool]:
    """What the cache asks of old and new answers. A revision vouches for the weights."""
    return _are_alike if model.revision else _are_same


def _are_same(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    """To within rounding."""
    return len(first) == len(second) and all(map(_is_same, first, second))


def _are_alike(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    """To within the noise of a busy GPU, which now and then changes a generated word."""
    pairs = list(zip(first, second, strict=False))
    if gaps := [gap for pair in pairs for gap in _gaps(*pair)]:
        return sum(gaps) <= _ALIKE * len(gaps)
    return 2 * sum(one == other for one, other in pairs) > len(pairs)


def are_far_apart(first: Sequence[Reply], second: Sequence[Reply]) -> bool:
    gaps = [gap for pair in zip(first, second, strict=False) for gap in _gaps(*pair)]
    return sum(gaps) > _ANOTHER_MODEL * len(gaps)


def _is_same(first: Reply, second: Reply) -> bool:
    if isinstance(first, LabelLogprobs) and isinstance(second, LabelLogprobs):
        hidden = [[logprob is None for logprob in one.logprobs] for one in (first, second)]
        gaps = _gaps(first, second)
        return hidden[0] == hidden[1] and bool(gaps) and max(gaps) <= _SAME
    return first == second


def _gaps(first: Reply, second: Reply) -> list[float]:
    if not (isinstance(first, LabelLogprobs) and isinstance(second, LabelLogprobs)):
        return []
    pairs = zip(first.logprobs, second.logprobs, strict=True)
    return [abs(one - other) for one, other in pairs if one is not None and other is not None]
