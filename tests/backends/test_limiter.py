import asyncio
from contextlib import suppress

import pytest

from app.backends.http.limiter import Limiter

pytestmark = pytest.mark.anyio


async def most_at_once(limiter, requests, *, refused=False):
    under_way, most = 0, 0

    async def request():
        nonlocal under_way, most
        with suppress(ConnectionError):
            async with limiter.slot() as slot:
                most = max(most, under_way := under_way + 1)
                await asyncio.sleep(0.001)
                under_way -= 1
                if refused:
                    slot.busy_for = 0
                    raise ConnectionError

    await asyncio.gather(*(request() for _ in range(requests)))
    return most


async def test_the_cap_halves_once_for_each_wave_of_refusals_and_grows_back():
    limiter = Limiter("test", 16)
    assert await most_at_once(limiter, 100) == 16
    await most_at_once(limiter, 16, refused=True)
    assert await most_at_once(limiter, 8, refused=True) == 8
    assert await most_at_once(limiter, 5) == 4
    await most_at_once(limiter, 200)
    assert await most_at_once(limiter, 100) == 16


async def test_a_request_that_is_cancelled_keeps_no_slot():
    limiter = Limiter("test", 2)

    async def wait_for_ever():
        async with limiter.slot():
            await asyncio.Event().wait()

    tasks = [asyncio.create_task(wait_for_ever()) for _ in range(6)]
    await asyncio.sleep(0)
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
    assert await most_at_once(limiter, 10) == 2
