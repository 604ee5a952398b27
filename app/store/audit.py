"""The append-only audit log. Each entry commits with the action that it records."""

from collections.abc import Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from app.schemas.access import Action, AuditEntry, Caller
from app.store.runs import new_id
from app.store.tables import audit_log


def record(connection: Connection, caller: Caller, action: Action, target: str) -> None:
    connection.execute(
        audit_log.insert().values(
            team=caller.team,
            id=new_id(),
            at=datetime.now(UTC),
            key_id=caller.key_id,
            actor=caller.name,
            action=action,
            target=target,
        )
    )


def page(
    connection: Connection, team: str, equal: Mapping[str, object], before: str | None, limit: int
) -> list[AuditEntry]:
    """A page of entries, newest first. `equal` maps columns to the values required."""
    query = select(audit_log).filter_by(team=team).filter_by(**equal)
    if before:
        query = query.where(audit_log.c.id < before)
    rows = connection.execute(query.order_by(audit_log.c.id.desc()).limit(limit))
    return [AuditEntry(**row) for row in rows.mappings()]
