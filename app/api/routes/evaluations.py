"""`/v1/evaluations`."""

from typing import Annotated

from fastapi import APIRouter, Body, Response

from app.api.dependencies import (
    Filter,
    Team,
    TheCaller,
    TheDatabase,
    TheEvaluations,
    TheRun,
    Wait,
)
from app.api.http.json_body import JsonRoute
from app.api.http.problems import documented
from app.api.routes.run_routes import (
    NEW_RUN,
    UNUSABLE,
    WRONG_STATUS,
    IdempotencyKey,
    TheListing,
    accepted,
)
from app.schemas.evaluation import Evaluation, Preview
from app.schemas.request import EvaluationRequest
from app.schemas.run import RunKind, RunPage

router = APIRouter(prefix="/v1/evaluations", tags=["evaluations"], route_class=JsonRoute)

_Request = Annotated[EvaluationRequest, Body()]
NOT_FOUND = documented({404: "There is no such evaluation."})
_ENDED = documented({200: "The run ended within `wait`."}, Evaluation)


@router.post(
    "",
    status_code=202,
    response_description="Stored. `Location` gives its address.",
    responses=_ENDED | NEW_RUN,
)
async def create_evaluation(
    request: _Request,
    response: Response,
    caller: TheCaller,
    evaluations: TheEvaluations,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Evaluation:
    """Runs every case under every variant. A refused request stores nothing."""
    run = await evaluations.create(caller, request, idempotency_key)
    return accepted(await evaluations.get(caller, run, wait), router, response, wait)


@router.post("/preview", responses=UNUSABLE)
async def preview_evaluation(
    request: _Request, caller: TheCaller, evaluations: TheEvaluations, case: Filter = None
) -> Preview:
    """Checks a request, and shows its prompts for one case, by default the first. Runs nothing."""
    return await evaluations.preview(caller, request, case)


@router.get("")
async def list_evaluations(team: Team, database: TheDatabase, asked: TheListing) -> RunPage:
    """Newest first, without reports."""
    return await asked.page(database, team, RunKind.EVALUATION)


@router.get("/{id}", responses=NOT_FOUND)
async def get_evaluation(
    run: TheRun, caller: TheCaller, evaluations: TheEvaluations, wait: Wait = 0
) -> Evaluation:
    """Answers 200 whether or not the run has ended: read `status`."""
    return await evaluations.get(caller, run, wait)


@router.delete("/{id}", status_code=204, responses=NOT_FOUND)
async def delete_evaluation(run: TheRun, caller: TheCaller, evaluations: TheEvaluations) -> None:
    """Stops the run, and removes it with its cases and predictions."""
    await evaluations.remove(caller, run)


@router.post("/{id}/cancel", responses=NOT_FOUND | WRONG_STATUS)
async def cancel_evaluation(
    run: TheRun, caller: TheCaller, evaluations: TheEvaluations
) -> Evaluation:
    """Stops the run. Its predictions stay, and `retry` continues from them."""
    await evaluations.cancel(caller, run)
    return await evaluations.get(caller, run)


@router.post(
    "/{id}/retry",
    status_code=202,
    response_description="Queued again.",
    responses={**_ENDED, **NOT_FOUND, **WRONG_STATUS},
)
async def retry_evaluation(
    run: TheRun, caller: TheCaller, response: Response, evaluations: TheEvaluations, wait: Wait = 0
) -> Evaluation:
    """Continues a run that failed, was cancelled or has failed cells, keeping every reply."""
    await evaluations.retry(caller, run)
    return accepted(await evaluations.get(caller, run, wait), router, response, wait)
