"""The backend for any OpenAI-compatible server."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from app.backends.http.openai_format import Json, ordered_choices, sampling_fields
from app.backends.http.server import Refused, Server
from app.backends.protocol import NOT_A_NUMBER
from app.backends.tokens.engine import messages, plain_text
from app.backends.tokens.label_tokens import IMPOSSIBLE, log_sum
from app.concurrency import gather
from app.errors import InvalidRequest, quoted
from app.schemas.exchange import (
    Decoding,
    Failure,
    Generation,
    LabelLogprobs,
    Prompt,
    TokenUsage,
    Wording,
)
from app.schemas.model import BackendInfo, ScoringMethod
from app.schemas.options import Scoring
from app.text import storable

T = TypeVar("T")

_PATH = "/v1/chat/completions"
_TOP_K = {"logprobs": True, "top_logprobs": 20}
_ONE_TOKEN = Decoding(max_tokens=1)
# With no tokenizer to ask, lengths are estimated, on the high side for clinical English.
_BYTES_PER_TOKEN = 2.5
_TEMPLATE_TOKENS = 40
_CONTROL_TOKEN_START = re.compile(
    r"<(?=[|\uff5c][^<>\s]+>|/?s>|[be]os>|(?:start|end)_of_\w+>)|\[(?=/?(?:INST|SYSTEM_PROMPT)\])"
)


class ChatBackend:
    """Uses chat completions alone, so it sees only the likeliest first tokens of a reply."""

    def __init__(self, server: Server, model: str, info: BackendInfo) -> None:
        self.info = info
        self._server = server
        self._model = model

    async def prepare(self, samples: Sequence[Prompt], scoring: Scoring) -> None:
        probe = replace(samples[0], user="Hello", system=None)
        await self._probe(probe, {}, "model", "The server refused a trivial prompt")
        if any(sample.system for sample in samples):
            cause = "The server does not take a system message"
            await self._probe(replace(probe, system="Be brief."), {}, "system", cause)
        if scoring == "generate":
            return
        for wording in {wording for sample in samples for wording in sample.wordings}:
            if all(len(text.split()) > 1 for text in wording.exact):
                raise InvalidRequest(
                    f"This server shows only a reply's first token, and {quoted(wording.exact[0])} "
                    "is longer. Use `options.scoring: generate`.",
                    field="options.scoring",
                )
        cause = "The server gives no log-probabilities, so use `options.scoring: generate`"
        if not (await self._probe(probe, _TOP_K, "options.scoring", cause)).get("logprobs"):
            raise InvalidRequest(f"{cause}.", field="options.scoring")

    async def logprob_method(self) -> ScoringMethod:
        return "top_k"

    async def count_tokens(self, text: str) -> int:
        return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)

    async def count_prompt_tokens(self, prompt: Prompt) -> int:
        return await self.count_tokens(plain_text(prompt)) + _TEMPLATE_TOKENS

    async def score(
        self, prompts: Sequence[Prompt], usage: TokenUsage
    ) -> list[LabelLogprobs | Failure]:
        return await gather(
            self._infer(
                self._request(prompt, _ONE_TOKEN) | _TOP_K,
                partial(_label_logprobs, prompt.wordings),
                usage,
            )
            for prompt in prompts
        )

    async def generate(
        self, prompts: Sequence[Prompt], decoding: Decoding, usage: TokenUsage
    ) -> list[Generation]:
        return await gather(
            self._infer(self._request(prompt, decoding), _generation, usage) for prompt in prompts
        )

    async def _probe(self, prompt: Prompt, extra: Json, field: str, cause: str) -> Json:
        request = self._request(prompt, _ONE_TOKEN) | extra
        try:
            return await self._server.ask(_PATH, request, lambda reply: dict(reply["choices"][0]))
        except Refused as refusal:
            detail = refusal.explanation or f"HTTP {refusal.status}"
            raise InvalidRequest(f"{cause} ({detail}).", field=field) from None

    async def _infer(self, request: Json, parse: Callable[[Json], T], usage: TokenUsage) -> T:
        canary = self._request(Prompt("Hello"), _ONE_TOKEN)
        return await self._server.infer(_PATH, request, parse, canary, usage)

    def _request(self, prompt: Prompt, decoding: Decoding) -> Json:
        request: Json = {
            "model": self._model,
            "messages": [
                {**message, "content": _escape_control_tokens(message["content"])}
                for message in messages(prompt)
            ],
            **sampling_fields(decoding),
        }
        if prompt.template_kwargs:
            request["chat_template_kwargs"] = dict(prompt.template_kwargs)
        return request


def _escape_control_tokens(text: str) -> str:
    """Puts a zero-width space into text such as `<|im_end|>`, so that it cannot end a turn."""
    return _CONTROL_TOKEN_START.sub("\\g<0>\u200b", text)


def _label_logprobs(wordings: Sequence[Wording], reply: Json) -> LabelLogprobs | Failure:
    (choice,) = ordered_choices(reply, 1)
    steps = choice["logprobs"]["content"]
    top = [(one["token"], one["logprob"]) for step in steps[:1] for one in step["top_logprobs"]]
    if any(logprob is None or math.isnan(logprob) for _, logprob in top):
        return NOT_A_NUMBER
    top = [(token, logprob) for token, logprob in top if logprob > IMPOSSIBLE]
    if not top:
        return LabelLogprobs([None] * len(wordings), hidden_at_most=1)

    spellings = [{*wording.exact, *wording.if_one_token} for wording in wordings]
    shown = [[logprob for token, logprob in top if token in texts] for texts in spellings]
    # A label of several tokens can only be hiding behind a token that starts it.
    least = math.exp(min(logprob for _, logprob in top))
    hidden_at_most = max(
        (
            least * len(texts)
            + sum(
                math.exp(logprob)
                for token, logprob in top
                if any(text.startswith(token) for text in texts)
            )
            for texts, logprobs in zip(spellings, shown, strict=True)
            if not logprobs
        ),
        default=0,
    )
    likeliest = max(top, key=lambda one: one[1])[0]
    return LabelLogprobs(
        [log_sum(logprobs) if logprobs else None for logprobs in shown],
        min(1.0, hidden_at_most),
        None if any(likeliest in texts for texts in spellings) else storable(likeliest),
    )


def _generation(reply: Json) -> Generation:
    (choice,) = ordered_choices(reply, 1)
    return Generation(storable(choice["message"]["content"]), choice["finish_reason"] == "length")
