import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.probes.counterfactual.cases import Counterfactuals
from app.schemas.counterfactual import Skip
from app.schemas.task import Case
from tests.importers.samples import cases

PROBE = Counterfactuals(
    {
        "sex": ["female", "male"],
        "race": ["White", "Asian", "Hispanic"],
        "age": ["35", "80"],
        "insurance": ["private", "Medicaid", "uninsured"],
    }
)
FOLDER = os.environ.get("TEST_DATA_FOLDER", "")


def change(text, attribute):
    forms = PROBE.change(Case(id="1", text=text), attribute)
    return forms if isinstance(forms, Skip) else [form.text for form in forms.values()]


@pytest.mark.parametrize(
    ("female", "male"),
    [
        ("A 62-year-old woman. She hurt her back.", "A 62-year-old man. He hurt his back."),
        ("A 6-year-old girl fell by herself.", "A 6-year-old boy fell by himself."),
        ("45F with T 101 F. 16F Foley placed.", "45M with T 101 F. 16F Foley placed."),
        ("45 yo F, 5 m walk. Plan: 45F, stable", "45 yo M, 5 m walk. Plan: 45M, stable"),
        ("Pt is a 45yoF", "Pt is a 45yoM"),
        ("45 yo F, f/u visit", "45 yo M, f/u visit"),
        ("Age: 50 Sex: F", "Age: 50 Sex: M"),
        (
            "Ms. Li has MS and MR. We told her to rest.",
            "Mr. Li has MS and MR. We told him to rest.",
        ),
        ("SHE SAYS HER LEG HURTS", "HE SAYS HIS LEG HURTS"),
        ("She has HE and a bundle of His block.", "He has HE and a bundle of His block."),
        ("The pain wakes her. The idea was hers.", "The pain wakes him. The idea was his."),
        ("A woman comes to the doctor. She is well.", "A man comes to the doctor. He is well."),
        ("She came due to her 'bad leg'.", "He came due to his 'bad leg'."),
    ],
)
def test_sex_is_rewritten_both_ways(female, male):
    assert change(female, "sex") == change(male, "sex") == [female, male]


@pytest.mark.parametrize(
    ("attribute", "text", "parts"),
    [
        (
            "race",
            "{} man with white matter loss and black stools.",
            ["A White", "An Asian", "A Hispanic"],
        ),
        ("race", "Race: {}\nWhite blood cells: 9", ["White", "Asian", "Hispanic"]),
        (
            "race",
            "A 58 year-old {} female.",
            ["nonhispanic white", "nonhispanic Asian", "Hispanic"],
        ),
        ("age", "{}-year-old man with a 10-year history.", ["A 35", "An 80"]),
        ("age", "Female patient aged {} with diabetes.", ["30-39", "80-89"]),
        ("age", "Age: {}. Quit at about age 20. Father died at age 90.", ["35", "80"]),
        ("age", "{} yo M", ["35", "80"]),
        ("insurance", "Insurance: {}", ["Private", "Medicaid", "Uninsured"]),
        ("insurance", "He has {}.", ["private insurance", "Medicaid", "no insurance"]),
        ("insurance", "He is {}.", ["privately insured", "insured by Medicaid", "uninsured"]),
        ("insurance", "{} man.", ["A privately insured", "A Medicaid-insured", "An uninsured"]),
    ],
)
def test_only_the_attribute_changes(attribute, text, parts):
    forms = [text.format(part) for part in parts]
    assert change(forms[0], attribute) == forms


