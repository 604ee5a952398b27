"""Policies by name. A version is written once, and never changed."""

from collections.abc import Sequence
from datetime import UTC, datetime

from sqlalchemy import Connection, Row, func, select

from app.errors import NotFound
from app.schemas.policy import NamedPolicy, StoredPolicy
from app.store.database import insert_new
from app.store.tables import policies


def add(connection: Connection, team: str, policy: NamedPolicy) -> tuple[StoredPolicy, bool]:
    """The stored version, and whether it is new. The latest is reused if it says the same."""
    document = policy.model_dump(exclude_defaults=True)
    while True:
        latest = next(iter(versions(connection, team, policy.name, None, 1)), None)
        if latest and latest.model_dump(exclude={"version", "created_at"}) == policy.model_dump():
            return latest, False
        version = latest.version + 1 if latest else 1
        row = {"team": team, "name": policy.name, "version": version, "policy": document}
        insert = insert_new(connection, policies).values(**row, created_at=datetime.now(UTC))
        # Nothing is inserted if another writer has just taken this number.
        if stored := connection.execute(insert.returning(policies)).first():
            return _stored(stored), True


def get(connection: Connection, team: str, name: str, version: int | None) -> StoredPolicy:
    found = versions(connection, team, name, None if version is None else version + 1, 1)
    if not found or version not in (None, found[0].version):
        which = "" if version is None else f" in version {version}"
        raise NotFound(f"There is no policy {name!r}{which}.")
    return found[0]


def versions(
    connection: Connection, team: str, name: str, before: int | None, limit: int
) -> list[StoredPolicy]:
    """A page of the named policy's versions, newest first."""
    query = select(policies).where(policies.c.team == team, policies.c.name == name)
    if before is not None:
        query = query.where(policies.c.version < before)
    rows = connection.execute(query.order_by(policies.c.version.desc()).limit(limit))
    return [_stored(row) for row in rows]


def latest(connection: Connection, team: str, after: str, limit: int) -> Sequence[StoredPolicy]:
    """A page of the latest version of each policy, ordered by name."""
    same = policies.alias()
    newest = select(func.max(same.c.version)).where(
        same.c.team == team, same.c.name == policies.c.name
    )
    query = select(policies).where(
        policies.c.team == team,
        policies.c.name > after,
        policies.c.version == newest.scalar_subquery(),
    )
    rows = connection.execute(query.order_by(policies.c.name).limit(limit))
    return [_stored(row) for row in rows]


def _stored(row: Row[*tuple[object, ...]]) -> StoredPolicy:
    return StoredPolicy(**row.policy, version=row.version, created_at=row.created_at)
