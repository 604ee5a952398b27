"""The pages on which people rate answers."""

from fastapi import APIRouter

from app.api.ui.html import PageRoute

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)
