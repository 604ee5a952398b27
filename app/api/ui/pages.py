"""The read-only pages under `/ui`: the list of runs, a monitor's history, reports and flips."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.api.dependencies import (
    PRINTABLE,
    Filter,
    OptionalId,
    TheCaller,
    TheDatabase,
    TheEvaluations,
    TheFuzzRuns,
    TheRun,
    TheRuns,
)
from app.api.ui import flips
from app.api.ui.html import PageRoute, page, run_report
from app.evaluations.results.side_by_side import side_by_side
from app.medfuzz.run.views import flips_by_case
from app.runs.views import run_page
from app.schemas.access import Action
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.schemas.run import RunKind, RunSummary
from app.store import audit, monitoring
from app.store.runs import RunFilter, RunKey
from app.web.history import history_page
from app.web.rendering import render

router = APIRouter(prefix="/ui", route_class=PageRoute, include_in_schema=False)
router.include_router(flips.router)

_RUNS, _HISTORY, _CASES = 50, 30, 20
_CaseCursor = Annotated[int, Query(ge=-1, le=10**9)]


def _path(run: RunSummary) -> str:
    return f"/ui/{run.kind.segment}/{run.id}"


@router.get("/")
async def show_runs(
    caller: TheCaller, database: TheDatabase, cursor: OptionalId = None
) -> Response:
    found = await database.run(run_page, caller.team, RunFilter(None), cursor, _RUNS)
    runs = [(_path(run), run) for run in found.items]
    return page(render("runs", runs=runs, older=found.next, site=caller))


@router.get("/history")
async def show_history(
    caller: TheCaller,
    database: TheDatabase,
    evaluations: TheEvaluations,
    fuzz_runs: TheFuzzRuns,
    monitor: Annotated[str, Query(max_length=200, pattern=PRINTABLE)],
    cursor: OptionalId = None,
) -> Response:
    wanted = RunFilter(None, monitor=monitor)
    found = await database.run(run_page, caller.team, wanted, cursor, _HISTORY)
    runs: list[tuple[str, Evaluation | FuzzRun]] = []
    for run in found.items:
        service = fuzz_runs if run.kind is RunKind.FUZZ_RUN else evaluations
        runs.append((_path(run), await service.get(caller, RunKey(caller.team, run.id, run.kind))))
    standing = await database.run(monitoring.standing_verdicts, caller.team)
    alerts = [
        (f"/ui/{RunKind(row['kind']).segment}/{row['id']}", row["task"], row["concluded_verdict"])
        for row in standing
        if row["monitor"] == monitor
    ]
    return page(history_page(monitor, runs, alerts, found.next, caller))


@router.get("/evaluations/{id}", name="show_evaluation")
@router.get("/fuzz-runs/{id}", name="show_fuzz_run")
async def show_run(run: TheRun, caller: TheCaller, runs: TheRuns) -> Response:
    return await run_report(await runs.get(caller, run), caller)


@router.get("/evaluations/{id}/report.html", name="save_evaluation")
@router.get("/fuzz-runs/{id}/report.html", name="save_fuzz_run")
async def save_run(run: TheRun, caller: TheCaller, runs: TheRuns) -> Response:
    return await run_report(await runs.get(caller, run))


@router.get("/evaluations/{id}/answers")
async def show_answers(
    run: TheRun, caller: TheCaller, runs: TheEvaluations, database: TheDatabase, case: Filter = None
) -> Response:
    evaluation, shown = await runs.get(caller, run), await database.run(side_by_side, run, case)
    await database.run(audit.record, caller, Action.READ_TEXT, run.target)
    return page(render("answers", run=evaluation, shown=shown, is_first=not case, site=caller))


@router.get("/fuzz-runs/{id}/flips")
async def show_insertions(
    run: TheRun,
    caller: TheCaller,
    runs: TheFuzzRuns,
    database: TheDatabase,
    cursor: _CaseCursor = -1,
) -> Response:
    fuzz_run = await runs.get(caller, run)
    cases, older = await database.run(flips_by_case, run, cursor, _CASES)
    await database.run(audit.record, caller, Action.READ_TEXT, run.target)
    shown = {"cases": cases, "older": older, "is_first": cursor < 0}
    return page(render("insertions", run=fuzz_run, site=caller, **shown))
