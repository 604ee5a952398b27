"""The access log and the HTTP metrics."""

import time
from http import HTTPMethod

import structlog
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.http.problems import problem
from app.telemetry import HTTP_REQUESTS, HTTP_SECONDS

_log = structlog.get_logger(__name__)
_CLIENT_LEFT = 499


class RequestLoggingMiddleware:
    """Counts, times and logs each request, and answers 500 to an unhandled exception."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        status, started = None, time.perf_counter()

        async def noting_status(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
            await send(message)

        try:
            await self._app(scope, receive, noting_status)
        except ClientDisconnect:
            status = _CLIENT_LEFT
        except Exception:
            _log.exception("request broke")
            if status is None:
                detail = "The service hit an unexpected error. The log has its place."
                await problem(500, "internal_error", detail)(scope, receive, noting_status)
        finally:
            # The route's template, not the path: labels stay few, and hold nothing from a caller.
            route = getattr(scope.get("route"), "path", "unmatched")
            method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
            seconds = time.perf_counter() - started
            HTTP_REQUESTS.labels(method, route, status or _CLIENT_LEFT).inc()
            HTTP_SECONDS.labels(method, route).observe(seconds)
            log = _log.debug if method == "GET" and status in (200, 202) else _log.info
            log("request", method=method, route=route, status=status, seconds=round(seconds, 3))
