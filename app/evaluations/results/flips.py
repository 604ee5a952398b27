"""The cases whose answer depends on the variant, with their text."""

from sqlalchemy import Connection

from app.evaluations.results.views import as_prediction
from app.schemas.prediction import Prediction
from app.schemas.stored import StoredCase
from app.store import cases, predictions, runs
from app.store.runs import RunKey
from app.tasks.prompts import as_seen
from app.tasks.types import rules_of


def flipping_cases(
    connection: Connection, run: RunKey, after: int, limit: int
) -> dict[int, tuple[StoredCase, list[Prediction]]]:
    """A page of cases by position, each with the first repeat in which the variants disagree."""
    spec, _ = runs.spec_and_plan(connection, run)
    runs.require_predictions(connection, run)
    repeats, rules = predictions.disagreements(connection, run, after, limit), rules_of(spec.task)
    found = {}
    for position, case in cases.at(connection, cases.of_run(run), list(repeats)).items():
        cell = {"case_position": position, "repeat": repeats[position], "form": 0}
        rows = predictions.page(connection, run, cell, None, len(spec.variants))
        found[position] = (
            as_seen(case, spec.variants),
            [as_prediction(r, spec, rules) for r in rows],
        )
    return found
