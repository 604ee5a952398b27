"""Builds the routes that every kind of run has: create, preview, list, get, cancel and retry."""

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import StringConstraints

from app.api.dependencies import (
    Filter,
    Limit,
    OptionalId,
    Team,
    TheCaller,
    TheDatabase,
    TheRun,
    TheRuns,
    Wait,
    idempotency_header,
)
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY, documented
from app.runs.views import run_page
from app.schemas.gate import Verdict
from app.schemas.request import RunRequest
from app.schemas.run import RunKind, RunPage, RunStatus, RunSummary
from app.store.runs import RunFilter

NO_SUCH_RUN = documented({404: "There is no such run."})
_WRONG_STATUS = NO_SUCH_RUN | documented({409: "The run's status does not allow this."})
_UNUSABLE = BAD_BODY | documented({502: "The model's server refuses this service."})

_MetadataPair = Annotated[str, StringConstraints(pattern=r"^[^:\x00-\x1f]+:[^\x00-\x1f]+$")]
_Metadata = Annotated[
    list[_MetadataPair] | None,
    Query(max_length=32, description="`key:value`. Given several times, all must match."),
]
_IdempotencyKey = Annotated[
    str | None,
    idempotency_header("Sending the same key and body again returns the same run."),
]


def run_router(
    kind: RunKind,
    request_type: type[RunRequest],
    run_type: type[RunSummary],
    preview: Callable[..., Awaitable[object]],
) -> APIRouter:
    """Each name, such as `get_fuzz_run`, is an operation id and a key in `http/permissions.py`."""
    router = APIRouter(prefix=f"/v1/{kind.segment}", tags=[f"{kind}s"], route_class=JsonRoute)
    ended = documented({200: "The run ended within `wait`."}, run_type)

    def accepted(run: RunSummary, response: Response, wait: float) -> RunSummary:
        response.headers["Location"] = f"{router.prefix}/{run.id}"
        if wait and run.status.has_ended:
            response.status_code = 200
        return run

    @router.post(
        "",
        name=f"create_{kind}",
        status_code=202,
        response_model=run_type,
        response_description="Stored. `Location` gives its address.",
        responses=ended | _UNUSABLE | documented({409: "The key was used with another body."}),
    )
    async def create_run(
        request: request_type,  # type: ignore[valid-type]  # FastAPI reads it at run time.
        response: Response,
        caller: TheCaller,
        runs: TheRuns,
        wait: Wait = 0,
        idempotency_key: _IdempotencyKey = None,
    ) -> RunSummary:
        """Checks the request and queues its run. A refused request stores nothing."""
        run = await runs.create(caller, request, idempotency_key)
        return accepted(await runs.get(caller, run, wait), response, wait)

    router.post("/preview", responses=_UNUSABLE)(preview)

    @router.get("", name=f"list_{kind}s")
    async def list_runs(
        team: Team,
        database: TheDatabase,
        status: RunStatus | None = None,
        verdict: Verdict | None = None,
        model: Filter = None,
        task: Filter = None,
        monitor: Filter = None,
        metadata: _Metadata = None,
        limit: Limit = 100,
        cursor: OptionalId = None,
    ) -> RunPage:
        """Lists your team's runs, newest first and without their reports."""
        parts = (pair.partition(":") for pair in metadata or ())
        pairs = [(key, value) for key, _, value in parts]
        wanted = RunFilter(kind, status, verdict, model, task, monitor, pairs)
        return await database.run(run_page, team, wanted, cursor, limit)

    @router.get("/{id}", name=f"get_{kind}", response_model=run_type, responses=NO_SUCH_RUN)
    async def get_run(run: TheRun, caller: TheCaller, runs: TheRuns, wait: Wait = 0) -> RunSummary:
        """Returns the run with 200 whether or not it has ended, so read its `status`."""
        return await runs.get(caller, run, wait)

    @router.post(
        "/{id}/cancel", name=f"cancel_{kind}", response_model=run_type, responses=_WRONG_STATUS
    )
    async def cancel_run(run: TheRun, caller: TheCaller, runs: TheRuns) -> RunSummary:
        """Stops the run. The model's replies so far are kept, and `retry` continues from them."""
        await runs.cancel(caller, run)
        return await runs.get(caller, run)

    @router.post(
        "/{id}/retry",
        name=f"retry_{kind}",
        status_code=202,
        response_model=run_type,
        response_description="Queued again.",
        responses=ended | _WRONG_STATUS,
    )
    async def retry_run(
        run: TheRun, caller: TheCaller, response: Response, runs: TheRuns, wait: Wait = 0
    ) -> RunSummary:
        """Continues a run that failed, was cancelled, or has predictions or attacks that failed."""
        await runs.retry(caller, run)
        return accepted(await runs.get(caller, run, wait), response, wait)

    return router
