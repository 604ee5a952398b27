"""Who may call. With a key, whoever has it. Without one, only programs on this machine."""

import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.problems import problem
from app.settings import Settings

DEFAULT_TEAM = "default"
PROBES = frozenset({"/healthz", "/readyz"})
_PUBLIC = PROBES | {"/", "/docs", "/openapi.json"}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AccessMiddleware:
    """Runs before a body is read, so that a stranger cannot make the service parse one."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._key = settings.admin_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] not in PROBES:
            refusal = self._refusal(scope["path"], Headers(scope=scope))
            scope.setdefault("state", {})["team"] = DEFAULT_TEAM
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        if self._key is None:
            return _refuse_foreign(headers)
        scheme, _, key = headers.get("authorization", "").partition(" ")
        is_right = secrets.compare_digest(
            key.strip().encode(), self._key.get_secret_value().encode()
        )
        if path in _PUBLIC or (scheme.lower() == "bearer" and is_right):
            return None
        detail = "Send a valid API key as `Authorization: Bearer KEY`."
        return problem(401, "unauthorized", detail, headers={"WWW-Authenticate": "Bearer"})


def _refuse_foreign(headers: Headers) -> Response | None:
    """A web page could otherwise reach a loopback service through the user's browser."""
    host = headers.get("host", "")
    try:
        is_local = is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        is_local = False
    if is_local and headers.get("origin") in (None, f"http://{host}"):
        return None
    detail = (
        "With no API key, this service refuses a foreign Host or Origin. "
        "Call it as localhost, or set PHRASEGATE_ADMIN_KEY."
    )
    return problem(403, "foreign_origin", detail)
