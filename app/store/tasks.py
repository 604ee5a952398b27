"""A team's own tasks."""

from sqlalchemy import ColumnElement, Connection, and_, delete, select, update

from app.schemas.stored_task import StoredTask, TaskDefinition
from app.store.database import insert_new, one_at_a_time
from app.store.tables import tasks


def hold(connection: Connection, team: str, name: str) -> None:
    """Locks the name until the transaction ends, whether or not a task has it yet."""
    one_at_a_time(connection, f"task/{team}/{name}")
    # SQLite locks only at the first write, even one that matches no row.
    connection.execute(update(tasks).where(_named(team, name)).values(name=name))


def put(connection: Connection, team: str, task: TaskDefinition) -> bool:
    """Stores or replaces the task, and returns whether its name is new."""
    values = {"dataset_id": task.dataset, "definition": task.model_dump(exclude_defaults=True)}
    insert = insert_new(connection, tasks).values(team=team, name=task.name, **values)
    if not (is_new := connection.scalar(insert.returning(tasks.c.name)) is not None):
        connection.execute(update(tasks).where(_named(team, task.name)).values(**values))
    return is_new


def get(connection: Connection, team: str, name: str) -> StoredTask | None:
    definition = connection.scalar(select(tasks.c.definition).where(_named(team, name)))
    return StoredTask(**definition, source="team") if definition else None


def every(connection: Connection, team: str) -> list[StoredTask]:
    definitions = connection.scalars(select(tasks.c.definition).where(tasks.c.team == team))
    return [StoredTask(**definition, source="team") for definition in definitions]


def bound_to(connection: Connection, team: str, dataset_id: str) -> list[TaskDefinition]:
    query = select(tasks.c.definition).where(tasks.c.team == team, tasks.c.dataset_id == dataset_id)
    return [TaskDefinition(**definition) for definition in connection.scalars(query)]


def unbind(connection: Connection, team: str, name: str, dataset_id: str) -> None:
    """Takes the dataset from the task, and keeps whatever else has just been changed in it."""
    hold(connection, team, name)
    for task in bound_to(connection, team, dataset_id):
        if task.name == name:
            put(connection, team, task.model_copy(update={"dataset": None}))


def remove(connection: Connection, team: str, name: str) -> bool:
    return connection.execute(delete(tasks).where(_named(team, name))).rowcount > 0


def _named(team: str, name: str) -> ColumnElement[bool]:
    return and_(tasks.c.team == team, tasks.c.name == name)
