"""Spreads a run's shards over the servers of its model."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from app.backends.protocol import Backend
from app.backends.registry import Registry
from app.concurrency import start_shared
from app.errors import BackendUnavailable, InvalidRequest, UnknownModel
from app.store.runs import Attempt

T = TypeVar("T")
Open = Callable[[], Coroutine[Any, Any, list[T]]]

# Replicas are opened again after this long, to find those that have come back.
_KEPT_SECONDS = 60


async def open_replicas(
    registry: Registry, model: str, field: str, *, retry: bool
) -> list[Backend]:
    """Opens the model's replicas, smallest context first, and refuses any mix of weights."""
    try:
        backends = await registry.open(model, retry=retry)
    except UnknownModel as error:
        raise UnknownModel(error.message, field=field) from None
    if len({backend.info.identity() for backend in backends}) > 1:
        raise InvalidRequest(
            f"The servers of {model!r} differ in weights or revision. "
            "Give each an alias in the settings file.",
            field=field,
        )
    return sorted(backends, key=lambda backend: backend.info.context_tokens)


@dataclass(frozen=True)
class _Opened(Generic[T]):
    replicas: "asyncio.Task[list[T]]"
    expires: float


class Replicas(Generic[T]):
    """The open replicas of each attempt, kept from shard to shard."""

    def __init__(self) -> None:
        self._opened: dict[Attempt, _Opened[T]] = {}

    async def run(
        self, attempt: Attempt, shard: int, open_all: Open[T], work: Callable[[T], Awaitable[None]]
    ) -> None:
        """Does the work on one replica, and again on another if that one stops answering."""
        for tried in itertools.count(1):
            replicas = await self._replicas(attempt, open_all)
            try:
                return await work(replicas[(shard + tried) % len(replicas)])
            except BackendUnavailable:
                self._opened.pop(attempt, None)
                if len(replicas) == 1 or tried > len(replicas):
                    raise
        return None

    async def close(self) -> None:
        opening = [opened.replicas for opened in self._opened.values()]
        for task in opening:
            task.cancel()
        await asyncio.gather(*opening, return_exceptions=True)

    async def _replicas(self, attempt: Attempt, open_all: Open[T]) -> list[T]:
        now = time.monotonic()
        self._opened = {
            key: opened
            for key, opened in self._opened.items()
            if opened.expires > now or not opened.replicas.done()
        }
        if attempt not in self._opened:
            self._opened[attempt] = _Opened(start_shared(open_all()), now + _KEPT_SECONDS)
        return await asyncio.shield(self._opened[attempt].replicas)
