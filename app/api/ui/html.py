"""Wraps rendered HTML in responses with security headers."""

import asyncio
from collections.abc import Callable, Coroutine
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute

from app.errors import Forbidden, PhrasegateError
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.web import reports
from app.web.rendering import REPORT_POLICY, SITE_POLICY, render


def page(content: str, status: int = 200, policy: str = SITE_POLICY) -> HTMLResponse:
    headers = {
        "Content-Security-Policy": f"{policy}; frame-ancestors 'none'",
        "Cache-Control": "no-store",
        "Referrer-Policy": "same-origin",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(content, status, headers)


async def run_report(run: Evaluation | FuzzRun) -> HTMLResponse:
    """Renders a run as a standalone file."""
    response = page(await asyncio.to_thread(reports.run_page, run), policy=REPORT_POLICY)
    response.headers["Content-Disposition"] = f'inline; filename="{reports.file_name(run)}"'
    return response


class PageRoute(APIRoute):
    """A route that shows its errors as HTML pages, and takes no form from another site."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            try:
                _refuse_other_sites(request)
                return await handle(request)
            except PhrasegateError as error:
                status, detail = error.http_status, error.message
            except RequestValidationError:
                status, detail = 400, "This address is not complete, or has been changed."
            site = getattr(request.state, "caller", None)
            title = HTTPStatus(status).phrase
            return page(render("problem", title=title, detail=detail, site=site), status)

        return handle_as_page


def _refuse_other_sites(request: Request) -> None:
    """A browser says where a form came from in `Sec-Fetch-Site` or, without HTTPS, in `Origin`."""
    headers = request.headers
    if request.method in ("GET", "HEAD"):
        return
    if site := headers.get("sec-fetch-site"):
        is_own = site == "same-origin"
    else:
        is_own = "origin" not in headers or urlsplit(headers["origin"]).netloc == headers.get(
            "host"
        )
    if not is_own:
        raise Forbidden("Use this service's own page.")
