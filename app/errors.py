"""The one exception tree. Messages are shown, logged and stored, so none may hold case text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

_LONGEST_QUOTE = 40
_MAX_LISTED = 20
_A_FEW = 4


class PhrasegateError(Exception):
    code = "internal_error"
    http_status = 500

    def __init__(self, message: str, *, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.field = field


class InvalidSettings(PhrasegateError):
    code = "invalid_settings"


class InvalidRequest(PhrasegateError):
    code = "invalid_request"
    http_status = 422


class UnknownModel(InvalidRequest):
    code = "unknown_model"


class TooLarge(PhrasegateError):
    code = "too_large"
    http_status = 413


class Forbidden(PhrasegateError):
    code = "forbidden"
    http_status = 403


class QueueFull(PhrasegateError):
    code = "queue_full"
    http_status = 429


class NotFound(PhrasegateError):
    code = "not_found"
    http_status = 404


class Conflict(PhrasegateError):
    code = "conflict"
    http_status = 409


class Expired(Conflict):
    code = "expired"


class ModelChanged(Conflict):
    code = "model_changed"

    def __init__(self, model: str, was: str, now: str) -> None:
        super().__init__(
            f"The model {model!r} was {was} when this run began, and is now {now}. "
            "Restore it and retry, or submit a new run."
        )


class BackendError(PhrasegateError):
    """The model cannot be used as configured, and waiting will not help."""

    code = "backend_error"
    http_status = 502


class BackendUnavailable(BackendError):
    code = "backend_unavailable"
    http_status = 503


class PromptRejected(BackendError):
    """The server is up, but will not answer this prompt."""

    code = "prompt_rejected"


def quoted(value: str) -> str:
    """A caller's value for a message. A long one may be a note in the wrong field."""
    return repr(value) if len(value) <= _LONGEST_QUOTE else f"a value of {len(value)} characters"


def key_name(key: str) -> str:
    """A caller's key for a message, if it looks like a name and not like part of a note."""
    return key if re.fullmatch(r"[\w.:/+-]{1,40}", key) else "(not shown)"


def listed(names: Iterable[str]) -> str:
    first = list(islice(names, _MAX_LISTED + 1))
    shown = ", ".join(first[:_MAX_LISTED])
    return f"{shown}, ..." if len(first) > _MAX_LISTED else shown or "none"


def a_few(names: Sequence[str]) -> str:
    """For a sentence whose whole list is given elsewhere."""
    rest = len(names) - _A_FEW
    return f"{listed(names[:_A_FEW])} and {rest:,} more" if rest > 1 else listed(names)


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Something that a request names and that does not exist is the request's fault."""
    try:
        yield
    except (NotFound, Expired) as error:
        raise InvalidRequest(error.message, field=field) from None
