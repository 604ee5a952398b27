"""The routes under `/v1/policies`, which store and read versioned gate policies."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response
from sqlalchemy import Connection

from app.api.dependencies import Limit, Team, TheCaller, TheDatabase
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY, documented
from app.errors import InvalidRequest
from app.gate.stored_policy import check_storable
from app.runs.views import paged
from app.schemas.access import Action
from app.schemas.policy import (
    POLICY_REFERENCE,
    STORED_NAME,
    NamedPolicy,
    PolicyPage,
    StoredPolicy,
    split_reference,
)
from app.store import audit, policies

router = APIRouter(prefix="/v1/policies", tags=["policies"], route_class=JsonRoute)

_Name = Annotated[str, Path(pattern=f"^{STORED_NAME}$")]
_Reference = Annotated[str, Path(pattern=f"^{POLICY_REFERENCE}$")]
_Version = Annotated[int | None, Query(ge=1, le=10**9)]
_NOT_FOUND = documented({404: "There is no such policy."})


@router.post(
    "",
    status_code=201,
    response_description="Stored as the next version of its name.",
    responses=BAD_BODY | documented({200: "The latest version says the same."}, StoredPolicy),
)
async def create_policy(
    policy: NamedPolicy, response: Response, caller: TheCaller, database: TheDatabase
) -> StoredPolicy:
    """Stores a version, which is permanent. A rule on a path that no report has is refused."""
    check_storable(policy)

    def store(connection: Connection) -> tuple[StoredPolicy, bool]:
        stored, is_new = policies.add(connection, caller.team, policy)
        audit.record(connection, caller, Action.STORE, f"policy/{stored.reference}")
        return stored, is_new

    stored, is_new = await database.run(store)
    response.headers["Location"] = f"{router.prefix}/{stored.name}?version={stored.version}"
    response.status_code = 201 if is_new else 200
    return stored


@router.get("")
async def list_policies(
    team: Team,
    database: TheDatabase,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=f"^{STORED_NAME}$")] = None,
) -> PolicyPage:
    """Lists the latest version of each policy, in order of name."""
    found = await database.run(policies.latest, team, cursor or "", limit + 1)
    return PolicyPage(**paged(found, limit, lambda policy: policy.name))


@router.get("/{name}", responses=_NOT_FOUND)
async def get_policy(
    name: _Reference, team: Team, database: TheDatabase, version: _Version = None
) -> StoredPolicy:
    """Returns the latest version, or the one given as `name@version` or by `version`."""
    name, in_path = split_reference(name)
    if in_path is not None and version:
        raise InvalidRequest("The path already names a version.", field="version")
    return await database.run(policies.get, team, name, version or in_path)


@router.get("/{name}/versions", responses=_NOT_FOUND)
async def list_policy_versions(
    name: _Name,
    team: Team,
    database: TheDatabase,
    limit: Limit = 100,
    cursor: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}$")] = None,
) -> PolicyPage:
    """Lists one policy's versions, newest first."""
    await database.run(policies.get, team, name, None)
    before = int(cursor) if cursor else None
    found = await database.run(policies.versions, team, name, before, limit + 1)
    return PolicyPage(**paged(found, limit, lambda policy: str(policy.version)))
