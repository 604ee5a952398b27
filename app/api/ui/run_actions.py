"""The forms that act on runs."""

from fastapi import APIRouter

from app.api.ui.html import PageRoute

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)
