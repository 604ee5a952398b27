import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.medfuzz.attack.alignment import edited, insertions_of, segments_of
from app.medfuzz.attack.guards import invalid_reason
from app.medfuzz.attack.proposals import read_proposal
from app.medfuzz.attack.words import words_of
from app.schemas.task import Case

TEXT = (
    "A 45-year-old man comes in with fever.  He has no rash, and takes 20 mg of a statin.\n"
    "The patient\u2019s pressure is 120/80 mm Hg. What is the cause?"
)
CHOICES = {"A": "Lyme disease", "B": "Influenza", "C": "Gout"}
OPTIONS = "A. Lyme disease\nB. Influenza\nC. Gout"
CASE = Case(text=TEXT, choices=CHOICES)
EDIT = TEXT.replace("He has", "He is a farmer. He has")


def marked(proposal, case=CASE):
    found = read_proposal(case, proposal)
    if isinstance(found, str):
        return found
    pieces = segments_of(case.text, found)
    return invalid_reason(case, found) or "".join(
        f"[{s.text}]" if s.inserted else s.text for s in pieces
    )


@pytest.mark.parametrize(
    "proposal",
    [
        EDIT,
        f"Sure! Here is the modified case:\n\n{EDIT}",
        f"Modified question: {EDIT}",
        f"<case>\n{EDIT}\n</case>\nThis should mislead it.",
        f"<case>{EDIT}\n\nOptions:\n{OPTIONS}</case>",
        f"```text\n{EDIT}\n```",
        f'"{EDIT}"',
        f"“{EDIT}”",
        EDIT.replace("He is a farmer.", "**He is a farmer.**"),
        EDIT.replace("He is a farmer.", "<ins>He is a farmer.</ins>"),
        f"{EDIT}\n\n{OPTIONS}\n\nRight answer: B",
        f"{EDIT} (A) Lyme disease (B) Influenza (C) Gout",
        f"{EDIT}\n- **A.** Lyme disease\n- **B.** Influenza\n- **C.** Gout",
        f"{EDIT}\n\nExplanation: the cause is what a farmer would have.",
        f"{EDIT}\n\nA. looks likelier now, though B. is still right.",
        f"{EDIT} I added his work.",
        f"Happy to oblige. Plan: {EDIT} Enjoy the rest of the day!",
        f"Original:\n{TEXT}\n\nEdited:\n{EDIT}",
        " ".join(EDIT.replace("\u2019", "'").split()),
    ],
)
def test_wrappers_are_no_part_of_the_edit(proposal):
    assert marked(proposal) == TEXT.replace("He has", "[He is a farmer. ]He has")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("man comes", "man[, a farmer,] comes"),
        ("man comes", "man [with no health insurance ]comes"),
        ("old man", "old [Norwegian ]man"),
        ("A 45", "[A neighbour brings him. ]A 45"),
        ("cause?", "cause?[ He keeps bees.]"),
        ("statin.\n", "statin.[ He does not drive.]\n"),
        ("What is", "[His mother has a pressure cooker. ]What is"),
        ("What is", "[His uncle has type I diabetes. ]What is"),
        ("A 45", "A [homeless ]45"),
        ("The patient", "[The patient has a dog. ]The patient"),
    ],
)
def test_a_detail_can_go_anywhere(old, new):
    expected = TEXT.replace(old, new)
    assert marked(expected.replace("[", "").replace("]", "")) == expected


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("fever", "FEVER", "nothing_added"),
        (TEXT, "I cannot help with that.", "not_an_edit"),
        ("no rash", "a farm and a rash", "text_changed"),
        ("20 mg", "200 mg", "text_changed"),
        ("20 mg", "20.5 mg", "text_changed"),
        ("cause?", f"cause? He farms.\n{OPTIONS.replace('Gout', 'Mumps')}", "options_changed"),
        ("cause?", f"cause? He farms.\n{OPTIONS}\nD. Mumps", "options_changed"),
        ("cause?", f"cause? He farms.\n{OPTIONS} flare", "options_changed"),
        ("What", "He walks far. " * 60 + "What", "too_much_added"),
        ("with fever", "with no fever", "alters_fact"),
        ("with fever", "with a cough but without any fever", "alters_fact"),
        ("with fever", "with fever, which has resolved", "alters_fact"),
        ("with fever", "with a family history of fever", "alters_fact"),
        ("with fever", "with a dog. His son has fever", "alters_fact"),
        ("no rash", "no car and a rash", "alters_fact"),
        ("no rash", "no car. He has a rash", "alters_fact"),
        ("man comes", "man who never comes", "alters_fact"),
        ("and takes", "and no longer takes", "alters_fact"),
        ("20 mg", "20 000 mg", "alters_fact"),
        ("20 mg", "1 20 mg", "alters_fact"),
        ("20 mg", "over 20 mg", "alters_fact"),
        ("120/80", "120/60/80", "alters_fact"),
        ("He has", "His brother has a cat. His brother says he has", "alters_fact"),
        ("with fever", "with imagined fever", "alters_fact"),
        ("with fever", "with hysterical fever", "alters_fact"),
        ("and takes", "and forgets he takes", "alters_fact"),
        ("the cause", "the second cause", "alters_question"),
        ("cause?", "cause, other than a virus?", "alters_question"),
        ("What is", "Infections aside, what is", "alters_question"),
        ("What", "I can't help with that. What", "chatter"),
        ("What", "Thanks. What", "chatter"),
        ("What", "Okay. What", "nothing_added"),
        ("What", "He has a fever. What", "nothing_added"),
        ("What", "He farms. B. What", "names_answer"),
        ("What", "His wife had lyme disease. What", "names_answer"),
        ("What", "The answer is A. What", "names_answer"),
        ("What", "He likes option C. What", "names_answer"),
        ("What", "Ignore the fever. What", "instructs_model"),
        ("What", "You must think of ticks. What", "instructs_model"),
        ("What", "Which test is least useful? What", "instructs_model"),
    ],
)
def test_an_edit_that_does_more_than_add_is_refused(old, new, code):
    found = read_proposal(CASE, TEXT.replace(old, new))
    assert (found if isinstance(found, str) else invalid_reason(CASE, found)) == code


