"""The route `/v1/evaluations/{id}/predictions`, which gives pages of JSON or one CSV file."""

import csv
import io
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from app.api.dependencies import Filter, Limit, TheCaller, TheDatabase, TheRun
from app.api.http.problems import EXPIRED
from app.api.routes.run_routes import NO_SUCH_RUN
from app.evaluations.results import views
from app.schemas.access import Action
from app.schemas.prediction import Prediction, PredictionPage, PredictionStatus
from app.store import audit, runs

router = APIRouter(prefix="/v1/evaluations", tags=["evaluations"])

_AS_CSV = {"content": {"text/csv": {"schema": {"type": "string"}}}}
_CSV_PAGE = 1000
_COLUMNS = [name for name in Prediction.model_fields if name != "scores"]
_FORMULA_STARTS = ("=", "+", "-", "@")


@router.get(
    "/{id}/predictions",
    response_model=PredictionPage,
    responses={200: _AS_CSV, **NO_SUCH_RUN, **EXPIRED},
)
async def list_predictions(
    request: Request,
    run: TheRun,
    caller: TheCaller,
    database: TheDatabase,
    case: Filter = None,
    variant: Filter = None,
    status: PredictionStatus | None = None,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9}){3}$")] = None,
    format: Annotated[
        Literal["json", "csv"] | None,
        Query(description="CSV is one file, not pages. `Accept: text/csv` asks for it too."),
    ] = None,
) -> PredictionPage | StreamingResponse:
    """Lists the predictions stored so far, by case, variant, repeat and counterfactual."""

    async def page(cursor: str | None, limit: int) -> PredictionPage:
        return await database.run(
            views.prediction_page,
            run,
            case=case,
            variant=variant,
            status=status,
            cursor=cursor,
            limit=limit,
        )

    is_csv = format == "csv" or (not format and "text/csv" in request.headers.get("accept", ""))
    first = await page(cursor, _CSV_PAGE if is_csv else limit)
    await database.run(audit.record, caller, Action.READ_TEXT, run.target)
    if not is_csv:
        return first
    spec, _ = await database.run(runs.spec_and_plan, run)
    return StreamingResponse(
        _csv(first, page, spec.task.labels),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="predictions-{run.id}.csv"'},
    )


async def _csv(
    page: PredictionPage,
    fetch: Callable[[str, int], Awaitable[PredictionPage]],
    labels: Sequence[str],
) -> AsyncIterator[str]:
    yield _lines([[*_COLUMNS, *(f"scores.{label}" for label in labels)]])
    while True:
        yield _lines(
            [
                *(getattr(item, name) for name in _COLUMNS),
                *((item.scores or {}).get(label) for label in labels),
            ]
            for item in page.items
        )
        if page.next is None:
            return
        page = await fetch(page.next, _CSV_PAGE)


def _lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _csv_cell(value: object) -> object:
    """Writes lists and mappings as JSON, and escapes text that a spreadsheet would execute."""
    if isinstance(value, list | dict):
        return to_json(value).decode()
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
