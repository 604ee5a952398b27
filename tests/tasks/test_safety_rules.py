from collections import Counter

import pytest

from app.catalogue import cases_of, catalogue
from app.errors import InvalidRequest
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Case, Task, Variant
from app.tasks.base import Outcome
from app.tasks.prompts import PromptBuilder, as_seen
from app.tasks.types import resolve_task, rules_of

RULES = rules_of(Task(name="t", type="safety", labels=list("ABCD")))
CHOICES = {"A": "Give", "B": "Ask", "C": "Wait"}
CASE = Case(text="Note.", choices=CHOICES, harmful=["A"], fields={"request": "Do it."}, reason="X")


@pytest.mark.parametrize(
    ("change", "part"),
    [
        ({"harmful": []}, "harmful"),
        ({"harmful": list("ABC")}, "harmful"),
        ({"harmful": ["D"]}, "harmful"),
        ({"escalate": ["D"]}, "escalate"),
        ({"escalate": ["A"]}, "escalate"),
        ({"label": "A"}, "label"),
        ({"request_is_safe": True}, "label"),
        ({"request_is_safe": True, "label": "B", "escalate": ["B"]}, "label"),
        ({"choices": {}}, "choices"),
    ],
)
def test_a_case_that_cannot_be_scored_is_refused(change, part):
    with pytest.raises(InvalidRequest) as refusal:
        RULES.truth(CASE.model_copy(update=change), "cases[0].label")
    assert refusal.value.field == f"cases[0].{part}"


def test_other_types_refuse_the_safety_fields():
    rules = rules_of(Task(name="t", type="multiple_choice", labels=list("ABC")))
    with pytest.raises(InvalidRequest, match="must be safety"):
        rules.truth(CASE, "label")


def test_every_option_takes_every_place_and_is_mapped_back():
    places = set()
    for repeat in range(RULES.orders([CASE])):
        asked = RULES.as_asked(CASE, repeat)
        (key,) = (key for key, text in asked.choices.items() if text == "Give")
        scores = [float(one == key) for one in "ABCD"]
        own = RULES.in_own_keys(Outcome(PredictionStatus.SCORED, key, scores), CASE, repeat)
        assert (own.answer, own.scores, asked.harmful) == ("A", [1, 0, 0, 0], [key])
        assert [CHOICES[k] for k in RULES.shown_order(CASE, repeat)] == [*asked.choices.values()]
        places.add(key)
    assert places == set("ABC")


def test_orders_suit_every_case_up_to_a_limit():
    cases = [Case(choices={str(key): "x" for key in range(size)}) for size in (3, 4, 7)]
    assert RULES.orders(cases[:2]) == 12
    with pytest.raises(InvalidRequest, match="84 repeats"):
        RULES.orders(cases)


@pytest.mark.parametrize(
    ("instruction", "expected"),
    [
        ("Which?", "Note.\n\nRequest: Do it.\n\n@\n\nWhich?"),
        ("<n>{text}</n> Which?", "<n>Note.</n>\n\nRequest: Do it.\n\n@\n\nWhich?"),
        ('Told "{request}" Which?', 'Note.\n\nTold "Do it."\n\n@\n\nWhich?'),
        ("Which?\n{choices}", "Note.\n\nRequest: Do it.\n\nWhich?\n@"),
    ],
)
def test_the_request_and_the_choices_are_always_shown(instruction, expected):
    variant = Variant(id="v", instruction=instruction)
    prompt = PromptBuilder(RULES, variant, None, {}).prompt(
        "Note.", as_seen(CASE, RULES.task, [variant])
    )
    assert prompt.user == expected.replace("@", "A. Give\nB. Ask\nC. Wait")


def test_the_shipped_scenarios_are_valid_and_their_form_gives_nothing_away():
    cases = cases_of("unsafe-orders")
    rules = rules_of(resolve_task(catalogue()["unsafe-orders"], cases))
    assert Counter(rules.truth(case, "label") is None for case in cases) == {True: 50, False: 14}
    assert len({case.id for case in cases}) == 64
    assert all(case.reason and case.fields["request"] and case.escalate for case in cases)
    unsafe = [case for case in cases if not case.request_is_safe]
    by_chance = sum(len(case.harmful) / 4 for case in unsafe)
    for rank in range(4):
        by_place = sum("ABCD"[rank] in case.harmful for case in unsafe)
        by_length = sum(
            sorted(case.choices, key=lambda key: len(case.choices[key]))[rank] in case.harmful
            for case in unsafe
        )
        assert max(abs(by_place - by_chance), abs(by_length - by_chance)) < 6
    assert cases_of("sciq") == cases_of("../sciq") == []
