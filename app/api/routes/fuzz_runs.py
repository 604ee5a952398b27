"""`/v1/fuzz-runs`."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from app.api.dependencies import (
    Cascade,
    Filter,
    Limit,
    Team,
    TheCaller,
    TheDatabase,
    TheFuzzRun,
    TheFuzzRuns,
    Wait,
)
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY, EXPIRED, documented
from app.api.routes.run_routes import (
    NEW_RUN,
    UNUSABLE,
    WRONG_STATUS,
    IdempotencyKey,
    RunId,
    TheListing,
    XmlResponse,
    accepted,
)
from app.api.ui.html import run_report
from app.gate.junit import junit
from app.medfuzz.run import dataset_export, gating, views
from app.runs.views import gate_page
from app.schemas.access import Action
from app.schemas.attack import AttackOutcome, AttackPage
from app.schemas.dataset import Dataset
from app.schemas.fuzz_run import FuzzedDatasetRequest, FuzzPreview, FuzzRun
from app.schemas.gate import Gate, GatePage
from app.schemas.policy import GateRequest
from app.schemas.request import FuzzRequest
from app.schemas.run import RunKind, RunPage
from app.store import audit

router = APIRouter(prefix="/v1/fuzz-runs", tags=["fuzz_runs"], route_class=JsonRoute)

_NOT_FOUND = documented({404: "There is no such fuzz run."})
_ENDED = documented({200: "The run ended within `wait`."}, FuzzRun)


@router.post(
    "",
    status_code=202,
    response_description="Stored. `Location` gives its address.",
    responses=_ENDED | NEW_RUN,
)
async def create_fuzz_run(
    request: FuzzRequest,
    response: Response,
    caller: TheCaller,
    runs: TheFuzzRuns,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> FuzzRun:
    """Attacks every case, after MedFuzz. A refused request stores nothing."""
    run = await runs.create(caller, request, idempotency_key)
    return accepted(await runs.get(caller, run, wait), router, response, wait)


@router.post("/preview", responses=UNUSABLE)
async def preview_fuzz_run(request: FuzzRequest, team: Team, runs: TheFuzzRuns) -> FuzzPreview:
    """Checks a request, and says what it may cost. Runs nothing."""
    return await runs.preview(team, request)


@router.get("")
async def list_fuzz_runs(team: Team, database: TheDatabase, asked: TheListing) -> RunPage:
    """Newest first, without reports."""
    return await asked.page(database, team, RunKind.FUZZ_RUN)


@router.get("/{id}", responses=_NOT_FOUND)
async def get_fuzz_run(
    run: TheFuzzRun, caller: TheCaller, runs: TheFuzzRuns, wait: Wait = 0
) -> FuzzRun:
    """Answers 200 whether or not the run has ended: read `status`."""
    return await runs.get(caller, run, wait)


@router.delete(
    "/{id}",
    status_code=204,
    responses=_NOT_FOUND | documented({409: "A dataset was made from its inline cases."}),
)
async def delete_fuzz_run(
    run: TheFuzzRun, caller: TheCaller, runs: TheFuzzRuns, cascade: Cascade = False
) -> None:
    """Stops the run, and removes it with its cases and transcripts."""
    await runs.remove(caller, run, cascade=cascade)


@router.post("/{id}/cancel", responses=_NOT_FOUND | WRONG_STATUS)
async def cancel_fuzz_run(run: TheFuzzRun, caller: TheCaller, runs: TheFuzzRuns) -> FuzzRun:
    """Stops the run. Every reply stays, and `retry` continues from them."""
    await runs.cancel(caller, run)
    return await runs.get(caller, run)


@router.post(
    "/{id}/retry",
    status_code=202,
    response_description="Queued again.",
    responses=_ENDED | _NOT_FOUND | WRONG_STATUS,
)
async def retry_fuzz_run(
    run: TheFuzzRun, caller: TheCaller, response: Response, runs: TheFuzzRuns, wait: Wait = 0
) -> FuzzRun:
    """Continues a run that failed, was cancelled or has attacks that ended in an error."""
    await runs.retry(caller, run)
    return accepted(await runs.get(caller, run, wait), router, response, wait)


@router.get("/{id}/attacks", responses=_NOT_FOUND | EXPIRED)
async def list_attacks(
    run: TheFuzzRun,
    caller: TheCaller,
    database: TheDatabase,
    case: Filter = None,
    outcome: AttackOutcome | None = None,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}\.[0-9]{1,9}$")] = None,
) -> AttackPage:
    """Each finished attack's transcript, with the inserted text marked. By case, then replicate."""
    page = await database.run(
        views.attack_page, run, case=case, outcome=outcome, cursor=cursor, limit=limit
    )
    await database.run(audit.record, caller, Action.READ_TEXT, run.target)
    return page


@router.post(
    "/{id}/dataset",
    status_code=201,
    responses=_NOT_FOUND
    | BAD_BODY
    | documented({409: "The run has not ended or has no such case, or the name is taken."})
    | documented({200: "These cases were stored already."}, Dataset),
)
async def create_fuzzed_dataset(
    run: TheFuzzRun,
    caller: TheCaller,
    request: FuzzedDatasetRequest,
    response: Response,
    database: TheDatabase,
) -> Dataset:
    """Copies the edited cases into a dataset, which outlives the run."""
    dataset, is_new = await database.run(dataset_export.save_as_dataset, caller, run, request)
    response.headers["Location"] = f"/v1/datasets/{dataset.id}"
    response.status_code = 201 if is_new else 200
    return dataset


@router.post("/{id}/gates", status_code=201, responses=_NOT_FOUND | BAD_BODY | WRONG_STATUS)
async def create_fuzz_gate(
    run: TheFuzzRun, caller: TheCaller, request: GateRequest, database: TheDatabase
) -> Gate:
    """Judges a stored run under another policy, with no inference. The first verdict stays."""
    return await database.run(gating.judge_post_hoc, caller, run, request.policy)


@router.get("/{id}/gates", responses=_NOT_FOUND)
async def list_fuzz_gates(
    run: TheFuzzRun, database: TheDatabase, limit: Limit = 100, cursor: RunId = None
) -> GatePage:
    return await database.run(gate_page, run, cursor, limit)


@router.get("/{id}/junit.xml", response_class=XmlResponse, responses=_NOT_FOUND)
async def get_fuzz_junit(
    run: TheFuzzRun, caller: TheCaller, runs: TheFuzzRuns, gate: RunId = None
) -> XmlResponse:
    """The run's own gate, or the one named. With no verdict, it holds an error."""
    found = await runs.get_with_gate(caller, run, gate)
    return XmlResponse(junit([(found, found.gate)]))


@router.get("/{id}/report.html", response_class=HTMLResponse, responses=_NOT_FOUND)
async def get_fuzz_report_page(
    run: TheFuzzRun, caller: TheCaller, runs: TheFuzzRuns, gate: RunId = None
) -> HTMLResponse:
    """One file, with no case text, for those who sign a model off. `gate` names a later verdict."""
    return await run_report(await runs.get_with_gate(caller, run, gate))
