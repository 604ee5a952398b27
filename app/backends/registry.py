"""Knows which models there are, and opens a backend for one."""

import asyncio
import importlib.util
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from app.backends.chat import ChatBackend
from app.backends.protocol import Backend
from app.backends.server import Json, Refused, Server
from app.backends.token_backend import TokenBackend
from app.backends.vllm import VllmEngine, lacks_chat_template
from app.concurrency import gather
from app.errors import BackendError, BackendUnavailable, UnknownModel, listed, quoted
from app.schemas.model import BackendInfo, Model, ModelPage
from app.settings import Settings

if TYPE_CHECKING:
    from app.backends.local.engine import LocalEngine

_ASSUMED_CONTEXT_TOKENS = 4096


@dataclass(frozen=True)
class _Served:
    """One model on one server."""

    server: Server
    name: str
    weights: str
    context_tokens: int | None


class Registry:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._servers = [Server(server, settings) for server in settings.all_servers]
        self._last_seen: dict[Server, dict[str, _Served]] = {}
        self._local: dict[str, LocalEngine] = {}
        self._loading = asyncio.Lock()

    async def aclose(self) -> None:
        for server in self._servers:
            await server.close()

    async def models(self) -> ModelPage:
        failures = await self._discover()
        models: dict[str, Model] = {}
        # Servers that answer come last, so that they describe a model with several replicas.
        for server in sorted(self._last_seen, key=lambda server: server not in failures):
            for name, served in self._last_seen[server].items():
                models[name] = Model(
                    id=name,
                    location="server",
                    available=server not in failures,
                    context_tokens=served.context_tokens,
                    revision=server.settings.revision,
                )
        for name in self._settings.local_models:
            info = self._local[name].info if name in self._local else None
            models[name] = Model(
                id=name,
                location="local",
                available=_has_local_extra(),
                context_tokens=info.context_tokens if info else None,
                revision=info.revision if info else None,
            )
        return ModelPage(
            items=[models[name] for name in sorted(models)],
            unreachable_servers=[failure.message for failure in failures.values()],
        )

    def has_seen(self, model: str) -> bool:
        return any(model in served for served in self._last_seen.values())

    async def open(self, model: str, *, patient: bool) -> list[Backend]:
        """A backend for each replica that answers. Only a patient caller waits out retries."""
        if model in self._settings.local_models:
            return [TokenBackend(await self._local_engine(model))]
        failures = await self._discover()
        if patient and failures and not self._replicas(model, failures):
            failures = await self._discover(patient=True)
        if replicas := self._replicas(model, failures):
            return await gather(_connect(served, patient) for served in replicas)
        if failures:
            causes = " ".join(failure.message for failure in failures.values())
            if self.has_seen(model) or not self._last_seen.keys() >= failures.keys():
                is_down = any(isinstance(one, BackendUnavailable) for one in failures.values())
                raise (BackendUnavailable if is_down else BackendError)(causes)
        known = {name for served in self._last_seen.values() for name in served}
        known.update(self._settings.local_models)
        advice = (
            f"The known models are: {listed(sorted(known))}."
            if known
            else "No model is configured: set PHRASEGATE_VLLM_URLS or PHRASEGATE_LOCAL_MODELS."
        )
        name = repr(model) if " " not in model else quoted(model)
        raise UnknownModel(f"The model {name} is not known. {advice}", field="model")

    def _replicas(self, model: str, failures: dict[Server, BackendError]) -> list[_Served]:
        return [
            self._last_seen[server][model]
            for server in self._servers
            if server not in failures and model in self._last_seen[server]
        ]

    async def _discover(self, *, patient: bool = False) -> dict[Server, BackendError]:
        failures = {}

        async def ask(server: Server) -> None:
            asked = server if patient else server.impatient()
            try:
                self._last_seen[server] = await asked.probe(
                    "/v1/models", None, lambda reply: _served_models(server, reply)
                )
            except Refused as refusal:
                check = "API key" if refusal.status in (401, 403) else "address"
                failures[server] = BackendError(f"{refusal.message} Check its {check}.")
            except BackendError as error:
                failures[server] = error

        await gather(ask(server) for server in self._servers)
        return failures

    async def _local_engine(self, model: str) -> "LocalEngine":
        if not _has_local_extra():
            raise BackendError(
                "Running a model in process needs the extra `local`: pip install '.[local]'. "
                "Or set PHRASEGATE_VLLM_URLS to use a server."
            )
        async with self._loading:
            if model not in self._local:
                self._local[model] = await asyncio.to_thread(self._load, model)
        return self._local[model]

    def _load(self, model: str) -> "LocalEngine":
        from app.backends.local.engine import LocalEngine  # The base install has no torch.

        return LocalEngine(model, self._settings.local_dtype)


def _has_local_extra() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


def _served_models(server: Server, reply: Json) -> dict[str, _Served]:
    settings = server.settings
    cards = [card for card in reply["data"] if settings.model in (None, card["id"])]
    if settings.alias and len(cards) > 1:
        raise BackendError(
            f"The server {server.name} has several models. Set `model` beside its `alias`."
        )
    return {
        settings.alias or card["id"]: _Served(
            server,
            name=card["id"],
            weights=card.get("root") or card["id"],
            context_tokens=settings.context_tokens or card.get("max_model_len"),
        )
        for card in cards
    }


async def _connect(served: _Served, patient: bool) -> Backend:
    """The fast path if the server tokenizes as vLLM does, and otherwise chat completions."""
    server = served.server if patient else served.server.impatient()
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
    if is_vllm:
        return TokenBackend(VllmEngine(server, served.name, info, is_chat=is_chat))
    return ChatBackend(server, served.name, info)


async def _optional(server: Server, path: str, body: Json | None) -> Any:
    try:
        return await server.probe(path, body, lambda reply: reply)
    except Refused as refusal:
        return refusal
