"""A new task type is one module and one line, so no other code may ask for a type by name."""

import ast
from dataclasses import replace
from pathlib import Path

from app.tasks.types import TASK_TYPES
from tests.grid.grids import make_grid, report_of
from tests.manual.pages import blocks_of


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


def test_the_manuals_new_type_gets_the_whole_report(monkeypatch):
    (source,) = blocks_of(Path("docs/methods/architecture.md"), "python")
    exec(source, module := {})
    monkeypatch.setitem(TASK_TYPES, "ordinal", module["RULES"])
    answers = [[0, 1, 2, 1] * 10, [2, 0, 1, -1] * 10]
    grid = make_grid([0, 1, 2, 0] * 10, answers=answers, names="ABC", groups={"sex": "FM" * 20})
    report = report_of(replace(grid, task=grid.task.model_copy(update={"type": "ordinal"})))
    assert report.worst_case["within_one"].value == 0.5
    assert report.sensitivity.spread["within_one"].value == 0.5
    assert report.fairness["sex"].max_gap["accuracy"].value == 0.5
