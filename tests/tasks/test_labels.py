import pytest

from app.errors import InvalidRequest
from app.schemas.task import Task, Variant
from app.tasks.parsing.labels import Labels, check_wordings, resolve_labels, wordings


def task(labels, **fields):
    return resolve_labels(Task(name="t", labels=labels, **fields))


@pytest.mark.parametrize("value", ["1", "TRUE", "yes ", "Yes.", "Y", "1.0"])
def test_ways_of_writing_yes_are_one_label(value):
    assert Labels(task(["No", "Yes"])).of_case(value, "label") == "Yes"


def test_one_and_zero_follow_the_positive_label():
    labels = Labels(task(["died", "alive"], positive_label="died"))
    assert [labels.of_case(value, "label") for value in "10"] == ["died", "alive"]


@pytest.mark.parametrize(
    ("labels", "positive", "value"),
    [
        (["No", "Yes"], "No", "1"),
        (["1", "2"], "2", "0"),
        (["Fracture", "Normal"], "Fracture", "F"),
        (["a", "b", "c"], None, "1"),
        (["No", "Yes"], None, "Maybe"),
    ],
)
def test_an_ambiguous_or_unknown_label_is_refused_by_name(labels, positive, value):
    with pytest.raises(InvalidRequest, match=f"'{value}' is not one of"):
        Labels(task(labels, positive_label=positive)).of_case(value, "label")


@pytest.mark.parametrize(
    ("labels", "positive"),
    [(["Yes", "No"], "Yes"), (["0", "1"], "1"), (["met", "not met"], "met")],
)
def test_a_plain_positive_label_is_inferred(labels, positive):
    assert task(labels).positive_label == positive


@pytest.mark.parametrize(
    ("labels", "fields", "cause"),
    [
        (["alive", "dead"], {}, "Say which"),
        (["Yes", "yes"], {}, "given twice"),
        (["a", "b", "c"], {"positive_label": "a"}, "two labels"),
        (["No", "Yes"], {"spellings": {"Oui": ["Oui"]}}, "'Oui' is not one of"),
    ],
)
def test_a_task_that_is_unclear_is_refused(labels, fields, cause):
    with pytest.raises(InvalidRequest, match=cause):
        task(labels, **fields)


def test_spellings_are_exact_and_answers_get_the_usual_forms():
    variant = Variant(id="v", instruction="?", answers={"No": ["False"]})
    no, yes = wordings(task(["No", "Yes"], spellings={"yes": ["Y"], "No": ["N"]}), variant)
    assert (yes.exact, yes.if_one_token) == (("Y",), ())
    assert no.exact == ("False",)
    assert set(no.if_one_token) == {"false", "FALSE", " False", " false", " FALSE"}


def test_half_an_inversion_is_refused():
    variant = Variant(id="v", instruction="Will they survive?", answers={"Yes": ["No"]})
    with pytest.raises(InvalidRequest, match="two labels"):
        check_wordings(task(["No", "Yes"]), variant, "answers")
