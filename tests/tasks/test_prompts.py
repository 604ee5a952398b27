from app.schemas.task import Case, Task, Variant
from app.tasks.prompts import PromptBuilder
from app.tasks.types import rules_of


def prompt(instruction, text="NOTE", fields=None, task=None, system=None, **variant):
    task = Task(name="t", labels=["No", "Yes"], **(task or {}))
    builder = PromptBuilder(
        rules_of(task), Variant(id="v", instruction=instruction, **variant), system, {}
    )
    return builder.prompt(text, Case(fields=fields or {}))


def test_the_text_comes_first():
    assert prompt("On insulin?").user == "NOTE\n\nOn insulin?"


def test_slots_are_filled_once_and_every_other_byte_stays():
    text = "a {text} \\1 {labels} %s\r\n"
    assert prompt('Reply {"ok": 1} for {text}', text).user == 'Reply {"ok": 1} for ' + text


def test_fields_are_placed_by_name():
    built = prompt("{question} {other}", fields={"question": "Why {text}?"})
    assert built.user == "NOTE\n\nWhy {text}? {other}"


def test_labels_are_shown_in_the_variants_own_words():
    answers = {"Yes": ["True"], "No": ["False"]}
    assert prompt("{labels}", answers=answers).user == "NOTE\n\nFalse, True"
    described = prompt("{labels}", task={"descriptions": {"Yes": "on insulin"}})
    assert described.user == "NOTE\n\nNo\nYes: on insulin"


def test_a_variants_system_prompt_replaces_the_requests():
    assert prompt("?", system="shared").system == "shared"
    own = Variant(id="v", instruction="?", system="own")
    builder = PromptBuilder(rules_of(Task(name="t", labels=["No", "Yes"])), own, "shared", {})
    assert builder.prompt("", Case()).system == "own"
