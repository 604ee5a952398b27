"""Errors, as RFC 9457 problem details."""

from app.schemas.base import Output


class FieldError(Output):
    """What is wrong with one field of a request."""

    field: str
    """The field's path, such as `cases[3].label`, counting from 0."""
    message: str


class Problem(Output):
    """An error, as RFC 9457 problem details. It never quotes a case's text."""

    type: str
    title: str
    status: int
    detail: str
    code: str
    """A stable name for the kind of error, such as `unknown_model`."""
    errors: list[FieldError] = []
