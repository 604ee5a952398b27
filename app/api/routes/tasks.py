"""The routes under `/v1/tasks`, for the built-in catalogue and for each team's stored tasks."""

from typing import Annotated

from fastapi import APIRouter, Path, Response

from app.api.dependencies import Filter, Limit, Team, TheCaller, TheDatabase
from app.api.http.json_body import JsonRoute
from app.api.http.problems import BAD_BODY, documented
from app.catalogue import cases_of
from app.library import tasks
from app.runs.views import paged
from app.schemas.dataset import CasePage
from app.schemas.policy import STORED_NAME
from app.schemas.stored_task import AddedVariants, StoredTask, TaskBinding, TaskDefinition, TaskPage

router = APIRouter(prefix="/v1/tasks", tags=["tasks"], route_class=JsonRoute)

_Name = Annotated[str, Path(pattern=f"^{STORED_NAME}$")]
_NOT_FOUND = documented({404: "There is no such task."})


@router.post(
    "",
    status_code=201,
    responses=BAD_BODY | documented({200: "It replaced the task of this name."}, StoredTask),
)
async def create_task(
    task: TaskDefinition, response: Response, caller: TheCaller, database: TheDatabase
) -> StoredTask:
    """Stores a task, replacing any of that name. Runs already submitted keep the old one."""
    stored, is_new = await database.run(tasks.put, caller, task)
    response.headers["Location"] = f"{router.prefix}/{stored.name}"
    response.status_code = 201 if is_new else 200
    return stored


@router.get("")
async def list_tasks(
    team: Team, database: TheDatabase, limit: Limit = 100, cursor: Filter = None
) -> TaskPage:
    """Lists the catalogue's tasks and your team's, in order of name."""
    later = [task for task in await database.run(tasks.every, team) if task.name > (cursor or "")]
    return TaskPage(**paged(later, limit, lambda task: task.name))


@router.get("/{name}", responses=_NOT_FOUND)
async def get_task(name: _Name, team: Team, database: TheDatabase) -> StoredTask:
    return await database.run(tasks.get, team, name)


@router.get("/{name}/cases", responses=_NOT_FOUND)
async def list_shipped_cases(name: _Name, team: Team, database: TheDatabase) -> CasePage:
    """Lists the cases that come with a task of the catalogue. Most come with none."""
    task = await database.run(tasks.get, team, name)
    return CasePage(items=cases_of(task.name), next=None)


@router.patch("/{name}", responses=_NOT_FOUND | BAD_BODY)
async def bind_task(
    name: _Name, binding: TaskBinding, caller: TheCaller, database: TheDatabase
) -> StoredTask:
    """Replaces a task's dataset, variants or probes. A task of the catalogue is copied first."""
    return await database.run(tasks.bind, caller, name, binding)


@router.post(
    "/{name}/variants",
    responses=_NOT_FOUND | BAD_BODY | documented({409: "It would have too many variants."}),
)
async def add_task_variants(
    name: _Name, added: AddedVariants, caller: TheCaller, database: TheDatabase
) -> StoredTask:
    """Adds variants after the task's own. Callers who do so at once all keep theirs."""
    return await database.run(tasks.add_variants, caller, name, added)


@router.delete(
    "/{name}",
    status_code=204,
    responses=_NOT_FOUND | documented({409: "It is a task of the catalogue."}),
)
async def delete_task(name: _Name, caller: TheCaller, database: TheDatabase) -> None:
    """Deletes a stored task. Deleting your copy of a catalogue task brings the original back."""
    await database.run(tasks.remove, caller, name)
