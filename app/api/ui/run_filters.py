"""Reads the filters and the place of a list of runs from its address, and links to its pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import TypeVar
from urllib.parse import urlencode

from sqlalchemy import Connection

from app.api.dependencies import Filter
from app.errors import listed
from app.runs.views import run_page
from app.schemas.gate import Verdict
from app.schemas.run import RunStatus, RunSummary
from app.store import runs
from app.store.runs import RunFilter

T = TypeVar("T")


@dataclass(frozen=True)
class TypedFilters:
    """The filters as the address has them. The form sends those that are not set as empty."""

    model: Filter = None
    task: Filter = None
    verdict: Filter = None
    status: Filter = None
    since: Filter = None
    until: Filter = None

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    def read(self) -> tuple[RunFilter, dict[str, str]]:
        """The filter, and what is wrong with it by field."""
        given, errors = self.given, {}

        def parsed(name: str, parse: Callable[[str], T], message: str) -> T | None:
            try:
                return parse(given[name]) if name in given else None
            except ValueError:
                errors[name] = message
                return None

        verdict = parsed("verdict", Verdict, f"The verdict must be one of: {listed(Verdict)}.")
        status = parsed("status", RunStatus, f"The status must be one of: {listed(RunStatus)}.")
        since = parsed("since", date.fromisoformat, "Give the first day as year-month-day.")
        until = parsed("until", date.fromisoformat, "Give the last day as year-month-day.")
        if since and until and until < since:
            errors["until"] = "The last day is before the first."
        wanted = RunFilter(
            None,
            status,
            verdict,
            given.get("model"),
            given.get("task"),
            since=datetime.combine(since, time.min, UTC) if since else None,
            until=datetime.combine(until, time.max, UTC) if until else None,
        )
        return wanted, errors


def linked_page(
    connection: Connection,
    team: str,
    wanted: RunFilter,
    cursor: str | None,
    limit: int,
    kept: Mapping[str, str],
) -> tuple[list[RunSummary], dict[str, str]]:
    """A page of runs, and the queries of the pages `newer` and `older`, each with `kept`."""
    found, pages = run_page(connection, team, wanted, cursor, limit), {}
    if cursor and (newer := runs.ids_from(connection, team, wanted, cursor, limit + 1)):
        # The first page has no cursor, so that new runs join it.
        pages["newer"] = urlencode({**kept, "cursor": newer[limit]} if newer[limit:] else kept)
    if found.next:
        pages["older"] = urlencode({**kept, "cursor": found.next})
    return found.items, pages
