"""The pages that need no key: signing in and out, the API's documentation, and static files."""

import re
from importlib.resources import files

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, RedirectResponse

from app.api.http.authentication import COOKIE, SIGN_IN, is_loopback
from app.api.ui.forms import go_to, read_fields
from app.api.ui.html import PageRoute, page
from app.errors import NotFound
from app.schemas.access import Scope
from app.web.rendering import render

router = APIRouter(route_class=PageRoute, include_in_schema=False)

_MAX_FORM_BYTES = 2048
_STATIC = {
    "live.js": "app.web",
    "new.js": "app.web",
    "docs.js": "app.web",
    "swagger-ui-bundle.js": "fastapi_offline",
    "swagger-ui.css": "fastapi_offline",
}
_DOCS_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:"


@router.get("/")
async def home() -> Response:
    return RedirectResponse("/ui/")


@router.get("/docs")
async def show_docs() -> Response:
    return page(render("docs"), policy=_DOCS_POLICY)


@router.get("/ui/static/{name}")
async def get_static(name: str) -> Response:
    if name not in _STATIC:
        raise NotFound("There is no such file.")
    return FileResponse(str(files(_STATIC[name]).joinpath("static", name)))


@router.get(SIGN_IN)
async def show_sign_in() -> Response:
    """Its form is sent to the page's own address, which may hold `next`."""
    return page(render("sign_in", problem=None))


@router.post(SIGN_IN)
async def sign_in(request: Request) -> Response:
    key = (await read_fields(request, _MAX_FORM_BYTES)).text("key")
    caller = await request.app.state.keyring.caller(key, is_scrape=False)
    if caller is None or not caller.may(Scope.READ):
        problem = "That key may not read reports." if caller else "That key is not valid."
        return page(render("sign_in", problem=problem), 403)
    response = go_to(_page_asked_for(request))
    # The cookie is sent only to the pages under /ui, never to the API.
    is_remote = not is_loopback(request.url.hostname or "")
    response.set_cookie(COOKIE, key, path="/ui", secure=is_remote, httponly=True, samesite="lax")
    return response


@router.post("/ui/sign-out")
async def sign_out(request: Request) -> Response:
    response = go_to(SIGN_IN)
    response.delete_cookie(COOKIE, path="/ui")
    return response


def _page_asked_for(request: Request) -> str:
    """Only a page of this site, so that a link cannot send someone elsewhere once signed in."""
    asked = request.query_params.get("next", "")
    return asked if re.fullmatch(r"/ui/[!-\[\]-~]*", asked) and "/." not in asked else "/ui/"
