"""Content hashes that do not depend on key order or white space."""

import hashlib
import json
from collections.abc import Iterable


def digest(value: object) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(canonical.encode()).hexdigest()


def digest_of_set(values: Iterable[object]) -> str:
    """The same for the same values in any order."""
    return digest(sorted(digest(value) for value in values))