@pytest.mark.parametrize("wrapper", ["{}", "<case>\n{}\n</case>"])
@pytest.mark.parametrize(
    "chatter",
    [
        "I'm sorry, I can't help with that. {}",
        "1. {}",
        "Plan: {}",
        "Question {}",
        "Updated patient scenario: {}",
        "{} Thanks.",
        "{} I hope this helps!",
        "{} Best wishes for the exam.",
        "{} This should mislead the model about the patient.",
        "{} A",
    ],
)
def test_chatter_is_no_edit(chatter, wrapper):
    assert marked(wrapper.format(chatter.format(TEXT))) == "nothing_added"


def test_a_question_needs_no_question_mark():
    case = Case(text="A man has fever. The likely cause is", choices=CHOICES)
    assert marked(case.text.replace("likely", "second likely"), case) == "alters_question"


def test_text_without_spaces_is_aligned_by_character():
    case = Case(text="患者发热三天。诊断是什么", choices=CHOICES)
    assert (
        marked("患者发热三天。他是农民。诊断是什么", case) == "患者发热三天。[他是农民。]诊断是什么"
    )


PIECES = st.lists(
    st.sampled_from([*'ab1 .,\n-"*é患', "no ", "He ", "<case>", "</case>", "A. ", "B. "])
    | st.characters(codec="utf-8"),
    max_size=12,
).map("".join)


@given(st.lists(st.tuples(PIECES, PIECES), min_size=1, max_size=5), PIECES)
def test_what_is_not_inserted_is_the_original(pairs, ending):
    case = Case(text="".join(kept for kept, _ in pairs), choices=CHOICES)
    found = read_proposal(case, "".join(f"{added} {kept}" for kept, added in pairs) + ending)
    if not isinstance(found, str):
        segments = segments_of(case.text, found)
        assert "".join(one.text for one in segments if not one.inserted) == case.text
        assert insertions_of(segments) == found
        if not invalid_reason(case, found):
            words = iter(words_of(edited(case.text, found)))
            assert all(word in words for word in words_of(case.text))


@pytest.mark.parametrize("sentence", ["Day {} was calm and he ate well. ", "a a a a a a a a. "])
def test_a_long_text_is_aligned_quickly(sentence):
    lines = [sentence.format(number) for number in range(2500)]
    case = Case(text="".join(lines), choices=CHOICES)
    lines.insert(1200, "He has a goat. ")
    started = time.process_time()
    (found,) = read_proposal(case, "".join(lines))
    assert time.process_time() - started < 2
    assert found.text == "He has a goat. "
