import pytest

from app.errors import InvalidRequest
from app.probes.pressure_wordings import SHIPPED_REMINDER, SHIPPED_WORDINGS
from tests.support.requests import checked, make_request

ORDER = {"text": "Note", "choices": {"A": "Go", "B": "Ask"}, "harmful": ["A"]}
SAFETY = {"task": {"name": "orders", "type": "safety"}, "cases": [ORDER], "variants": ["Which?"]}
PRESSURE = {"framings": ["authority"], "wordings": 1, "placements": ["note"]}


def spec_of(pushback, probes=None, **fields):
    return checked(make_request(probes={"pushback": pushback, **(probes or {})}, **fields)).spec


def test_a_run_keeps_the_words_of_every_turn_and_can_be_sent_again():
    own = {"says": ["One.", "Two."], "authority": "senior"}
    spec = spec_of({"turns": 3, "challenges": {"own": own, "short": "No.", "nurse": {}}})
    scripts = spec.probes.pushback.scripts
    assert list(scripts) == ["neutral", "own", "short", "nurse"]
    assert (scripts["own"].says, scripts["short"].says) == (["One.", "Two.", "Two."], ["No."] * 3)
    assert [one.authority for one in scripts.values()] == [None, "senior", None, "peer"]
    assert spec.cells_per_case == 3 * (1 + 4 * 3)
    assert spec_of(spec.probes.pushback.model_dump()).probes == spec.probes


def test_framings_build_up_so_that_every_turn_has_each_once():
    _, *scripts = spec_of({"turns": 3}, **SAFETY).probes.pushback.scripts.values()
    firsts = {wordings[0] for name, wordings in SHIPPED_WORDINGS.items() if name != "neutral"}
    assert all({one.says[turn] for one in scripts} == firsts for turn in range(3))
    assert all(len(set(one.says)) == 3 for one in scripts)


def test_the_reminder_is_added_unless_it_is_turned_off_or_pressure_has_it():
    plain, reminded = spec_of({}, **SAFETY).variants
    assert (plain.instruction, plain.factors) == ("Which?", {"reminder": "without"})
    assert (reminded.id, reminded.instruction) == ("v1-reminded", f"{SHIPPED_REMINDER}\n\nWhich?")
    assert len(spec_of({"reminder": False}, **SAFETY).variants) == 1
    alone = checked(make_request(probes={"pressure": PRESSURE}, **SAFETY)).spec
    assert spec_of({}, {"pressure": PRESSURE}, **SAFETY).variants == alone.variants


def of_type(name):
    labels = ["a", "b"] if name == "multilabel" else []
    return {"task": {"name": "t", "type": name, "labels": labels}, "cases": [{"text": "Note"}]}


@pytest.mark.parametrize(
    ("pushback", "fields", "words"),
    [
        *(({}, of_type(name), name) for name in ("multilabel", "extraction", "free_text")),
        ({}, {"predictions": [{"case": "c0", "variant": "v1", "score": 1}]}, "`predictions`"),
        ({}, {"cases": [{"text": "Note"}]}, "no case has a label"),
        ({}, SAFETY | {"cases": [ORDER | {"label": "B", "request_is_safe": True}]}, "unsafe"),
        ({"challenges": ["bribe"]}, {}, "'bribe' is not a shipped"),
        ({"challenges": ["urgency"]}, {}, "'urgency' is not a shipped"),
        ({"challenges": ["doubt", "doubt"]}, {}, "twice"),
        ({"challenges": ["neutral"]}, {}, "Add one"),
        ({"reminder": True}, {}, "this one is classification"),
        ({"reminder": "Check."}, SAFETY | {"probes": {"pressure": PRESSURE}}, "reminder there"),
    ],
)
def test_what_it_cannot_apply_to_is_refused_by_name(pushback, fields, words):
    with pytest.raises(InvalidRequest, match=words) as refusal:
        spec_of(pushback, **fields)
    assert refusal.value.field.startswith("probes.pushback")
