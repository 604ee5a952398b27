"""Fills in what a request names: its stored task, its dataset and its pool of examples."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.errors import InvalidRequest, NotFound, TooLarge
from app.library import tasks
from app.schemas.dataset import Dataset
from app.schemas.request import EvaluationRequest
from app.schemas.stored import StoredCase
from app.schemas.task import Case, Task, VariantInput
from app.store import cases, datasets

MOST_EXAMPLES = 20_000


@dataclass(frozen=True)
class Sources:
    task: Task
    variants: list[VariantInput]
    cases: list[StoredCase]
    """A dataset's come without their text."""
    dataset: Dataset | None = None
    pool: Dataset | None = None
    examples: list[StoredCase] | None = None


def gather_sources(connection: Connection, team: str, request: EvaluationRequest) -> Sources:
    task, variants, name = request.task, request.variants, request.dataset
    if request.cases and name:
        raise InvalidRequest("Give cases or a dataset, not both.", field="dataset")
    if isinstance(task, str):
        with _naming("task"):
            stored = tasks.get(connection, team, task)
        task = Task(**stored.model_dump(include=set(Task.model_fields)))
        variants, name = variants or stored.variants, name or stored.dataset
    if not variants:
        raise InvalidRequest("Give variants, or a stored task that has some.", field="variants")

    dataset = pool = examples = None
    if request.cases:
        given = [_as_stored(case, position) for position, case in enumerate(request.cases, 1)]
    elif name:
        with _naming("dataset"):
            dataset = datasets.get(connection, team, name)
        given = cases.without_text(connection, cases.of_dataset(team, dataset.id))
    else:
        raise InvalidRequest("Give cases, a dataset, or a stored task with one.", field="cases")
    if few_shot := request.options.few_shot:
        with _naming(field := "options.few_shot.dataset"):
            pool = datasets.get(connection, team, few_shot.dataset)
        if pool.n_cases > MOST_EXAMPLES:
            message = f"A pool may hold {MOST_EXAMPLES:,} cases. Upload a `sample` of this one."
            raise TooLarge(message, field=field)
        examples = cases.without_text(connection, cases.of_dataset(team, pool.id))
    return Sources(task, variants, given, dataset, pool, examples)


def _as_stored(case: Case, number: int) -> StoredCase:
    fields: dict[str, Any] = vars(case) | {"id": case.id or str(number)}
    return StoredCase.model_construct(**fields, text_hash=cases.text_hash(case))


@contextmanager
def _naming(field: str) -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise InvalidRequest(error.message, field=field) from None
