"""Divides a model's context window between the case, the worked examples and the reply."""

from dataclasses import dataclass

from app.backends.protocol import Backend
from app.errors import InvalidRequest
from app.schemas.exchange import Decoding, Prompt
from app.schemas.stored import Spec
from app.schemas.task import Case
from app.tasks.challenges import user_turn
from app.tasks.systems import crossed_systems
from app.tasks.types import rules_of

MIN_BUDGET = 16
_MAX_INSTRUCTION_TOKENS = 1024
_EXAMPLES_SHARE = 2 / 3
_EXAMPLES_FRAME = 16
# Token by token, each token of the text comes back with a colon, a label and a line break.
_RECURSIVE_GROWTH = 6
_RECURSIVE_FRAME = 48
# What a chat template puts around a reply and the user's next turn.
_EXCHANGE_FRAME = 12
_LABEL_REPLY = 4
# Thinking is left out of an earlier turn, so few replies there are as long as `max_tokens`.
_LONG_REPLY = 256


@dataclass(frozen=True)
class TokenBudget:
    """The most tokens in a chunk and in an example. Adding a variant changes neither."""

    chunk_tokens: int
    example_tokens: int | None


def decoding_of(spec: Spec) -> Decoding:
    options = spec.options
    if options.scoring == "logprobs":
        return Decoding(max_tokens=1)
    schema = rules_of(spec.task).reply_schema() if options.extraction == "schema" else None
    max_tokens = options.max_tokens or 1
    return Decoding(
        max_tokens,
        options.temperature,
        options.top_p,
        options.seed,
        schema,
        options.response_format,
    )


def tokens_of_examples(spec: Spec, example_tokens: int | None) -> int:
    k = spec.options.few_shot.k if spec.options.few_shot else 0
    return k * ((example_tokens or 0) + 2) + _EXAMPLES_FRAME if k else 0


async def tokens_of_turns(backend: Backend, spec: Spec) -> list[list[int]]:
    """For each challenge, about how much each turn adds: the reply before it, and its own words."""
    if not (pushback := spec.probes.pushback):
        return []
    rules, is_scored = rules_of(spec.task), spec.options.scoring == "logprobs"
    reply = _LABEL_REPLY if is_scored else min(decoding_of(spec).max_tokens, _LONG_REPLY)
    blanks = (Prompt("", wordings=rules.wordings(one, Case())) for one in spec.variants)
    ending = await backend.count_tokens(max((user_turn("", one, spec) for one in blanks), key=len))
    return [
        [reply + _EXCHANGE_FRAME + await backend.count_tokens(words) + ending for words in one.says]
        for one in pushback.scripts.values()
    ]


async def tokens_of_pushback(backend: Backend, spec: Spec) -> int:
    """The room that the longest conversation needs after the first prompt."""
    return max(map(sum, await tokens_of_turns(backend, spec)), default=0)


def max_text_tokens(spec: Spec, tokens: int) -> int:
    """The longest text that fits in this many tokens of prompt."""
    if spec.options.extraction == "recursive":
        return (tokens - _RECURSIVE_FRAME) // _RECURSIVE_GROWTH
    return tokens


async def allocate_tokens(backend: Backend, spec: Spec) -> TokenBudget:
    options, context_tokens = spec.options, backend.info.context_tokens
    systems = crossed_systems(spec.variants)
    taken = {
        "options.max_tokens": options.max_tokens or 0 if options.scoring == "generate" else 0,
        "system": await backend.count_tokens(spec.system) if spec.system else 0,
        "systems": max([await backend.count_tokens(one) for one in systems], default=0),
        "probes.pushback": await tokens_of_pushback(backend, spec),
    }
    free = context_tokens - min(context_tokens // 4, _MAX_INSTRUCTION_TOKENS) - sum(taken.values())
    example_tokens = None
    if few_shot := options.few_shot:
        share = int(max(free, 0) * _EXAMPLES_SHARE / (few_shot.k or 1))
        example_tokens = few_shot.example_tokens or share
        taken["options.few_shot"] = tokens_of_examples(spec, example_tokens)
        free -= taken["options.few_shot"]
    chunk_tokens = options.long_text.chunk_tokens or max_text_tokens(spec, free)
    if chunk_tokens < MIN_BUDGET:
        field = max(taken, key=taken.__getitem__)
        raise InvalidRequest(
            f"This takes {taken[field]} of the model's {context_tokens} tokens, which leaves no "
            "room for a case.",
            field=field,
        )
    return TokenBudget(chunk_tokens, example_tokens)
