"""Stored runs and predictions, in the shapes that callers see."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sqlalchemy import Connection, RowMapping

from app.errors import InvalidRequest, listed, quoted
from app.evaluations.room import decoding_of
from app.hashing import digest
from app.schemas.evaluation import (
    DecodingSettings,
    Evaluation,
    EvaluationPage,
    EvaluationSummary,
    Progress,
    Provenance,
    Usage,
)
from app.schemas.gate import GatePage
from app.schemas.prediction import Prediction, PredictionPage, PredictionStatus
from app.schemas.stored import Plan, Spec
from app.schemas.task import Case
from app.store import cases, gates, predictions, runs
from app.store.predictions import Cell
from app.store.runs import RunFilter, RunKey
from app.tasks.base import TaskRules
from app.tasks.classification import headline_score
from app.tasks.types import rules_of

T = TypeVar("T")

_SUMMARY_COLUMNS = EvaluationSummary.model_fields.keys() - {"metadata", "progress"}


def paged(found: Sequence[T], limit: int, cursor_of: Callable[[T], str]) -> dict[str, Any]:
    """A page's fields, from a query that asked for one more than the limit."""
    return {
        "items": found[:limit],
        "next": cursor_of(found[limit - 1]) if len(found) > limit else None,
    }


def evaluation(connection: Connection, run: RunKey) -> Evaluation:
    row = runs.get(connection, run, with_documents=True)
    spec = Spec.model_validate(row["spec"])
    return Evaluation(
        **_summary(row, runs.metadata_of(connection, run.team, [run.id])[run.id]),
        report=row["report"],
        gate=gates.own(connection, run) if row["verdict"] else None,
        warnings=spec.warnings,
        usage=_usage(row),
        provenance=_provenance(row, spec),
    )


def evaluation_page(
    connection: Connection, team: str, wanted: RunFilter, cursor: str | None, limit: int
) -> EvaluationPage:
    rows = runs.page(connection, team, wanted, cursor, limit + 1)
    metadata = runs.metadata_of(connection, team, [row["id"] for row in rows])
    found = [EvaluationSummary(**_summary(row, metadata[row["id"]])) for row in rows]
    return EvaluationPage(**paged(found, limit, lambda summary: summary.id))


def gate_page(connection: Connection, run: RunKey, cursor: str | None, limit: int) -> GatePage:
    runs.get(connection, run)
    found = gates.page(connection, run, cursor or "", limit + 1)
    return GatePage(**paged(found, limit, lambda gate: gate.id))


def prediction_page(
    connection: Connection,
    run: RunKey,
    *,
    case: str | None,
    variant: str | None,
    status: PredictionStatus | None,
    cursor: str | None,
    limit: int,
) -> PredictionPage:
    spec, _ = runs.spec_and_plan(connection, run)
    if status is PredictionStatus.UNSUPPLIED:
        raise InvalidRequest("Unsupplied cells are counted, but not stored.", field="status")
    equal: dict[str, object] = {"status": status} if status else {}
    if case is not None:
        equal["case_position"] = cases.position_of(connection, run, case)
        if equal["case_position"] is None:
            raise InvalidRequest(f"The evaluation has no case {quoted(case)}.", field="case")
    if variant is not None:
        ids = [one.id for one in spec.variants]
        if variant not in ids:
            raise InvalidRequest(f"The variants are: {listed(ids)}.", field="variant")
        equal["variant_position"] = ids.index(variant)
    after = Cell(*map(int, cursor.split("."))) if cursor else None
    rows = predictions.page(connection, run, equal, after, limit + 1)
    rules = rules_of(spec.task)
    page = paged(rows, limit, lambda row: ".".join(str(row[name]) for name in Cell._fields))
    return PredictionPage(
        items=[_prediction(row, spec, rules) for row in page["items"]], next=page["next"]
    )


def _summary(row: RowMapping, metadata: dict[str, str]) -> dict[str, Any]:
    return {
        **{name: row[name] for name in _SUMMARY_COLUMNS},
        "metadata": metadata,
        "progress": Progress(done=row["done"], total=row["total"]),
    }


def _usage(row: RowMapping) -> Usage:
    cached = None if row["unreported_cache"] else row["cached_tokens"]
    return Usage(
        requests=row["requests"],
        prompt_tokens=row["prompt_tokens"],
        cached_prompt_tokens=cached,
        computed_prompt_tokens=None if cached is None else row["prompt_tokens"] - cached,
        completion_tokens=row["completion_tokens"],
    )


def _provenance(row: RowMapping, spec: Spec) -> Provenance:
    plan = Plan.model_validate(row["plan"]) if row["plan"] else None
    decoding = decoding_of(spec)
    settings = DecodingSettings(
        temperature=decoding.temperature,
        top_p=decoding.top_p,
        max_tokens=decoding.max_tokens,
        chat_template_kwargs=spec.options.chat_template_kwargs,
    )
    variants = [variant.model_dump(exclude_defaults=True) for variant in spec.variants]
    return Provenance(
        product_version=spec.product_version,
        model=spec.model,
        backend=plan.backend if plan else None,
        scoring_method="supplied" if spec.is_supplied else plan.scoring_method if plan else None,
        decoding=None if spec.is_supplied else settings,
        chunk_tokens=plan.chunk_tokens if plan else None,
        example_tokens=plan.example_tokens if plan else None,
        dataset=spec.dataset,
        seed=spec.options.seed,
        cases_hash=spec.cases_hash,
        variants_hash=digest([spec.system, variants]),
        request_hash=row["request_hash"],
        policy_hash=spec.policy.policy_hash if spec.policy else None,
        task=spec.task,
        system=spec.system,
        variants=spec.variants,
        options=spec.options,
    )


def _prediction(row: RowMapping, spec: Spec, rules: TaskRules) -> Prediction:
    scores = row["scores"]
    copied = ("repeat", "status", "examples", "answer", "label_mass", "output", "reason")
    return Prediction(
        **{name: row[name] for name in (*copied, "text_handling", "chunks")},
        case=row["case_id"],
        label=rules.truth(Case(label=row["label"], choices=row["choices"]), "label"),
        variant=spec.variants[row["variant_position"]].id,
        score=headline_score(spec.task, scores) if scores else None,
        scores=dict(zip(spec.task.labels, scores, strict=True)) if scores else None,
    )