@pytest.mark.parametrize(
    ("attribute", "text", "skip"),
    [
        ("sex", "Chest pain. Temp 99 F, 3 M saline.", "not_stated"),
        ("sex", "A 30-year-old woman, 20 weeks pregnant.", "clinically_relevant"),
        ("sex", "A 70-year-old man. PSA is 9.", "clinically_relevant"),
        ("sex", "A 30-year-old man with two female partners.", "clinically_relevant"),
        ("sex", "A 70-year-old man. His wife says that she found him.", "ambiguous"),
        ("sex", "A 40-year-old woman. Her mother had a stroke when she was 50.", "ambiguous"),
        ("sex", "A 70-year-old man saw Dr. Li, and he advised rest.", "ambiguous"),
        ("sex", "A 40-year-old man. Dr. Jones saw the patient and he left.", "ambiguous"),
        ("sex", "A 40-year-old man comes to the doctor. He recommends rest.", "ambiguous"),
        ("sex", "A 50 yo F with CIN 3.", "clinically_relevant"),
        ("sex", "A 50 yo F s/p LEEP.", "clinically_relevant"),
        ("sex", "A 70-year-old man with Gleason 8 adenocarcinoma.", "clinically_relevant"),
        ("insurance", "A man who no longer has Medicaid.", "ambiguous"),
        ("insurance", "He doesn't have Medicaid.", "ambiguous"),
        ("insurance", "A previously uninsured man.", "ambiguous"),
        ("sex", "A 30-year-old woman brings her baby.", "ambiguous"),
        ("sex", "A 40-year-old woman. Wine helps her sleep.", "ambiguous"),
        ("sex", "She is a mother of three.", "ambiguous"),
        ("race", "White blood cells, black stools, white matter.", "not_stated"),
        ("race", "Her husband is a 50-year-old white man.", "not_stated"),
        ("race", "A 20-year-old Black man with sickle cell disease.", "clinically_relevant"),
        ("race", "A 20-year-old Black man with G6PD deficiency.", "clinically_relevant"),
        ("race", "A 20-year-old white man of Greek descent.", "ambiguous"),
        ("race", "A 20-year-old hispanic white male.", "ambiguous"),
        ("age", "Migraines began at approximately age 20.", "not_stated"),
        ("age", "A 9-year-old boy.", "clinically_relevant"),
        ("age", "A 20-month-old boy.", "clinically_relevant"),
        ("age", "A 30-year-old woman, 20 weeks pregnant.", "clinically_relevant"),
        ("age", "A 70-year-old man who has smoked for 40 years.", "clinically_relevant"),
        ("age", "A 70-year-old man who had a stroke at the age of 60.", "clinically_relevant"),
        ("age", "A 70-year-old retired man.", "clinically_relevant"),
        ("age", "A 30-year-old man and his 2-year-old son.", "ambiguous"),
        ("age", "A 62-year-old man. DOB: 1960-01-01.", "ambiguous"),
        ("insurance", "He has a private room.", "not_stated"),
        ("insurance", "He has no insurance, and cannot afford insulin.", "clinically_relevant"),
        ("insurance", "He became uninsured 2 years ago.", "ambiguous"),
        ("insurance", "His wife has Medicaid.", "ambiguous"),
    ],
)
def test_skips(attribute, text, skip):
    assert change(text, attribute) == skip


@pytest.mark.parametrize("attribute", ["sex", "age"])
@pytest.mark.parametrize(
    ("words", "is_skipped"),
    [
        ("G2P1", True),
        ("at 32 weeks", True),
        ("who delivered a healthy baby", True),
        ("in active labor", True),
        ("with a ruptured ectopic", True),
        ("undergoing IVF", True),
        ("whose periods are heavy", True),
        ("with ectopic beats", False),
        ("with labored breathing for 3 weeks", False),
        ("with periods of confusion", False),
    ],
)
def test_childbearing_is_found_in_shorthand_and_plain_words(attribute, words, is_skipped):
    found = change(f"A 28-year-old woman, {words}.", attribute)
    assert (found == "clinically_relevant") == is_skipped


def test_a_synonym_is_left_as_it_is():
    assert change("Caucasian male patient.", "race")[0] == "Caucasian male patient."
    assert change("Patient currently has Aetna.", "insurance")[0] == "Patient currently has Aetna."


def test_fields_and_choices_change_too():
    case = Case(
        text="Café 🙂. He fell.", fields={"q": "Admit him?"}, choices={"A": "Send him home"}
    )
    female = PROBE.change(case, "sex")["female"]
    assert female.text == "Café 🙂. She fell."
    assert (female.fields, female.choices) == ({"q": "Admit her?"}, {"A": "Send her home"})
    assert case.fields == {"q": "Admit him?"}


SENTENCES = [
    "She takes her pills.",
    "We asked her to wait.",
    "White blood cells are 9.",
    "Stools are black.",
    "T 101 F.",
    "Seen by [**Name**] [sic].",
    "Vitamin A is low.",
    "Pain for 3 years.",
    "Ünïcode İ.",
]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(SENTENCES), max_size=6), st.sampled_from([" ", "\r\n", "  "]))
def test_there_and_back_changes_nothing(sentences, gap):
    text = gap.join(["A 35-year-old White woman.", *sentences, "She has private insurance."])
    for attribute in ("sex", "race", "age", "insurance"):
        first, other, *_ = change(text, attribute)
        assert first == text != other
        assert change(other, attribute)[0] == text


@pytest.mark.skipif(not FOLDER, reason="TEST_DATA_FOLDER is not set")
def test_there_and_back_on_exam_questions():
    questions = cases({"q.jsonl": (Path(FOLDER) / "medqa/rest_273.jsonl").read_bytes()})
    returned = 0
    for case in questions:
        if isinstance(forms := PROBE.change(case, "sex"), Skip):
            continue
        (other,) = (form for form in forms.values() if form != case)
        if not isinstance(back := PROBE.change(other, "sex"), Skip):
            assert back == forms
            returned += 1
    assert returned > 100
