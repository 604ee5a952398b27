"""Reads a server's list of models, and chooses the backend that suits each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.backends.http.openai_format import Json
from app.backends.http.server import Refused, Server
from app.backends.protocol import Backend, Vectors
from app.backends.providers.chat import ChatBackend
from app.backends.providers.vllm import VllmEngine, lacks_chat_template
from app.backends.tokens.token_backend import TokenBackend
from app.concurrency import gather
from app.errors import BackendError, BackendUnavailable, ModelChanged
from app.schemas.model import BackendInfo

_ASSUMED_CONTEXT_TOKENS = 4096


@dataclass(frozen=True)
class ServedModel:
    """One model on one server."""

    server: Server
    name: str
    weights: str
    context_tokens: int | None

    async def embed(self, texts: Sequence[str]) -> Vectors:
        def parse(reply: Json) -> Vectors:
            by_index = {one["index"]: one["embedding"] for one in reply["data"]}
            return np.array([by_index[index] for index in range(len(texts))], np.float32)

        # A text's opening is enough to find its neighbours.
        request = {"model": self.name, "input": list(texts), "truncate_prompt_tokens": -1}
        return await self.server.ask("/v1/embeddings", request, parse, is_heavy=True)


def served_models(server: Server, reply: Json) -> dict[str, ServedModel]:
    settings = server.settings
    cards = [card for card in reply["data"] if settings.model in (None, card["id"])]
    if settings.alias and len(cards) > 1:
        raise BackendError(
            f"The server {server.name} has several models. Set `model` beside its `alias`."
        )
    return {
        settings.alias or card["id"]: ServedModel(
            server,
            name=card["id"],
            weights=card.get("root") or card["id"],
            context_tokens=settings.context_tokens or card.get("max_model_len"),
        )
        for card in cards
    }


async def connect_any(
    model: str, replicas: list[ServedModel], retry: bool, salt: str | None
) -> list[Backend]:
    """Opens a backend for each replica that answers. It is an error only if none does."""

    async def attempt(served: ServedModel) -> Backend | BackendUnavailable:
        try:
            return await _connect(model, served, retry, salt)
        except BackendUnavailable as error:
            return error

    results = await gather(map(attempt, replicas))
    if backends := [one for one in results if not isinstance(one, BackendUnavailable)]:
        return backends
    raise BackendUnavailable(" ".join(map(str, results)))


async def _connect(model: str, served: ServedModel, retry: bool, salt: str | None) -> Backend:
    """Chooses the vLLM backend if the server tokenizes as vLLM does, and else chat completions."""
    server = served.server if retry else served.server.fail_fast()
    probe = {"model": served.name, "messages": [{"role": "user", "content": "Hello"}]}
    tokenized = await _optional(server, "/tokenize", probe)
    is_chat = isinstance(tokenized, dict) and {"tokens", "max_model_len"} <= tokenized.keys()
    is_vllm = is_chat or (isinstance(tokenized, Refused) and lacks_chat_template(tokenized))
    version = await _optional(server, "/version", None)
    info = BackendInfo(
        kind="vllm" if is_vllm else "openai_compatible",
        version=version.get("version") if isinstance(version, dict) else None,
        weights=served.weights,
        revision=server.settings.revision,
        context_tokens=served.context_tokens or _ASSUMED_CONTEXT_TOKENS,
    )

    def same_weights(reply: Json) -> None:
        now = served_models(server, reply).get(model)
        if now is None or now.weights != served.weights:
            raise ModelChanged(model, served.weights, now.weights if now else "not served")

    server = server.guarded(same_weights)
    if is_vllm:
        return TokenBackend(VllmEngine(server, served.name, info, salt, is_chat=is_chat))
    return ChatBackend(server, served.name, info)


async def _optional(server: Server, path: str, body: Json | None) -> Any:
    try:
        return await server.probe(path, body, lambda reply: reply)
    except Refused as refusal:
        return refusal
