"""Reads the site's forms, and sends the browser on after one."""

from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.responses import RedirectResponse
from starlette.datastructures import FormData

from app.api.http.json_body import with_body_limit

_MAX_BYTES = 64 * 1024


class Fields(FormData):
    """A form's fields. `getlist` gives all the values of a name."""

    def text(self, name: str) -> str:
        """The field's value without the space around it. Empty if it was not sent."""
        return str(self.get(name, "")).strip()


async def read_fields(request: Request, max_bytes: int = _MAX_BYTES) -> Fields:
    """Reads a form that has no file. Browsers send each line break as CRLF, which becomes LF."""
    body = await with_body_limit(request, max_bytes, "Shorten what was typed.").body()
    pairs = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
    return Fields([(name, value.replace("\r\n", "\n")) for name, value in pairs])


def go_to(path: str) -> RedirectResponse:
    """The reply to a form that was accepted, so that reloading does not send it again."""
    return RedirectResponse(path, 303)
