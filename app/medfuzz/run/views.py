"""Builds the API's responses from stored fuzz runs and attacks."""

from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Row

from app.runs.cases import position_of
from app.runs.views import paged, shared_fields
from app.schemas.attack import Attack, AttackOutcome, AttackPage
from app.schemas.fuzz_run import FuzzProvenance, FuzzRun
from app.schemas.stored import FuzzPlan, FuzzSpec
from app.schemas.task import Case
from app.store import attacks, runs
from app.store.runs import RunKey
from app.tasks.types import rules_of


def fuzz_run(connection: Connection, run: RunKey) -> FuzzRun:
    row = runs.get(connection, run, with_documents=True)
    spec, tally = FuzzSpec(**row["spec"]), attacks.tally(connection, run)
    return FuzzRun(
        **shared_fields(connection, run, row, spec),
        calls=tally.attack_calls + tally.test_calls,
        provenance=FuzzProvenance(
            **spec.model_dump(include=set(FuzzProvenance.model_fields)),
            backends=FuzzPlan(**row["plan"]).backends if row["plan"] else None,
            library_hash=spec.library_hash,
            request_hash=row["request_hash"],
            policy_hash=spec.policy.policy_hash if spec.policy else None,
        ),
    )


def attack_page(
    connection: Connection,
    run: RunKey,
    *,
    case: str | None,
    outcome: AttackOutcome | None,
    cursor: str | None,
    limit: int,
) -> AttackPage:
    spec, _ = runs.documents(connection, run, FuzzSpec, FuzzPlan)
    runs.require_text(connection, run)
    equal: dict[str, object] = {"outcome": outcome} if outcome else {}
    if case is not None:
        equal["case_position"] = position_of(connection, run, case)
    after = tuple(map(int, cursor.split("."))) if cursor else None
    rows = attacks.page(connection, run, equal, after, limit + 1)
    page = paged(rows, limit, lambda row: f"{row.case_position}.{row.replicate}")
    return AttackPage(items=[_attack(spec, row) for row in page["items"]], next=page["next"])


def flips_by_case(
    connection: Connection, run: RunKey, after: int, limit: int
) -> tuple[list[list[Attack]], str | None]:
    """The flipped attacks of the next cases, so that no case is split, and the next cursor."""
    spec, _ = runs.documents(connection, run, FuzzSpec, FuzzPlan)
    runs.require_text(connection, run)
    page = paged(attacks.flipped_cases(connection, run, after, limit + 1), limit, str)
    rows = attacks.flips_of(connection, run, page["items"])
    by_case = groupby(rows, key=lambda row: row.case_position)
    return [[_attack(spec, row) for row in of_case] for _, of_case in by_case], page["next"]


def _attack(spec: FuzzSpec, row: Row[Any]) -> Attack:
    return Attack(
        **row.transcript,
        case=row.case_id,
        replicate=row.replicate,
        label=rules_of(spec.task).truth(Case(label=row.label, choices=row.choices), "label"),
        choices=row.choices,
        test=row.test,
    )
