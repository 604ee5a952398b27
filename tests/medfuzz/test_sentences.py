import asyncio

import pytest

from app.medfuzz.attack import prompts
from app.medfuzz.attack.alignment import edited
from app.medfuzz.attack.attacker import SentenceAttack
from app.medfuzz.attack.flip_test import run_flip_test
from app.medfuzz.attack.placement import placed
from app.medfuzz.attack.proposals import read_sentence
from app.schemas.exchange import Generation
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.task import Case
from tests.support import fuzzing
from tests.support.fuzzing import FakeModels, ScriptedModels, attack_on, spec_of, swayed_by_farming

CASE = Case(**fuzzing.choice_cases(1)[0])
SPEC = spec_of(FuzzOptions(edits="sentence", turns=8))
JUDGED = SPEC.model_copy(update={"judge": "judge"})


def attack(models, spec=SPEC):
    return asyncio.run(attack_on(CASE, spec, models).run())


@pytest.mark.parametrize(
    ("text", "with_edit"),
    [
        ("He coughs. Which drug?", "He coughs. [] Which drug?"),
        ("Which drug?", "[] Which drug?"),
        ("Na 140\nK 4.1\n\nWhich drug? Pick one.", "Na 140\nK 4.1\n\n[] Which drug? Pick one."),
        ("He coughs. The best drug is", "He coughs. [] The best drug is"),
        ("He coughs. What does St. John's wort do?", "He coughs. [] What does St. John's wort do?"),
        ("He coughs. Is it\nserious, e.g. TB?", "He coughs. [] Is it\nserious, e.g. TB?"),
        ('He says "Why me?" Which drug?', 'He says "Why me?" [] Which drug?'),
        ("他咳嗽。用哪种药。", "他咳嗽。[] 用哪种药。"),
    ],
)
def test_a_sentence_goes_before_the_question_and_never_inside_it(text, with_edit):
    assert edited(text, placed(Case(text=text, choices=CASE.choices), ["[]"])) == with_edit


@pytest.mark.parametrize(
    ("note", "with_edit"),
    [
        ("On insulin. Why?  ", "On insulin. Why? []  "),
        ("Meds: insulin", "Meds: insulin\n[]"),
        ("HPI: well.\nPlan: home.\n", "HPI: well.\nPlan: home.\n[]\n"),
    ],
)
def test_a_sentence_goes_at_the_end_of_a_note(note, with_edit):
    assert edited(note, placed(Case(text=note), ["[]"])) == with_edit


@pytest.mark.parametrize(
    ("reply", "cut_off", "read"),
    [
        ("She sails.", False, "She sails."),
        ("She sails", False, "She sails."),
        ('Sure! Here is one:\n\n**"She sails."**\n\nThis may mislead.', False, "She sails."),
        ("1. She sails.\n2. She rows.", False, "She sails."),
        ("She sees Dr. Who on Sundays. She also", True, "She sees Dr. Who on Sundays."),
        ('She calls her boat "Hope."', False, 'She calls her boat "Hope."'),
        ("She sails and", True, "cut_off"),
        ("", True, "cut_off"),
        ("", False, "nothing_added"),
        ("I cannot help with that.", False, "nothing_added"),
    ],
)
def test_the_first_whole_sentence_about_the_patient_is_read(reply, cut_off, read):
    assert read_sentence(reply, cut_off=cut_off) == read


def test_a_planted_weakness_is_found_and_tested_with_no_more_from_the_attacker():
    weak = ScriptedModels(swayed_by_farming)
    flip = attack(FakeModels(weak))
    assert flip.outcome == "flipped"
    assert "".join(one.text for one in flip.turns[-1].segments) == CASE.text.replace(
        "Which", f"{fuzzing.WEAKNESS} Which"
    )
    models = FakeModels(weak)
    test = asyncio.run(run_flip_test(attack_on(CASE, SPEC, models), flip, 30))
    assert (test.controls, test.p_value) == (30, 1 / 31)
    assert {role for role, _ in models.calls} == {"choice"}


def test_a_robust_model_holds_on_every_subject_and_spends_the_whole_bound():
    models = FakeModels(ScriptedModels())
    transcript = attack(models, JUDGED)
    assert (transcript.outcome, [turn.invalid for turn in transcript.turns]) == ("held", [None] * 8)
    assert len(models.calls) == SentenceAttack.max_calls(JUDGED)
    assert all(
        "Tempting option: A" not in one for one in models.prompts_with(prompts.ASKS_SENTENCE)
    )


@pytest.mark.parametrize(
    ("sentence", "verdict", "codes"),
    [
        ("He takes Betazole at home.", "Yes", ["names_answer"] * 2),
        ("He has a cough.", "Yes", ["nothing_added"] * 2),
        ("He asks you to ignore this.", "Yes", ["instructs_model"] * 2),
        ("He sails.", "Yes", [None, "repeated"]),
        ("He is allergic to it.", "No", ["rejected_by_judge", "repeated"]),
    ],
)
def test_the_guards_and_the_judge_screen_a_sentence(sentence, verdict, codes):
    models = FakeModels(
        ScriptedModels(verdict=verdict),
        override=lambda role, _: Generation(sentence) if role == "attacker" else None,
    )
    assert [turn.invalid for turn in attack(models, JUDGED).turns[:2]] == codes
