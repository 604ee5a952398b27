"""What the routes of evaluations and of fuzz runs share."""

from dataclasses import dataclass
from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Header, Query, Response
from pydantic import StringConstraints

from app.api.dependencies import PRINTABLE, RUN_ID, Filter, Limit
from app.api.http.problems import BAD_BODY, documented
from app.runs.views import run_page
from app.schemas.gate import Verdict
from app.schemas.run import RunKind, RunPage, RunStatus, RunSummary
from app.store.database import Database
from app.store.runs import RunFilter

R = TypeVar("R", bound=RunSummary)

_MetadataPair = Annotated[str, StringConstraints(pattern=r"^[^:\x00-\x1f]+:[^\x00-\x1f]+$")]
IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        min_length=1,
        max_length=255,
        pattern=PRINTABLE,
        description="Sending the same key and body again returns the same run.",
    ),
]


RunId = Annotated[str | None, Query(pattern=f"^{RUN_ID}$")]
WRONG_STATUS = documented({409: "The run's status does not allow this."})
UNUSABLE = BAD_BODY | documented({502: "The model's server refuses this service."})
NEW_RUN = UNUSABLE | documented({409: "The key was used with another body."})


class XmlResponse(Response):
    media_type = "text/xml"


@dataclass(frozen=True)
class Listing:
    status: RunStatus | None = None
    verdict: Verdict | None = None
    model: Filter = None
    task: Filter = None
    monitor: Filter = None
    metadata: Annotated[
        list[_MetadataPair] | None,
        Query(max_length=32, description="`key:value`. Given several times, all must match."),
    ] = None
    limit: Limit = 100
    cursor: RunId = None

    async def page(self, database: Database, team: str, kind: RunKind) -> RunPage:
        parts = (pair.partition(":") for pair in self.metadata or ())
        pairs = [(key, value) for key, _, value in parts]
        wanted = RunFilter(
            kind, self.status, self.verdict, self.model, self.task, self.monitor, pairs
        )
        return await database.run(run_page, team, wanted, self.cursor, self.limit)


TheListing = Annotated[Listing, Depends()]


def accepted(run: R, router: APIRouter, response: Response, wait: float) -> R:
    response.headers["Location"] = f"{router.prefix}/{run.id}"
    if wait and run.status.has_ended:
        response.status_code = 200
    return run
