"""vLLM's fast path: one batched request per case, reading chosen tokens through the prefix cache.

`echo` and `prompt_logprobs` would give the same numbers, but bypass that cache.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from app.backends.http.openai_format import Json, ordered_choices, sampling_fields
from app.backends.http.server import Refused, Server
from app.backends.tokens.engine import (
    Encoded,
    NextTokens,
    TemplateRefused,
    Tokens,
    Wanted,
    messages,
    plain_text,
)
from app.concurrency import gather
from app.schemas.exchange import Decoding, Generation, Prompt, TokenUsage
from app.schemas.model import BackendInfo, ScoringMethod
from app.text import storable

T = TypeVar("T")

_MAX_TOKEN_IDS = 128
_MAX_PROMPTS = 256
_TOP_K = 20

_Step = dict[int, float]
"""Log-probabilities by token."""


def lacks_chat_template(refusal: Refused) -> bool:
    return "provide a chat template" in refusal.explanation


class VllmEngine:
    """The `Engine` for a model on a vLLM server."""

    def __init__(
        self,
        server: Server,
        model: str,
        info: BackendInfo,
        cache_salt: str | None,
        *,
        is_chat: bool,
    ) -> None:
        self.info = info
        self._server = server
        self._model = model
        self._is_chat = is_chat
        self._salt = {"cache_salt": cache_salt} if cache_salt else {}
        self._method: ScoringMethod | None = None

    async def logprob_method(self) -> ScoringMethod:
        if self._method is None:
            # An older server ignores `logprob_token_ids` and still answers 200.
            unlikely = frozenset({11, 12, 13})
            request = self._read_request(["Hello"], unlikely, exact=True)
            (step,) = await self._server.ask("/v1/completions", request, partial(_steps, 1))
            self._method = "logprob_token_ids" if unlikely <= step.keys() else "top_k"
        return self._method

    async def tokenize(self, text: str) -> Tokens:
        return await self._tokenize({"prompt": text, "add_special_tokens": False})

    async def tokenize_chat(self, prompt: Prompt) -> Tokens:
        if not self._is_chat:
            return await self._tokenize({"prompt": plain_text(prompt), "add_special_tokens": True})
        try:
            return await self._tokenize(
                {"messages": messages(prompt), "chat_template_kwargs": dict(prompt.template_kwargs)}
            )
        except Refused as refusal:
            raise TemplateRefused(refusal.explanation) from None

    async def detokenize(self, tokens: Tokens) -> str:
        request = {"model": self._model, "tokens": tokens}
        return await self._server.ask("/detokenize", request, lambda r: storable(r["prompt"]))

    async def next_tokens(
        self, prompts: Sequence[Encoded], wanted: Sequence[Wanted], usage: TokenUsage
    ) -> list[NextTokens]:
        reads = [(index, start) for index, starts in enumerate(wanted) for start in starts]
        if len(reads) == len(prompts):
            sequences = await self._of_one_kind(prompts)
        else:
            # Sent as tokens, since as text a label's start could merge with the prompt's end, and
            # in one request, since by a second the note may have left the server's cache.
            tokens = await gather(map(self._as_tokens, prompts))
            sequences = [tokens[index] + start for index, start in reads]
        steps = await self._read(sequences, [wanted[index][start] for index, start in reads], usage)
        in_order = iter(steps)
        return [NextTokens({start: next(in_order) for start in starts}) for starts in wanted]

    async def complete(
        self, prompts: Sequence[Encoded], decoding: Decoding, usage: TokenUsage
    ) -> list[Generation]:
        prompts = await self._of_one_kind(prompts)
        generations = []
        for start in range(0, len(prompts), _MAX_PROMPTS):
            batch = prompts[start : start + _MAX_PROMPTS]
            request = self._request(batch, decoding)
            generations += await self._infer(request, partial(_generations, len(batch)), usage)
        return generations

    async def _read(
        self, prompts: Sequence[Encoded], token_ids: Sequence[frozenset[int]], usage: TokenUsage
    ) -> list[_Step]:
        exact = await self.logprob_method() == "logprob_token_ids"
        steps: dict[int, _Step] = {}
        for indices, ids in _batches(token_ids if exact else [frozenset({0})] * len(prompts)):
            request = self._read_request([prompts[i] for i in indices], ids, exact=exact)
            parse = partial(_steps, len(indices), required=ids if exact else frozenset())
            for index, step in zip(indices, await self._infer(request, parse, usage), strict=True):
                steps.setdefault(index, {}).update(step)
        return [steps[index] for index in range(len(prompts))]

    def _read_request(
        self, prompts: Sequence[Encoded], ids: frozenset[int], *, exact: bool
    ) -> Json:
        asked = {"logprobs": 1, "logprob_token_ids": sorted(ids)} if exact else {"logprobs": _TOP_K}
        request = self._request(prompts, Decoding(max_tokens=1))
        return {**request, **asked, "return_tokens_as_token_ids": True}

    def _request(self, prompts: Sequence[Encoded], decoding: Decoding) -> Json:
        return {
            "model": self._model,
            "prompt": prompts,
            # The chat template has already added the special tokens.
            "add_special_tokens": False,
            **self._salt,
            **sampling_fields(decoding),
        }

    async def _infer(self, request: Json, parse: Callable[[Json], T], usage: TokenUsage) -> T:
        canary = self._request(["Hello"], Decoding(max_tokens=1))
        return await self._server.infer("/v1/completions", request, parse, canary, usage)

    async def _of_one_kind(self, prompts: Sequence[Encoded]) -> Sequence[Encoded]:
        """Makes the prompts all text or all tokens, since one request cannot mix them."""
        if all(isinstance(prompt, str) for prompt in prompts):
            return prompts
        return [await self._as_tokens(prompt) for prompt in prompts]

    async def _as_tokens(self, prompt: Encoded) -> Tokens:
        return await self.tokenize(prompt) if isinstance(prompt, str) else prompt

    async def _tokenize(self, request: Json) -> Tokens:
        return await self._server.ask(
            "/tokenize", {"model": self._model, **request}, lambda reply: tuple(reply["tokens"])
        )


def _batches(token_ids: Sequence[frozenset[int]]) -> Iterator[tuple[list[int], frozenset[int]]]:
    """Yields prompt indices with the token ids to ask for, within the server's limits on both."""
    indices: list[int] = []
    union: frozenset[int] = frozenset()
    for index, ids in enumerate(token_ids):
        ordered = sorted(ids)
        for start in range(0, len(ordered), _MAX_TOKEN_IDS):
            part = frozenset(ordered[start : start + _MAX_TOKEN_IDS])
            if len(union | part) > _MAX_TOKEN_IDS or len(indices) == _MAX_PROMPTS:
                yield indices, union
                indices, union = [], frozenset()
            indices.append(index)
            union |= part
    yield indices, union


def _steps(expected: int, reply: Json, required: frozenset[int] = frozenset()) -> list[_Step]:
    steps = []
    for choice in ordered_choices(reply, expected):
        logprobs = {
            int(name.removeprefix("token_id:")): math.nan if value is None else float(value)
            for name, value in choice["logprobs"]["top_logprobs"][0].items()
        }
        if not logprobs or not required <= logprobs.keys():
            raise ValueError("a token that was asked for is missing")
        steps.append(logprobs)
    return steps


def _generations(expected: int, reply: Json) -> list[Generation]:
    choices = ordered_choices(reply, expected)
    if any(choice["finish_reason"] in ("abort", "error") for choice in choices):
        raise ValueError("the server gave up on a prompt")
    return [Generation(storable(c["text"]), c["finish_reason"] == "length") for c in choices]
