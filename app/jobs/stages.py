"""Supervises a run's stages: stops them with the run, and waits out database outages."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import structlog

from app.errors import PhrasegateError
from app.schemas.run import RunError
from app.store import runs
from app.store.database import UNAVAILABLE, Database
from app.store.runs import Attempt

T = TypeVar("T")

_log = structlog.get_logger(__name__)
_CHECK_SECONDS = 0.5


class Supervisor:
    """Turns a stage's exception into a failed run. DBOS would store it, and it may quote a note."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._working: set[asyncio.Task[Any]] = set()
        self._is_stopping = False

    async def run(self, attempt: Attempt, work: Callable[[], Awaitable[T]]) -> T | None:
        """The work's result, or None if the run has ended or the work ended it."""
        while not self._is_stopping:
            try:
                result = await self._failing_the_run(attempt, work)
            except UNAVAILABLE:
                _log.warning("waiting for the database", run=attempt.run.id, exc_info=True)
                await asyncio.sleep(2)
            else:
                if not self._is_stopping:
                    return result
        # Returning would record the stage as done. Left pending, it passes to the next worker.
        await asyncio.Event().wait()
        return None

    async def stop(self) -> None:
        self._is_stopping = True
        for task in self._working:
            task.cancel()
        await asyncio.gather(*self._working, return_exceptions=True)

    async def _failing_the_run(
        self, attempt: Attempt, work: Callable[[], Awaitable[T]]
    ) -> T | None:
        try:
            return await self._while_active(attempt, work)
        except UNAVAILABLE:
            raise
        except PhrasegateError as error:
            _log.warning("run failed", run=attempt.run.id, code=error.code, cause=error.message)
            message = f"{error.field}: {error.message}" if error.field else error.message
            failure = RunError(code=error.code, message=message)
        except Exception as error:
            _log.exception("run broke", run=attempt.run.id)
            message = (
                f"An unexpected {type(error).__name__} stopped the run. The log has its place."
            )
            failure = RunError(code="internal_error", message=message)
        await self._database.run(runs.fail, attempt, failure)
        return None

    async def _while_active(self, attempt: Attempt, work: Callable[[], Awaitable[T]]) -> T | None:
        """Stops the work, and so frees the GPU, soon after a cancel or a delete."""
        if not await self._database.run(runs.is_active, attempt) or self._is_stopping:
            return None
        task, is_active = asyncio.ensure_future(work()), True
        self._working.add(task)
        try:
            while is_active and not self._is_stopping:
                await asyncio.wait([task], timeout=_CHECK_SECONDS)
                if task.done() and not self._is_stopping:
                    return task.result()
                # The work goes on through an outage, or the replies that it holds would be lost.
                with suppress(*UNAVAILABLE):
                    is_active = await self._database.run(runs.is_active, attempt)
            return None
        finally:
            self._working.discard(task)
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
