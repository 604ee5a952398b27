"""Identifies the caller by API key. Until a key exists, only this machine may call."""

import ipaddress
import math
import time
from urllib.parse import quote, urlencode, urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.access.keyring import Keyring
from app.api.http.problems import database_unavailable, problem
from app.schemas.access import DEFAULT_TEAM, Caller
from app.settings import Settings
from app.store.database import UNAVAILABLE

COOKIE = "phrasegate_key"
SIGN_IN = "/ui/sign-in"
CONTRIBUTE = "/ui/contribute"

_HEALTH_PATHS = frozenset({"/healthz", "/readyz"})
_PUBLIC_PATHS = frozenset({"/", "/docs", "/openapi.json", SIGN_IN, "/ui/sign-out"})
# These take a collection's token in place of a key.
_INVITED_PATHS = frozenset({CONTRIBUTE, "/v1/invitation", "/v1/invitation/contributions"})
_THIS_MACHINE = Caller(DEFAULT_TEAM, "this machine")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AuthenticationMiddleware:
    """Refuses unknown callers and those past their rate limit, before any body is parsed."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._rate = RateLimitItemPerMinute(settings.requests_per_minute)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] not in _HEALTH_PATHS:
            try:
                refusal = await self._admit(scope, scope["app"].state.keyring)
            except UNAVAILABLE as error:
                refusal = await database_unavailable(Request(scope), error)
        await (refusal or self._app)(scope, receive, send)

    async def _admit(self, scope: Scope, keyring: Keyring) -> Response | None:
        headers, state = Headers(scope=scope), scope.setdefault("state", {})
        if not await keyring.is_locked():
            state["caller"] = _THIS_MACHINE
            return _refuse_foreign(scope, headers)
        path = scope["path"]
        if path in _PUBLIC_PATHS or path in _INVITED_PATHS or path.startswith("/ui/static/"):
            return None
        is_page = f"{path}/".startswith("/ui/")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        caller = None
        if scheme.lower() == "bearer":
            caller = await keyring.caller(key.strip(), is_scrape=path == "/metrics")
        elif is_page and (key := Request(scope).cookies.get(COOKIE, "")):
            caller = await keyring.caller(key, is_scrape=False)
        if caller is None and is_page:
            return RedirectResponse(_sign_in_address(scope), 303)
        if caller is None:
            detail = "Send a valid API key as `Authorization: Bearer KEY`."
            return problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})
        state["caller"] = caller
        return self._refuse_over_rate_limit(caller.key_id) if caller.key_id else None

    def _refuse_over_rate_limit(self, key_id: str) -> Response | None:
        if self._limiter.hit(self._rate, key_id):
            return None
        left = self._limiter.get_window_stats(self._rate, key_id).reset_time - time.time()
        detail = f"This key is past its limit of {self._rate.amount:,} requests a minute."
        retry = {"Retry-After": str(max(math.ceil(left), 1))}
        return problem(429, "too_many_requests", detail, headers=retry)


def _sign_in_address(scope: Scope) -> str:
    """It leads back to the page that was asked for. A form that was sent cannot be returned to."""
    query = scope["query_string"].decode("latin-1")
    asked = quote(scope["path"]) + (f"?{query}" if query else "")
    if scope["method"] != "GET" or asked in ("/ui", "/ui/"):
        return SIGN_IN
    return f"{SIGN_IN}?{urlencode({'next': asked})}"


def _refuse_foreign(scope: Scope, headers: Headers) -> Response | None:
    """Refuses a foreign Host or Origin, or any web page could call through the user's browser."""
    host = headers.get("host", "")
    try:
        names = [urlsplit(f"//{host}").hostname or "", scope["server"][0]]
    except ValueError:
        names = [""]
    if all(map(is_loopback, names)) and headers.get("origin") in (None, f"http://{host}"):
        return None
    detail = (
        "With no API key, this service refuses a foreign Host or Origin. "
        "Call it as localhost, or make a key with `phrasegate keys create`."
    )
    return problem(403, "foreign_origin", detail)
