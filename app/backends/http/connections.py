"""Keeps connections to one model server open between requests."""

import ssl
from contextlib import aclosing
from typing import Any

import httpx
from pydantic_core import to_json

from app import __version__
from app.settings import ServerSettings

_CONNECT_SECONDS = 5


class Connections:
    """One transport for each connection, since httpx searches a shared pool on every request.

    A bare transport also follows no redirect, and uses no proxy named in the environment, so
    patient text goes to this server only.
    """

    def __init__(self, settings: ServerSettings) -> None:
        self._url = settings.url
        self._tls = ssl.create_default_context(cafile=settings.ca_file)
        self._headers = {
            "User-Agent": f"phrasegate/{__version__}",
            "Content-Type": "application/json",
        }
        if settings.api_key:
            self._headers["Authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
        self._idle: list[httpx.AsyncHTTPTransport] = []

    async def send(self, path: str, body: dict[str, Any] | None, seconds: float) -> httpx.Response:
        timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
        request = httpx.Request(
            "GET" if body is None else "POST",
            self._url + path,
            headers=self._headers,
            content=None if body is None else to_json(body),
            extensions={"timeout": timeout.as_dict()},
        )
        transport = self._idle.pop() if self._idle else httpx.AsyncHTTPTransport(self._tls)
        try:
            async with aclosing(await transport.handle_async_request(request)) as response:
                await response.aread()
            return response
        finally:
            self._idle.append(transport)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()
