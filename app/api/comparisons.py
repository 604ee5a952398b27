"""`/v1/comparisons`."""

from typing import Annotated

from fastapi import APIRouter, Query

from app.api.dependencies import Filter, Team, TheDatabase
from app.api.problems import documented
from app.evaluations.comparing import comparison
from app.schemas.side_by_side import Comparison

router = APIRouter(prefix="/v1/comparisons", tags=["comparisons"])


@router.get(
    "",
    responses=documented(
        {404: "An evaluation does not exist.", 409: "An evaluation has not succeeded."}
    ),
)
async def get_comparison(
    team: Team,
    database: TheDatabase,
    evaluations: Annotated[
        str,
        Query(
            pattern=r"^[0-9a-z]{1,32}(,[0-9a-z]{1,32}){1,199}$",
            description="2 to 200 ids, with commas. The first of each task is its baseline.",
        ),
    ],
    metric: Filter = None,
    group_by: Filter = None,
) -> Comparison:
    """Models side by side, paired on the same cases. `group_by` is a key of their metadata."""
    return await database.run(comparison, team, evaluations.split(","), metric, group_by)
