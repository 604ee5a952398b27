"""Gets the replies to a round of prompts: from the cache, or else from the model."""

import hashlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from app.backends.http.server import Refused
from app.concurrency import gather
from app.errors import PromptRejected
from app.hashing import digest
from app.inference.context import EvalContext
from app.inference.token_budget import decoding_of
from app.schemas.exchange import Failure, Generation, LabelLogprobs, Prompt, Reply, TokenUsage
from app.schemas.stored import Plan, StoredCase
from app.telemetry import CACHE_LOOKUPS

Find = Callable[[list[str]], Awaitable[Mapping[str, LabelLogprobs | Generation]]]


@dataclass(frozen=True)
class Question:
    prompt: Prompt
    seed: int | None
    """None at temperature 0."""


@dataclass(frozen=True)
class Answered:
    reply: Reply
    cache_key: str | None = None
    """Set where the reply is new, and may be cached."""


class CachedModel:
    def __init__(self, context: EvalContext, plan: Plan, find: Find | None) -> None:
        self.context = context
        self._decoding = decoding_of(context.spec)
        self._find = find if plan.has_earlier_answers else None
        options, decoding = context.spec.options, vars(replace(self._decoding, seed=0))
        model = [context.spec.model, plan.backend.model_dump(), plan.scoring_method]
        self._shared = digest([model, decoding, options.chat_template_kwargs])

    def question(
        self, prompt: Prompt, case: StoredCase, variant: int, repeat: int, step: int
    ) -> Question:
        """Its seed is the same whatever the order of the cases and variants, and for every form."""
        if not self._decoding.temperature:
            return Question(prompt, None)
        spec = self.context.spec
        name = [spec.options.seed, case.id, step, spec.variants[variant].id, repeat]
        return Question(prompt, int(digest(name)[:7], 16))

    def key(self, question: Question) -> str:
        prompt = question.prompt
        # The message comes last, so nothing in it can pass for another part.
        parts = f"{self._shared}{(prompt.system, prompt.wordings, question.seed)!r}{prompt.user}"
        return hashlib.sha256(parts.encode(errors="surrogatepass")).hexdigest()[:32]

    async def ask(self, questions: Sequence[Question], usage: TokenUsage) -> list[Answered]:
        if self.context.model_state is None:
            return [Answered(reply) for reply in await self.ask_model(questions, usage)]
        keys = [self.key(question) for question in questions]
        cached = await self._find(keys) if self._find else {}
        due = {key: one for key, one in zip(keys, questions, strict=True) if key not in cached}
        new = dict(zip(due, await self.ask_model(list(due.values()), usage), strict=True))
        hits = sum(key in cached for key in keys)
        usage.cache_hits += hits
        CACHE_LOOKUPS.labels("hit").inc(hits)
        CACHE_LOOKUPS.labels("miss").inc(len(keys) - hits)
        return [Answered(new[key], key) if key in new else Answered(cached[key]) for key in keys]

    async def ask_model(self, questions: Sequence[Question], usage: TokenUsage) -> list[Reply]:
        if not self._decoding.temperature:
            return (
                await self._send([one.prompt for one in questions], usage, 0) if questions else []
            )
        # A batch has one seed. Sharing it would give every prompt the same luck.
        singly = await gather(self._send([one.prompt], usage, one.seed or 0) for one in questions)
        return [reply for (reply,) in singly]

    async def _send(self, prompts: Sequence[Prompt], usage: TokenUsage, seed: int) -> list[Reply]:
        backend = self.context.backend
        try:
            if self.context.spec.options.scoring == "logprobs":
                return list(await backend.score(prompts, usage))
            return list(await backend.generate(prompts, replace(self._decoding, seed=seed), usage))
        except PromptRejected as rejection:
            if len(prompts) == 1 or not isinstance(rejection, Refused):
                return [Failure(rejection.message)] * len(prompts)
        # One prompt that is too long gets its whole batch refused.
        singly = await gather(self._send([prompt], usage, seed) for prompt in prompts)
        return [reply for (reply,) in singly]
