"""Run by `phrasegate migrate`, which passes its connection, or by the `alembic` command."""

from alembic import context
from sqlalchemy import Connection

from app.settings import Settings, load
from app.store.database import Database
from app.store.tables import metadata


def _is_ours(name: str | None, kind: str, _: object) -> bool:
    """On SQLite, DBOS keeps its tables beside ours."""
    return kind != "table" or name in metadata.tables


def _migrate(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=metadata, render_as_batch=True, include_name=_is_ours
    )
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    _migrate(given)
else:
    Database(load(Settings).database_url).transact(_migrate)
