"""Loads a run that succeeded, to judge it or to compare with it."""

from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import Conflict, InvalidRequest, quoted
from app.evaluations.results.grid import load_grid
from app.grid.grid import Grid
from app.schemas.report import Report
from app.schemas.stored import Spec
from app.store import runs
from app.store.runs import RunKey


@dataclass(frozen=True)
class FinishedEvaluation:
    """An evaluation that has a report."""

    key: RunKey
    spec: Spec
    report: Report
    verdict: str | None

    def grid(self, connection: Connection, *, with_probes: bool = False) -> Grid:
        """The predictions that the report rests on."""
        n_cases = self.report.cases.total
        return load_grid(connection, self.key, self.spec, n_cases, with_probes=with_probes)


def load_finished(connection: Connection, run: RunKey) -> FinishedEvaluation:
    row = runs.get(connection, run, with_documents=True)
    if row["report"] is None:
        raise Conflict(f"Evaluation {run.id} has no report: its status is {row['status']}.")
    spec, report = Spec.model_validate(row["spec"]), Report.model_validate(row["report"])
    return FinishedEvaluation(run, spec, report, row["verdict"])


def check_same_texts(first: Mapping[str, str | None], second: Mapping[str, str | None]) -> None:
    """Refuses runs whose text hashes differ for a case id. Default ids agree by accident."""
    for case in sorted(first.keys() & second.keys()):
        if first[case] and second[case] and first[case] != second[case]:
            raise InvalidRequest(
                f"The evaluations cannot be compared: case {quoted(case)} has another text in "
                "each. Run both on the same cases."
            )
