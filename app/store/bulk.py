"""Inserts many rows at once, fast enough to keep up with a GPU."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import JSON, Connection, Insert, Table, Text, bindparam, cast, column, func, select
from sqlalchemy.dialects import postgresql

from app.store.database import insert_new


def insert_all_new(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> int:
    """Adds the rows whose key is free, and returns how many. Rows must give every column."""
    if not rows:
        return 0
    if connection.dialect.name == "sqlite":
        return connection.execute(insert_new(connection, table), rows).rowcount
    # JSON goes as text, since PostgreSQL would refuse to unpack a NUL inside a document.
    documents = [one.name for one in table.c if isinstance(one.type, JSON)]
    flat = [
        {**row, **{n: to_json(row[n]).decode() for n in documents if row[n] is not None}}
        for row in rows
    ]
    return connection.execute(_from_one_parameter(table), {"rows": to_json(flat).decode()}).rowcount


@cache
def _from_one_parameter(table: Table) -> Insert:
    """An insert of all rows from one JSON parameter: binding each value is the slow part."""
    columns = (column(c.name, Text if isinstance(c.type, JSON) else c.type) for c in table.c)
    rows = func.json_to_recordset(cast(bindparam("rows", type_=Text), JSON)).table_valued(*columns)
    rows = rows.render_derived(with_types=True)
    values = select(*(cast(rows.c[one.name], one.type) for one in table.c))
    insert = postgresql.insert(table).from_select(list(table.c), values).on_conflict_do_nothing()
    return insert.execution_options(preserve_rowcount=True)
