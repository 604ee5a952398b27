"""Estimates the tokens that a request will cost, from a sample of its cases."""

import os
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from app.errors import PromptRejected
from app.inference.context import EvalContext
from app.inference.few_shot import ExamplePool
from app.inference.prompt_samples import rounds_of
from app.inference.token_budget import decoding_of, tokens_of_turns
from app.schemas.evaluation import TokenEstimate
from app.schemas.exchange import Exchange, Prompt
from app.schemas.stored import StoredCase

SAMPLED_CASES = 32
# A caller is waiting, and each count is a request to the server.
_MAX_COUNTS = 500
# The template's tokens after the message, which no two variants share.
_REPLY_CUE = 5


class _Tally:
    """Sums the tokens of prompts, counting each distinct piece of text once, so roughly."""

    def __init__(self, context: EvalContext) -> None:
        self._backend = context.backend
        self.counted: dict[str, int] = {"": 0}
        self.frames: dict[tuple[str | None, tuple[Exchange, ...]], int] = {}
        """The tokens of a prompt whose last turn is empty, by the turns before that."""
        self.prompts = self.sent = self.distinct = 0

    async def count(self, text: str) -> int:
        if text not in self.counted:
            self.counted[text] = await self._backend.count_tokens(text)
        return self.counted[text]

    async def add(self, prompts: Sequence[Prompt], turns: Sequence[Sequence[int]]) -> None:
        """`turns` has the tokens that each turn of each challenge adds to these prompts."""
        before = self.sent
        await self._add_firsts(prompts)
        firsts = self.sent - before
        for added in turns:
            self.prompts += len(prompts) * len(added)
            self.sent += firsts * len(added) + len(prompts) * sum(accumulate(added))
            self.distinct += len(prompts) * sum(added)

    async def _add_firsts(self, prompts: Sequence[Prompt]) -> None:
        self.prompts += len(prompts)
        for frame in {(prompt.system, prompt.history) for prompt in prompts}:
            same = [prompt for prompt in prompts if (prompt.system, prompt.history) == frame]
            if frame not in self.frames:
                blank = Prompt("", frame[0], (), same[0].template_kwargs, history=frame[1])
                self.frames[frame] = await self._backend.count_prompt_tokens(blank)
            shared = _common_start([prompt.user for prompt in same])
            opening = await self.count(shared) + self.frames[frame]
            rests = [await self.count(prompt.user[len(shared) :]) for prompt in same]
            self.sent += opening * len(same) + sum(rests)
            self.distinct += opening + sum(rests) + _REPLY_CUE * (len(same) - 1)


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071


async def estimate_tokens(
    context: EvalContext, sample: Sequence[StoredCase], pool: ExamplePool | None
) -> TokenEstimate | None:
    spec, tally, sampled, openings = context.spec, _Tally(context), 0, []
    if spec.options.extraction == "recursive":
        return None
    turns = await tokens_of_turns(context.backend, spec)
    for case in sample:
        if len(tally.counted) + len(tally.frames) > _MAX_COUNTS:
            break
        sampled += 1
        # The case as given comes first, once in each order, and only it is challenged.
        pushed = iter([turns] * spec.orders)
        with suppress(PromptRejected):
            async for prompts in rounds_of(context, case, pool):
                await tally.add(prompts, next(pushed, ()))
                pairs = zip(context.builders, prompts, strict=True)
                starts = [builder.case_in_system(one) or one.opening for builder, one in pairs]
                openings.append(_common_start(starts))
    # Fixed examples are computed once for the whole run.
    everywhere = await tally.count(_common_start(openings)) if len(openings) > 1 else 0
    scale = spec.n_selected / sampled
    askings = scale * spec.options.repeats / spec.orders
    return TokenEstimate(
        prompt=round(tally.sent * askings),
        computed_prompt=round((tally.distinct - everywhere * len(openings)) * scale) + everywhere,
        max_completion=round(tally.prompts * askings) * decoding_of(spec).max_tokens,
        sampled_cases=sampled,
    )
