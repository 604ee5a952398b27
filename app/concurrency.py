"""Runs coroutines side by side, and lets them finish before a process stops."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")


async def gather(coroutines: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Returns results in order. The first error cancels the rest, and is raised unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(coroutine) for coroutine in coroutines]
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [task.result() for task in tasks]


def start_shared(coroutine: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
    """Starts a task that any number may await. If none does, its error is not logged."""
    task = asyncio.create_task(coroutine)
    task.add_done_callback(lambda done: done.cancelled() or done.exception())
    return task


class Drain:
    """Lets work that is under way end before a process stops, and lets no more begin."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline: float | None = None
        self._under_way = 0

    @property
    def has_begun(self) -> bool:
        return self._deadline is not None

    def begin(self) -> None:
        self._deadline = self._deadline or time.monotonic() + self._seconds

    async def wait(self) -> None:
        self.begin()
        while self._under_way and time.monotonic() < (self._deadline or 0):  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    @asynccontextmanager
    async def unit(self) -> AsyncIterator[None]:
        """Wraps a call to a model and the storing of its reply, which a stop waits for."""
        if self.has_begun:
            await asyncio.Event().wait()  # Blocks until cancelled. Another worker takes over.
        self._under_way += 1
        try:
            yield
        finally:
            self._under_way -= 1
