"""`/v1/evaluations`."""

from typing import Annotated

from fastapi import APIRouter, Body, Header, Query, Response
from pydantic import StringConstraints

from app.api.bodies import JsonRoute
from app.api.dependencies import (
    PRINTABLE,
    RUN_ID,
    Filter,
    Limit,
    Team,
    TheDatabase,
    TheEvaluations,
    TheRun,
    Wait,
)
from app.api.problems import BAD_BODY, documented
from app.evaluations import views
from app.schemas.evaluation import Evaluation, EvaluationPage, Preview, RunStatus
from app.schemas.gate import Verdict
from app.schemas.request import EvaluationRequest
from app.store import runs
from app.store.runs import RunFilter

router = APIRouter(prefix="/v1/evaluations", tags=["evaluations"], route_class=JsonRoute)

_Request = Annotated[EvaluationRequest, Body()]
_MetadataPair = Annotated[str, StringConstraints(pattern=r"^[^:\x00-\x1f]+:[^\x00-\x1f]+$")]
NOT_FOUND = documented({404: "There is no such evaluation."})
_WRONG_STATUS = documented({409: "The evaluation's status does not allow this."})
_ENDED = documented({200: "The run ended within `wait`."}, Evaluation)
_BAD_BODY = BAD_BODY | documented({502: "The model's server refuses this service."})


@router.post(
    "",
    status_code=202,
    response_description="Stored. `Location` gives its address.",
    responses={**_ENDED, **_BAD_BODY, **documented({409: "The key was used with another body."})},
)
async def create_evaluation(
    request: _Request,
    response: Response,
    team: Team,
    evaluations: TheEvaluations,
    wait: Wait = 0,
    idempotency_key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=255,
            pattern=PRINTABLE,
            description="Sending the same key and body again returns the same evaluation.",
        ),
    ] = None,
) -> Evaluation:
    """Runs every case under every variant. A refused request stores nothing."""
    run = await evaluations.create(team, request, idempotency_key)
    return _accepted(await evaluations.get(run, wait), response, wait)


@router.post("/preview", responses=_BAD_BODY)
async def preview_evaluation(
    request: _Request, team: Team, evaluations: TheEvaluations, case: Filter = None
) -> Preview:
    """Checks a request, and shows its prompts for one case, by default the first. Runs nothing."""
    return await evaluations.preview(team, request, case)


@router.get("")
async def list_evaluations(
    team: Team,
    database: TheDatabase,
    status: RunStatus | None = None,
    verdict: Verdict | None = None,
    model: Filter = None,
    task: Filter = None,
    monitor: Filter = None,
    metadata: Annotated[
        list[_MetadataPair] | None,
        Query(max_length=32, description="`key:value`. Given several times, all must match."),
    ] = None,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=f"^{RUN_ID}$")] = None,
) -> EvaluationPage:
    """Newest first, without reports."""
    pairs = [(key, value) for key, _, value in (pair.partition(":") for pair in metadata or ())]
    wanted = RunFilter(status, verdict, model, task, monitor, pairs)
    return await database.run(views.evaluation_page, team, wanted, cursor, limit)


@router.get("/{id}", responses=NOT_FOUND)
async def get_evaluation(run: TheRun, evaluations: TheEvaluations, wait: Wait = 0) -> Evaluation:
    """Answers 200 whether or not the run has ended: read `status`."""
    return await evaluations.get(run, wait)


@router.delete("/{id}", status_code=204, responses=NOT_FOUND)
async def delete_evaluation(run: TheRun, database: TheDatabase) -> None:
    """Stops the run, and removes it with its cases and predictions."""
    await database.run(runs.remove, run)
    await database.erase_deleted()


@router.post("/{id}/cancel", responses=NOT_FOUND | _WRONG_STATUS)
async def cancel_evaluation(run: TheRun, evaluations: TheEvaluations) -> Evaluation:
    """Stops the run. Its predictions stay, and `retry` continues from them."""
    await evaluations.cancel(run)
    return await evaluations.get(run)


@router.post(
    "/{id}/retry",
    status_code=202,
    response_description="Queued again.",
    responses={**_ENDED, **NOT_FOUND, **_WRONG_STATUS},
)
async def retry_evaluation(
    run: TheRun, response: Response, evaluations: TheEvaluations, wait: Wait = 0
) -> Evaluation:
    """Continues a run that failed, was cancelled or has failed cells, keeping every reply."""
    await evaluations.retry(run)
    return _accepted(await evaluations.get(run, wait), response, wait)


def _accepted(evaluation: Evaluation, response: Response, wait: float) -> Evaluation:
    response.headers["Location"] = f"{router.prefix}/{evaluation.id}"
    if wait and evaluation.status.has_ended:
        response.status_code = 200
    return evaluation
