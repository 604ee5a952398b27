import pytest

from app.errors import InvalidRequest
from app.importers.predictions import read_predictions
from tests.importers.samples import SECRET, jsonl, source


def read(name, content, column=None):
    found = read_predictions(source(name, content), column)
    return [one.model_dump(exclude_defaults=True) for one in found]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "case,variant,score\n007,v1,0.25\n"),
        ("a.csv", "Scores of March\n\nNote ID;Variant;Probability\n007; v1 ;0,25\n"),
        ("a.tsv", "id\tvariant\trisk\tnote\n007\tv1\t25%\tWell\n"),
        ("a.jsonl", jsonl({"case": "007", "variant": "v1", "score": 0.25})),
    ],
)
def test_scores_read_alike_however_they_were_saved(name, content):
    assert read(name, content) == [{"case": "007", "variant": "v1", "score": 0.25}]


def test_replies_are_kept_as_they_are():
    rows = read("a.csv", 'case,repeat,reply\n1,1," No."\n2,0,\n')
    assert rows == [{"case": "1", "repeat": 1, "output": " No."}, {"case": "2", "output": ""}]


def test_the_column_can_be_named():
    both = "case,variant,output,probability\n1,,No,0.9\n"
    assert read("a.csv", both, "output") == [{"case": "1", "output": "No"}]
    assert read("a.csv", "id,score,NEWS2 risk\n1,7,0.5\n", "news2 risk")[0]["score"] == 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("case,score\n1,0.5\n2,\n", "must hold a probability"),
        (f"case,score\n1,{SECRET}\n", "must hold a probability"),
        ("case,score\n1,83\n", "`score` is not valid"),
        ("case,score\n1,nan\n", "`score` is not valid"),
        ("case,guess\n1,0.5\n", "needs a column `score` or `output`"),
        ("case,output,probability\n1,No,0.9\n", "both 'output' and 'probability'"),
        (f"id,case,score\n1,{SECRET},0.5\n", "both 'id' and 'case'"),
        ("who,score\n1,0.5\n", "needs a column `case`"),
        ("case,score\n", "no rows"),
    ],
)
def test_a_fault_is_named(content, cause):
    with pytest.raises(InvalidRequest, match=cause) as caught:
        read("a.csv", content)
    assert "Zelda" not in caught.value.message
