"""The route `/v1/audit`, which reads the audit log."""

from fastapi import APIRouter

from app.api.dependencies import Filter, Limit, OptionalId, Team, TheDatabase
from app.runs.views import paged
from app.schemas.access import Action, AuditPage
from app.store import audit

router = APIRouter(prefix="/v1/audit", tags=["operations"])


@router.get("")
async def list_audit_entries(
    team: Team,
    database: TheDatabase,
    action: Action | None = None,
    key_id: Filter = None,
    target: Filter = None,
    limit: Limit = 100,
    cursor: OptionalId = None,
) -> AuditPage:
    """Lists who in your team submitted, changed or deleted something, or read patient text."""
    filters = {"action": action, "key_id": key_id, "target": target}
    equal = {name: value for name, value in filters.items() if value is not None}
    found = await database.run(audit.page, team, equal, cursor, limit + 1)
    return AuditPage(**paged(found, limit, lambda entry: entry.id))
