"""What endpoints are given."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends, Path, Query, Request
from fastapi.dependencies.models import Dependant

from app.backends.registry import Registry
from app.errors import InvalidRequest, listed, quoted
from app.evaluations.service import Evaluations
from app.medfuzz.run.service import FuzzRuns
from app.schemas.access import Caller
from app.schemas.run import RunKind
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


async def _fuzz_runs(request: Request) -> FuzzRuns:
    fuzz_runs: FuzzRuns = request.app.state.fuzz_runs
    return fuzz_runs


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


async def _team(request: Request) -> str:
    return (await _caller(request)).team


TheCaller = Annotated[Caller, Depends(_caller)]
Team = Annotated[str, Depends(_team)]


async def _run(team: Team, id: Annotated[str, Path(description="The evaluation's id.")]) -> RunKey:
    return _named(RunKey(team, id))


async def _fuzz_run(team: Team, id: Annotated[str, Path(description="The run's id.")]) -> RunKey:
    return _named(RunKey(team, id, RunKind.FUZZ_RUN))


def _named(run: RunKey) -> RunKey:
    if not run.id.isalnum():
        raise run.not_found
    return run


def _parameters(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _parameters(inner)


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt filter would otherwise list everything."""
    known = list(_parameters(request.scope["route"].dependant))
    for name in request.query_params.keys() - known:
        raise InvalidRequest(f"There is no parameter {quoted(name)}. Known: {listed(known)}.")


TheDatabase = Annotated[Database, Depends(_database)]
TheRegistry = Annotated[Registry, Depends(_registry)]
TheEvaluations = Annotated[Evaluations, Depends(_evaluations)]
TheFuzzRuns = Annotated[FuzzRuns, Depends(_fuzz_runs)]
TheFuzzRun = Annotated[RunKey, Depends(_fuzz_run)]
TheRun = Annotated[RunKey, Depends(_run)]

Limit = Annotated[int, Query(ge=1, le=1000, description="The most items in a page.")]
Wait = Annotated[
    float, Query(ge=0, le=60, description="Seconds to hold the reply until the run ends.")
]
Cascade = Annotated[bool, Query(description="Also delete the runs and datasets made from it.")]
Filter = Annotated[str | None, Query(max_length=200, pattern=PRINTABLE)]
