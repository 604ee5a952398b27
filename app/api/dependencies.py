"""What endpoints are given."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request

from app.backends.registry import Registry
from app.errors import InvalidRequest, NotFound, listed, quoted
from app.evaluations.service import Evaluations
from app.store.database import Database
from app.store.runs import RunKey

RUN_ID = "[0-9a-f]{32}"
PRINTABLE = r"^[^\x00-\x1f]*$"


async def _database(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


async def _registry(request: Request) -> Registry:
    registry: Registry = request.app.state.registry
    return registry


async def _evaluations(request: Request) -> Evaluations:
    evaluations: Evaluations = request.app.state.evaluations
    return evaluations


async def _team(request: Request) -> str:
    return str(request.state.team)


Team = Annotated[str, Depends(_team)]


async def _run(team: Team, id: Annotated[str, Path(description="The evaluation's id.")]) -> RunKey:
    if not id.isalnum():
        raise NotFound("There is no evaluation with this id.")
    return RunKey(team, id)


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would otherwise list everything."""
    known = [parameter.alias for parameter in request.scope["route"].dependant.query_params]
    for name in request.query_params.keys() - known:
        raise InvalidRequest(f"There is no parameter {quoted(name)}. Known: {listed(known)}.")


TheDatabase = Annotated[Database, Depends(_database)]
TheRegistry = Annotated[Registry, Depends(_registry)]
TheEvaluations = Annotated[Evaluations, Depends(_evaluations)]
TheRun = Annotated[RunKey, Depends(_run)]

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items in a page.")]
Wait = Annotated[
    float, Query(ge=0, le=60, description="Seconds to hold the reply until the run ends.")
]
Filter = Annotated[str | None, Query(max_length=200, pattern=PRINTABLE)]
