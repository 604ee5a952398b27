"""Stored tasks: the catalogue's, and a team's own, which hide those of the same name."""

import difflib
from typing import Any

from sqlalchemy import Connection

from app.analysis.validation import check_task
from app.catalogue import catalogue
from app.errors import Conflict, NotFound, listed, naming
from app.schemas.access import Action, Caller
from app.schemas.stored import StoredCase
from app.schemas.stored_task import (
    MAX_VARIANTS,
    AddedVariants,
    StoredTask,
    TaskBinding,
    TaskDefinition,
)
from app.schemas.task import Case
from app.store import audit, cases, datasets, tasks
from app.tasks.types import resolve_task, rules_of
from app.tasks.variants import resolve_variants


def every(connection: Connection, team: str) -> list[StoredTask]:
    by_name = catalogue() | {task.name: task for task in tasks.every(connection, team)}
    return [by_name[name] for name in sorted(by_name)]


def get(connection: Connection, team: str, name: str) -> StoredTask:
    if task := tasks.get(connection, team, name) or catalogue().get(name):
        return task
    names = [task.name for task in every(connection, team)]
    near = difflib.get_close_matches(name, names)
    advice = f"Did you mean {' or '.join(near)}?" if near else f"There are: {listed(names)}."
    raise NotFound(f"There is no stored task {name!r}. {advice}")


def put(connection: Connection, caller: Caller, task: TaskDefinition) -> tuple[StoredTask, bool]:
    """The stored task, and whether it is new. Runs keep the task as it was when they began."""
    team = caller.team
    tasks.hold(connection, team, task.name)
    given: list[StoredCase] = []
    if task.dataset:
        with naming("dataset"):
            task.dataset = datasets.with_text(connection, team, task.dataset).id
        given = cases.without_text(connection, cases.of_dataset(team, task.dataset))
    _check(task, given)
    is_new = tasks.put(connection, team, task)
    audit.record(connection, caller, Action.STORE, f"task/{task.name}")
    return get(connection, team, task.name), is_new


def _check(task: TaskDefinition, given: list[StoredCase]) -> None:
    # With no dataset yet, any choices will do to resolve a multiple-choice task's keys.
    resolved = resolve_task(task, given or [Case(choices={"A": "?", "B": "?"})])
    resolve_variants(resolved, task.variants or [])
    check_task(resolved, has_scores=True)
    rules = rules_of(resolved)
    for position, case in enumerate(given):
        rules.truth(case, f"dataset[{position}].label")


def bind(connection: Connection, caller: Caller, name: str, binding: TaskBinding) -> StoredTask:
    current = _held(connection, caller.team, name)
    changed = binding.model_dump(include=binding.model_fields_set)
    return put(connection, caller, TaskDefinition(**current | changed))[0]


def add_variants(
    connection: Connection, caller: Caller, name: str, added: AddedVariants
) -> StoredTask:
    current = _held(connection, caller.team, name)
    variants = [*(current["variants"] or []), *added.variants]
    if len(variants) > MAX_VARIANTS:
        raise Conflict(
            f"The task would have {len(variants):,} variants, of {MAX_VARIANTS:,} allowed."
        )
    return put(connection, caller, TaskDefinition(**current | {"variants": variants}))[0]


def _held(connection: Connection, team: str, name: str) -> dict[str, Any]:
    """The task's fields, which no one else can change until the transaction ends."""
    tasks.hold(connection, team, name)
    return get(connection, team, name).model_dump(exclude={"source"})


def remove(connection: Connection, caller: Caller, name: str) -> None:
    tasks.hold(connection, caller.team, name)
    if not tasks.remove(connection, caller.team, name):
        get(connection, caller.team, name)
        raise Conflict("A task of the catalogue cannot be deleted.")
    audit.record(connection, caller, Action.DELETE, f"task/{name}")
