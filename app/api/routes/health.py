"""Probes. Neither depends on a model server: stored reports stay readable when one is down."""

from typing import Literal

from fastapi import APIRouter
from sqlalchemy import select

from app.api.dependencies import TheDatabase
from app.api.http.problems import documented
from app.schemas.base import Output

router = APIRouter(tags=["operations"])


class Health(Output):
    status: Literal["ok"]


@router.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health(status="ok")


@router.get("/readyz", responses=documented({503: "The database is not answering."}))
async def get_readiness(database: TheDatabase) -> Health:
    """The database answers."""
    await database.run(lambda connection: connection.scalar(select(1)))
    return Health(status="ok")
