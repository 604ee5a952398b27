"""API keys, their scopes, and the audit log."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from app.schemas.base import Output, Page

DEFAULT_TEAM = "default"
EVERY_TEAM = "*"
"""As a key's team, it stands for all teams. Such a key may only scrape metrics."""


class Scope(StrEnum):
    """A permission of an API key. `read_text` covers patient text, and `admin` covers all."""

    SUBMIT = "submit"
    READ = "read"
    READ_TEXT = "read_text"
    SCRAPE = "scrape"
    ADMIN = "admin"


@dataclass(frozen=True)
class Caller:
    """Whoever makes a request: their team, their name in the audit log, and their scopes."""

    team: str
    name: str
    scopes: frozenset[Scope] = frozenset({Scope.ADMIN})
    key_id: str | None = None
    """None for whoever acts on the service's own machine."""

    def may(self, scope: Scope) -> bool:
        return scope in self.scopes or Scope.ADMIN in self.scopes


class StoredKey(Output):
    """An API key, without its secret."""

    id: str
    team: str
    name: str
    scopes: list[Scope]
    created_at: datetime
    revoked_at: datetime | None


class Action(StrEnum):
    """What an audit entry records. `judge` is a post hoc verdict, and `expire` is retention."""

    SUBMIT = "submit"
    CANCEL = "cancel"
    RETRY = "retry"
    JUDGE = "judge"
    RATE = "rate"
    STORE = "store"
    PIN = "pin"
    UNPIN = "unpin"
    READ_TEXT = "read_text"
    DELETE = "delete"
    EXPIRE = "expire"
    REVOKE = "revoke"
    CLEAR = "clear"
    INVITE = "invite"
    EXCLUDE = "exclude"
    INCLUDE = "include"


class AuditEntry(Output):
    """One line of the audit log: who did what to which object, and when."""

    id: str
    at: datetime
    key_id: str | None
    """Null for a command on the service's machine, for retention, and with no keys in use."""
    actor: str
    """The key's name, or what acted in place of one."""
    action: Action
    target: str
    """A kind and an id, such as `evaluation/ID` or `dataset/ID`."""


class AuditPage(Page[AuditEntry]):
    """One page of the audit log, newest first."""
