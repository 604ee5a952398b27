"""The prediction cache. It is an index on `calls`, so deleting a run deletes what it cached."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from app.schemas.exchange import Generation, LabelLogprobs
from app.store.predictions import stored_reply
from app.store.tables import calls, model_states

Replies = dict[str, LabelLogprobs | Generation]
"""By cache key."""


@dataclass(frozen=True)
class State:
    id: str
    signature: list[LabelLogprobs | Generation]
    hits: Replies


def find(connection: Connection, team: str, state: str, keys: Collection[str]) -> Replies:
    query = select(calls.c.cache_key, calls.c.reply).where(
        calls.c.team == team, calls.c.cache_key.in_(keys), calls.c.model_state == state
    )
    return {key: stored_reply(reply) for key, reply in connection.execute(query)}


def states_with(connection: Connection, team: str, keys: Collection[str]) -> list[State]:
    """Those that have answered any of these, newest first."""
    hits: dict[str, Replies] = defaultdict(dict)
    query = select(calls).where(calls.c.team == team, calls.c.cache_key.in_(keys))
    for call in connection.execute(query):
        hits[call.model_state][call.cache_key] = stored_reply(call.reply)
    states = select(model_states).where(model_states.c.team == team, model_states.c.id.in_(hits))
    rows = connection.execute(states.order_by(model_states.c.created_at.desc()))
    return [State(row.id, list(map(stored_reply, row.signature)), hits[row.id]) for row in rows]


def add_state(
    connection: Connection, team: str, signature: Sequence[LabelLogprobs | Generation]
) -> str:
    state_id = secrets.token_hex(8)
    row = {"team": team, "id": state_id, "created_at": datetime.now(UTC)}
    connection.execute(model_states.insert().values(**row, signature=list(map(vars, signature))))
    return state_id
