"""Health checks. Neither asks a model server, since stored reports are readable without one."""

from typing import Literal

from fastapi import APIRouter
from sqlalchemy import select

from app.api.dependencies import TheDatabase
from app.api.http.problems import documented
from app.schemas.base import Output

router = APIRouter(tags=["operations"])


class Health(Output):
    """The reply to a health check that passed."""

    status: Literal["ok"]


@router.get("/healthz")
async def get_health() -> Health:
    """Answers 200 while the process is alive."""
    return Health(status="ok")


@router.get("/readyz", responses=documented({503: "The database is not answering."}))
async def get_readiness(database: TheDatabase) -> Health:
    """Answers 200 while the database can be reached."""
    await database.run(lambda connection: connection.scalar(select(1)))
    return Health(status="ok")
