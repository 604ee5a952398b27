"""The verdicts on an evaluation."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from app.api.dependencies import Limit, TheCaller, TheDatabase, TheEvaluations, TheRun
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY, documented
from app.api.routes.evaluations import NOT_FOUND
from app.api.routes.run_routes import RunId, XmlResponse
from app.api.ui.html import run_report
from app.evaluations.results import gating
from app.gate.junit import junit
from app.runs import views
from app.schemas.gate import Gate, GatePage
from app.schemas.policy import GateRequest

router = APIRouter(prefix="/v1/evaluations", tags=["gates"], route_class=JsonRoute)


@router.post(
    "/{id}/gates",
    status_code=201,
    responses=NOT_FOUND | BAD_BODY | documented({409: "The evaluation has not succeeded."}),
)
async def create_gate(
    run: TheRun, caller: TheCaller, request: GateRequest, database: TheDatabase
) -> Gate:
    """Judges a stored run under another policy, with no inference. The first verdict stays."""
    return await database.run(gating.judge_post_hoc, caller, run, request.policy)


@router.get("/{id}/gates", responses=NOT_FOUND)
async def list_gates(
    run: TheRun, database: TheDatabase, limit: Limit = 100, cursor: RunId = None
) -> GatePage:
    """Every verdict on this run, so that a reader can see how many policies were tried."""
    return await database.run(views.gate_page, run, cursor, limit)


@router.get("/{id}/junit.xml", response_class=XmlResponse, responses=NOT_FOUND)
async def get_junit(
    run: TheRun, caller: TheCaller, evaluations: TheEvaluations, gate: RunId = None
) -> XmlResponse:
    """The run's own gate, or the one named. With no verdict, it holds an error."""
    evaluation = await evaluations.get_with_gate(caller, run, gate)
    return XmlResponse(junit([(evaluation, evaluation.gate)]))


@router.get("/{id}/report.html", response_class=HTMLResponse, responses=NOT_FOUND)
async def get_report_page(
    run: TheRun, caller: TheCaller, evaluations: TheEvaluations, gate: RunId = None
) -> HTMLResponse:
    """One file, with no case text, for those who sign a model off. `gate` names a later verdict."""
    return await run_report(await evaluations.get_with_gate(caller, run, gate))
