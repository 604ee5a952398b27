import pytest

from app.errors import InvalidRequest
from app.importers.instructions import read_instructions
from tests.importers.samples import source, workbook

BOTH = ["Label, please: smoker?", 'Reply {"ok": 1} for {text}']


def instructions(name, content, column=None):
    return [each.instruction for each in read_instructions(source(name, content), column)]


def test_one_a_line():
    assert instructions("a.txt", ("\r\n".join(BOTH) + "\r\n\r\n").encode("utf-16")) == BOTH


def test_blank_lines_make_paragraphs():
    assert instructions("a.txt", "Read.\nAnswer.\n \n\nSmoker?\n") == ["Read.\nAnswer.", "Smoker?"]


def test_a_column_is_chosen_and_its_gaps_are_skipped():
    content = workbook(
        S=[["who", "smoking", "asthma"], [1, BOTH[0]], [2, None, "Wheeze?"], [3, BOTH[1]]]
    )
    assert instructions("a.xlsx", content, "Smoking") == BOTH
    with pytest.raises(InvalidRequest, match="set `column`"):
        instructions("a.xlsx", content)


def test_a_usual_column_is_found_with_its_ids():
    (variant,) = read_instructions(source("a.csv", "id;Prompt\n007;Smoker, or not?\n"))
    assert (variant.id, variant.instruction) == ("007", "Smoker, or not?")


@pytest.mark.parametrize(("name", "content"), [("a.txt", " \n"), ("a.csv", "instruction\n")])
def test_no_instruction_is_a_fault(name, content):
    with pytest.raises(InvalidRequest, match="holds no instruction"):
        instructions(name, content)
