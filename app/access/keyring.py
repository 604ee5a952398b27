"""Identifies a caller by API key."""

import secrets

from pydantic import SecretStr

from app.access.keys import hashed, operator
from app.schemas.access import Caller, Scope
from app.store import keys
from app.store.database import UNAVAILABLE, Database


class Keyring:
    """Looks each request's key up in the database, so that a revocation holds at once."""

    def __init__(self, database: Database, own_key: SecretStr | None) -> None:
        """`own_key` is that of a command's private service. It is never stored."""
        self._database = database
        self._own_hash = own_key and hashed(own_key.get_secret_value())
        self._is_locked = own_key is not None
        self._scrapers: dict[str, Caller] = {}

    async def is_locked(self) -> bool:
        """Whether calls need a key, as they do once any key has been made."""
        self._is_locked = self._is_locked or await self._database.run(keys.any_exists)
        return self._is_locked

    async def caller(self, key: str, *, is_scrape: bool) -> Caller | None:
        key_hash = hashed(key)
        if self._own_hash and secrets.compare_digest(key_hash, self._own_hash):
            return operator()
        try:
            stored = await self._database.run(keys.by_hash, key_hash)
        except UNAVAILABLE:
            # Prometheus is still let in, since metrics matter most when the database is down.
            if is_scrape and key_hash in self._scrapers:
                return self._scrapers[key_hash]
            raise
        if stored is None or stored.revoked_at:
            self._scrapers.pop(key_hash, None)
            return None
        caller = Caller(stored.team, stored.name, frozenset(stored.scopes), stored.id)
        if caller.may(Scope.SCRAPE):
            self._scrapers[key_hash] = caller
        return caller
