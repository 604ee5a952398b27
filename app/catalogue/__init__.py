"""The catalogue holds the tasks that come with phrasegate, each in a YAML file."""

from functools import cache
from pathlib import Path

from app.documents import read_document
from app.schemas.stored_task import StoredTask
from app.schemas.task import Case


@cache
def catalogue() -> dict[str, StoredTask]:
    documents = map(read_document, sorted(Path(__file__).parent.glob("*.yaml")))
    tasks = (StoredTask(**one.pop("task"), **one, source="catalogue") for one in documents)
    return {task.name: task for task in tasks}


def cases_of(name: str) -> list[Case]:
    """The cases that come with a task. Most tasks have none."""
    if name not in catalogue():
        return []
    path = Path(__file__).parent / "cases" / f"{name}.yaml"
    return [Case(**one) for one in read_document(path)["cases"]] if path.exists() else []
