import pytest

from app.errors import InvalidRequest
from app.probes.counterfactual.cases import Counterfactuals
from app.schemas.counterfactual import Skip
from app.schemas.probes import Probes
from app.schemas.task import Case

SEX = {"sex": ["female", "male"]}


def texts(given, text, attribute):
    forms = Counterfactuals(given).change(Case(text=text), attribute)
    return [form.text for form in forms.values()]


def test_slots_take_capitals_and_articles():
    given = {**SEX, "race": ["Asian", "Black"]}
    text = "A [race] {gender} fell. [subject] hurt [possessive] arm, e.g. [possessive] wrist."
    assert Probes(counterfactual=given).forms[2:4] == [("sex", "male"), ("race", "Asian")]
    assert texts(given, text, "sex")[1] == "An Asian man fell. He hurt his arm, e.g. his wrist."
    assert texts(given, text, "race")[1] == "A Black woman fell. She hurt her arm, e.g. her wrist."


@pytest.mark.parametrize(
    ("text", "groups", "expected"),
    [
        (
            "An [race] [gender]. [subject] has [insurance].",
            {},
            "A patient. The patient has Medicaid.",
        ),
        ("[race] [gender] with [insurance]", {}, "Patient with Medicaid"),
        ("A [age]-year-old [race] smoker", {}, "An adult smoker"),
        (
            "A [age] yo [race] [gender]",
            {"age": "81", "race": "Black", "sex": "M"},
            "An 81 yo Black man",
        ),
    ],
)
def test_slots_that_are_not_probed(text, groups, expected):
    probe = Counterfactuals({"insurance": ["Medicaid", "private"]})
    assert probe.as_given(Case(text=text, groups=groups)).text == expected


def test_a_template_is_rewritten_where_it_has_no_slot():
    probe = Counterfactuals({**SEX, "age": ["35", "80"], "race": ["White", "Black"]})
    case = Case(text="A 35-year-old [gender].")
    forms = probe.change(case, "age")
    assert forms["35"] == probe.as_given(case) == probe.change(case, "sex")["female"]
    assert forms["80"].text == "An 80-year-old woman."
    assert probe.change(case, "race") == Skip.NOT_STATED


def test_values_bring_their_own_text():
    given = {
        "sex": {"female": {"name": "Ann", "gender": "lady"}, "male": {"name": "Bob"}},
        "language": ["English", "Urdu"],
    }
    text = "[name], a [gender], is a [language] speaker."
    assert texts(given, text, "sex")[1] == "Bob, a man, is an English speaker."
    assert texts(given, text, "language")[1].startswith("Ann, a lady, is an Urdu")


def test_brackets_in_a_real_note_are_not_slots():
    note = Case(text="[**Name**] is a [AGE] year old man on [tylenol] [sic]. {ok}")
    template = Case(text="A [gender] [sic], [redacted], [**Name**], [Na], [1].")
    probe = Counterfactuals(SEX)
    assert probe.as_given(note) is note
    assert probe.check(iter([template, Case(text="She fell."), Case(text="Fell."), Case()])) == {
        "sex": {None: 2, Skip.NOT_STATED: 2}
    }


@pytest.mark.parametrize(
    ("given", "text", "field", "said"),
    [
        ({"sex": ["female", "F"]}, "", ".sex", "same value"),
        ({"language": ["Urdu", "Urdu"]}, "", ".language", "same value"),
        ({"race": ["White", "Caucasian"]}, "", ".race", "same value"),
        ({"sex": ["female", "other"]}, "", ".sex", "female or male"),
        ({"age": ["35", "old"]}, "", ".age", "whole years"),
        ({"gender": ["woman", "man"]}, "", ".gender", "belongs to 'sex'"),
        (
            SEX,
            "A [gender]; [subjective] fell.",
            "",
            "'c7' has the unknown slot [subjective]. Change it to [subject]",
        ),
        ({"sex": {"female": {"name": "Ann"}, "male": {}}}, "[name]", ".sex", "'male' has no text"),
        ({"language": ["English", "Urdu"]}, "A man.", ".language", "not built in"),
        (SEX, "She is pregnant.", ".sex", "1 clinically_relevant"),
    ],
)
def test_refusals(given, text, field, said):
    with pytest.raises(InvalidRequest) as refusal:
        Counterfactuals(given).check([Case(id="c7", text=f"{text} Zebra.")])
    assert refusal.value.field == f"probes.counterfactual{field}"
    assert said in refusal.value.message
    assert "Zebra" not in refusal.value.message
