"""Joins what many coroutines want done into few calls."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from app.concurrency import start_shared

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Items that arrive while a call is under way go together in the next. Nobody waits idly."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[Result]]) -> None:
        self._work = work
        self._waiting: list[Item] = []
        self._latest: asyncio.Task[Result] | None = None

    async def add(self, item: Item) -> Result:
        """The result of the item's whole batch. It is done even if this caller is cancelled."""
        self._waiting.append(item)
        if self._latest is None or len(self._waiting) == 1:
            self._latest = start_shared(self._run_after(self._latest))
        return await asyncio.shield(self._latest)

    async def settle(self) -> None:
        if self._latest:
            await asyncio.wait([self._latest])

    async def _run_after(self, earlier: "asyncio.Task[Result] | None") -> Result:
        if earlier:
            await asyncio.wait([earlier])
        batch, self._waiting = self._waiting, []
        return await self._work(batch)
