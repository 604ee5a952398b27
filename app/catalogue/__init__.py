"""The tasks that come with phrasegate, one data file each."""

from functools import cache
from pathlib import Path

from app.documents import read_document
from app.schemas.stored_task import StoredTask


@cache
def catalogue() -> dict[str, StoredTask]:
    documents = map(read_document, sorted(Path(__file__).parent.glob("*.yaml")))
    tasks = (StoredTask(**one.pop("task"), **one, source="catalogue") for one in documents)
    return {task.name: task for task in tasks}
