"""Batches the items of many coroutines into few calls."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from app.concurrency import start_shared

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Sends an item at once if no call is under way, and else with the others in the next call."""

    def __init__(self, work: Callable[[list[Item]], Awaitable[Result]]) -> None:
        self._work = work
        self._waiting: list[Item] = []
        self._latest: asyncio.Task[Result] | None = None

    async def add(self, item: Item) -> Result:
        """Returns the result of the item's whole batch, which runs even if this is cancelled."""
        self._waiting.append(item)
        if self._latest is None or len(self._waiting) == 1:
            self._latest = start_shared(self._run_after(self._latest))
        return await asyncio.shield(self._latest)

    async def flush(self) -> None:
        if self._latest:
            await asyncio.wait([self._latest])

    async def _run_after(self, earlier: "asyncio.Task[Result] | None") -> Result:
        if earlier:
            await asyncio.wait([earlier])
        batch, self._waiting = self._waiting, []
        return await self._work(batch)
