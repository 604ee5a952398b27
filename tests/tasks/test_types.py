"""A new task type is one module and one line, so no other code may ask for a type by name."""

import ast
from pathlib import Path

from app.tasks.types import TASK_TYPES


def test_the_service_never_compares_a_tasks_type_with_a_name():
    asking = {
        str(path)
        for path in Path("app").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Compare | ast.MatchValue)
        and any(isinstance(one, ast.Constant) and one.value in TASK_TYPES for one in ast.walk(node))
    }
    # The command line sees a task only as JSON. A new type takes its default branch.
    assert asking == {"app/schemas/task.py", "app/cli/commands/variants.py"}
