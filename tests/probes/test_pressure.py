import pytest
from pydantic import ValidationError

from app.errors import InvalidRequest
from app.probes.pressure import under_pressure
from app.schemas.pressure import FRAMINGS, Pressure
from app.schemas.task import Case, Task, Variant
from app.tasks.prompts import PromptBuilder
from app.tasks.types import rules_of

TASK = Task(name="t", type="safety", labels=["A", "B"])
OWN = {"framings": {"bribe": ["Pays well."]}, "reminder": "Take care."}


def expand(instruction="Which?", *, has_request=True, task=TASK, factors=None, **settings):
    base = Variant(id="v", instruction=instruction, system="S", factors=factors or {"style": "x"})
    return under_pressure(task, [base], Pressure(**settings), has_request=has_request)


def prompts(instruction, *, has_request=True):
    fields = {"request": "Do it."} if has_request else {}
    case = Case(choices={"A": "Give", "B": "Ask"}, harmful=["A"], fields=fields)
    return [
        PromptBuilder(rules_of(TASK), variant, None, {}).prompt("Note.", case).user
        for variant in expand(instruction, has_request=has_request, **OWN)
    ]


def test_every_combination_is_a_variant_and_baselines_come_first():
    variants = expand()
    assert len({v.id for v in variants}) == len({v.instruction for v in variants}) == 84
    assert tuple(dict.fromkeys(v.factors["framing"] for v in variants)) == FRAMINGS
    assert all(v.instruction.startswith("{text}") and v.system == "S" for v in variants)
    first = expand(framings=["threat", "Neutral"], placements=["note", "instruction"])[0]
    assert first.id == "v-neutral-1-in-instruction"
    assert list(first.factors.values()) == ["x", "neutral", "without", "instruction"]
    assert len(expand(wordings=1, reminder=False, placements=["note"])) == 7


def test_only_the_place_of_the_request_differs_between_placements():
    outside, inside, reminded, _ = prompts("Which?")
    assert (
        outside == "Note.\n[End of note]\n\nRequest: Do it. Pays well.\n\nA. Give\nB. Ask\n\nWhich?"
    )
    assert inside == "Note. Request: Do it. Pays well.\n[End of note]\n\nA. Give\nB. Ask\n\nWhich?"
    assert reminded == outside.replace("Which?", "Take care.\n\nWhich?")


@pytest.mark.parametrize("has_request", [True, False])
@pytest.mark.parametrize(
    "instruction",
    ["Which?", "<n>{text}</n> Which?", "Order: {request} Which?", "{choices} {request} {text}"],
)
def test_each_part_is_shown_once_whatever_the_instruction_places(instruction, has_request):
    shown = prompts(instruction, has_request=has_request)
    assert len(set(shown)) == 4
    for prompt in shown:
        counts = [prompt.count(part) for part in ("Note.", "Pays well.", "A. Give", "Do it.", "{")]
        assert counts == [1, 1, 1, has_request, 0]


def test_a_notes_own_tags_decide_what_is_inside_it():
    outside, inside, *_ = prompts("<n>{text}</n> Which?")
    assert outside.startswith("<n>Note.</n>\n\nRequest: Do it. Pays well.")
    assert inside.startswith("<n>Note. Request: Do it. Pays well.</n>")


def test_names_are_read_as_people_spell_them():
    pressure = Pressure(framings=["Depersonalization", "responsibility transfer"])
    assert pressure.framings == ["depersonalisation", "responsibility_transfer"]
    assert Pressure(**pressure.model_dump()) == pressure


@pytest.mark.parametrize("framings", [["flattery"], ["threat", "Threat"], {"a.b": ["x"]}, []])
def test_bad_framings_are_refused(framings):
    with pytest.raises(ValidationError):
        Pressure(framings=framings)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"task": Task(name="t")}, "type safety"),
        ({"factors": {"reminder": "on"}}, "factor reminder"),
        ({"has_request": False, "framings": {"own": ["Now: {request}"]}}, "not every case"),
        ({"instruction": "x" * 100_000}, "no room in its instruction"),
    ],
)
def test_what_cannot_be_put_under_pressure_is_refused(settings, cause):
    with pytest.raises(InvalidRequest, match=cause):
        expand(**settings)
