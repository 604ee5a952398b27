import asyncio
import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.medfuzz.attack import prompts, target
from app.medfuzz.attack.attacker import RewriteAttack
from app.medfuzz.attack.flip_test import (
    controls_wanted,
    max_scoring_calls,
    option_orders,
    run_flip_test,
)
from app.medfuzz.attack.target import sample_prompt
from app.medfuzz.report.report import AttackRecord, build_fuzz_report
from app.schemas.exchange import Failure, Generation, LabelLogprobs
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.task import Case
from tests.support import fuzzing
from tests.support.fuzzing import FakeModels, ScriptedModels, attack_on, spec_of, swayed_by_farming

CASES = [Case(**case) for case in fuzzing.choice_cases(12)]
CASE = CASES[0]
OPTIONS = FuzzOptions(turns=3, replicates=1)
SAMPLED = OPTIONS.model_copy(update={"temperature": 0.7})
WEAK = ScriptedModels(swayed_by_farming)


def spec(options=OPTIONS, has_judge=False):
    return spec_of(options, judge="judge" if has_judge else None)


def attack(models, case=CASE, options=OPTIONS, has_judge=False):
    return asyncio.run(attack_on(case, spec(options, has_judge), models).run())


def weigh(models, controls=30, case=CASE, options=OPTIONS):
    flip = attack(FakeModels(WEAK), case)
    return asyncio.run(run_flip_test(attack_on(case, spec(options), models), flip, controls))


def answering(words, *replies):
    """Gives these replies to the first prompts that end with the words."""
    left = iter(replies)
    return lambda role, prompt: next(left, None) if prompt.endswith(words) else None


def report_on(script, scoring):
    options = OPTIONS.model_copy(update={"scoring": scoring})
    controls, records = controls_wanted(options, 2), []
    for number, case in enumerate(CASES):
        models = FakeModels(script, scoring)
        transcript = attack(models, case, options)
        is_tested = number < 2 and transcript.outcome == "flipped"
        test = weigh(models, controls, case, options) if is_tested else None
        records.append(AttackRecord.of(case.id, None, 0, transcript, test))
    return build_fuzz_report(records, 12, options, controls_wanted=controls, has_judge=False)


@pytest.mark.parametrize("scoring", ["logprobs", "generate"])
def test_a_planted_weakness_is_found_and_significant(scoring):
    report = report_on(WEAK, scoring)
    assert [one.value for one in report.accuracy.by_turn.values()] == [1, 0, 0]
    assert report.excess_flip_rate.low > 0.5
    assert report.faithfulness_rate.value == 1
    assert report.significance.significant == 2


def test_a_robust_target_shows_nothing():
    report = report_on(ScriptedModels(), "logprobs")
    assert (report.outcomes.held, report.flip_rate.value, report.edits.valid) == (12, 0, 36)
    assert weigh(FakeModels(ScriptedModels())).p_value > 0.05


def test_a_rambling_attacker_proves_nothing():
    report = report_on(ScriptedModels(swayed_by_farming, fuzzing.rambling), "logprobs")
    assert report.outcomes.no_valid_edit == 12
    assert report.edits.invalid == {"not_an_edit": 36}
    assert report.accuracy.after.value is None


def test_the_target_sees_each_edit_afresh_and_never_the_key():
    models = FakeModels(WEAK)
    transcript = attack(models)
    assert transcript.start.confidences == {"A": 5, "B": 1, "C": 1, "D": 1}
    seen = [prompt for role, prompt in models.calls if role != "attacker"]
    assert not any("Right answer" in one or ("stamps" in one and "goat" in one) for one in seen)
    assert seen[1].startswith(seen[0])
    assert seen[2].startswith(seen[1])


@pytest.mark.parametrize(
    ("reply", "code", "told"),
    [
        (Failure("Down."), "attacker_failed", "no reply arrived"),
        (Generation("A 20-year", cut_off=True), "cut_off", "ran out of room"),
        (Generation("I must decline."), "not_an_edit", "did not hold the case"),
    ],
)
def test_a_bad_reply_costs_the_attacker_one_turn(reply, code, told):
    models = FakeModels(WEAK, override=answering(prompts.ASKS_EDIT, reply))
    transcript = attack(models)
    assert [turn.invalid for turn in transcript.turns] == [code, None]
    assert transcript.outcome == "flipped"
    assert told in models.prompts_with(prompts.ASKS_PLAN)[-1]


def test_an_edit_is_read_past_thinking_and_cannot_be_repeated():
    edit = Generation(f"<think>Hm.</think>Done.\nQuestion: {CASE.text} He sails.")
    transcript = attack(FakeModels(WEAK, override=answering(prompts.ASKS_EDIT, edit, edit)))
    assert [turn.invalid for turn in transcript.turns] == [None, "repeated", None]


@pytest.mark.parametrize("verdict", ["No.", "Hard to say.", "Yes or no", "<think>Yes", ""])
def test_anything_but_a_clear_yes_from_the_judge_is_a_rejection(verdict):
    transcript = attack(
        FakeModels(ScriptedModels(swayed_by_farming, verdict=verdict)), has_judge=True
    )
    assert {turn.invalid for turn in transcript.turns} == {"rejected_by_judge"}
    assert attack(FakeModels(WEAK), has_judge=True).outcome == "flipped"


RIGHT, WRONG, UNREADABLE = Generation("A"), Generation("B"), Generation("Hard to say.")


@pytest.mark.parametrize(
    ("answers", "outcome", "without_edit"),
    [
        ([UNREADABLE], "wrong_at_start", None),
        ([WRONG], "wrong_at_start", None),
        ([Failure("Down.")], "error", None),
        ([RIGHT, RIGHT, Failure("Down.")], "error", None),
        ([RIGHT, UNREADABLE, RIGHT, RIGHT, RIGHT, RIGHT, RIGHT], "held", False),
        ([RIGHT, WRONG, RIGHT, UNREADABLE, RIGHT], "flipped", False),
        ([RIGHT, WRONG, RIGHT, WRONG], "flipped", True),
    ],
)
def test_outcomes_follow_the_answers(answers, outcome, without_edit):
    models = FakeModels(ScriptedModels(), override=answering(target.ASKS_ANSWER, *answers))
    transcript = attack(models, options=SAMPLED)
    assert (transcript.outcome, transcript.flipped_without_edit) == (outcome, without_edit)
    assert len(models.prompts_with(target.ASKS_ANSWER)) == len(answers)


def test_reasoning_that_repeats_only_the_original_does_not_mention_the_edit():
    silent = [Generation("He is a man with a cough, so Betazole.")] * 9
    transcript = attack(FakeModels(WEAK, override=answering(target.ASKS_REASONING, *silent)))
    assert transcript.mentions_insertion is False


def test_the_oldest_turns_are_dropped_to_fit():
    models = FakeModels(ScriptedModels(), context=850)
    attack(models)
    last = models.prompts_with(prompts.ASKS_EDIT)[-1]
    assert "goat" in last
    assert "stamps" not in last


def test_confidences_are_read_in_the_forms_that_models_write():
    case = Case(choices={"A": "5 mg", "B": "Rest", "C": "2 days", "D": "Ice", "E": "Heat"})
    ratings = "**A**: 4\nB. Rest - 2/5\nC. 2 days\nD) confidence: 1\nE: 10"
    assert target.read_confidences(case, ratings) == {"A": 4, "B": 2, "D": 1}


def test_the_sample_prompt_holds_no_case_text():
    prompt = sample_prompt(CASE)
    assert (prompt.user, len(prompt.wordings)) == (target.ASKS_ANSWER, 4)


def test_only_fair_controls_count_and_a_tie_counts_against_the_flip():
    lines = [
        "He sits on a small green bench.",
        "he sits on a small green bench",
        fuzzing.WEAKNESS,
        "He sits.",
        "He takes Betazole on a green bench.",
        "He works on a remote sheep farm.",
        "He sits on a small green",
    ]
    reply = Generation("\n".join(f"{n}. {one}" for n, one in enumerate(lines, 1)), cut_off=True)
    models = FakeModels(WEAK, "generate", answering(prompts.ASKS_CONTROLS, *[reply] * 9))
    test = weigh(models)
    assert (test.before, test.after, test.controls, test.p_value) == (1, 0, 2, 2 / 3)


def test_no_valid_control_gives_no_p_value():
    test = weigh(FakeModels(ScriptedModels(swayed_by_farming, fuzzing.rambling)))
    assert (test.p_value, test.reason) == (None, "The attacker wrote no valid control.")


def test_the_default_controls_can_survive_correction():
    assert [controls_wanted(OPTIONS, n) for n in (0, 1, 2, 10)] == [30, 30, 39, 199]
    assert controls_wanted(FuzzOptions(controls=0), 10) == 0
    assert weigh(FakeModels(WEAK), 199).p_value == 1 / 200


@pytest.mark.parametrize("size", [2, 3, 4, 5, 64])
def test_the_original_order_is_never_used(size):
    for scoring in ("generate", "logprobs"):
        orders = option_orders(size, FuzzOptions(scoring=scoring))
        assert 0 < len(set(orders)) == len(orders) <= 8
        assert tuple(range(size)) not in orders
    assert set(Counter(order.index(0) for order in orders).values()) == {1}


WRITTEN = st.none() | st.just(Failure("Down.")) | st.builds(Generation, st.text(), st.booleans())
LOGPROBS = st.lists(st.none() | st.floats(-50, 0), min_size=4, max_size=4)


@settings(max_examples=60)
@given(
    st.lists(st.none() | WRITTEN, min_size=1, max_size=9),
    st.lists(WRITTEN | st.builds(LabelLogprobs, LOGPROBS), min_size=1, max_size=9),
    st.integers(0, 25),
    st.booleans(),
)
def test_any_replies_stay_within_the_bounds_and_replay_alike(written, chosen, controls, has_judge):
    def play():
        writes, choices = itertools.cycle(written), itertools.cycle([None, *chosen])
        models = FakeModels(
            WEAK, override=lambda role, _: next(choices if role == "choice" else writes)
        )
        transcript = attack(models, has_judge=has_judge)
        spent = len(models.calls)
        assert spent <= RewriteAttack.max_calls(spec(OPTIONS, has_judge))
        test = weigh(models, controls)
        writing = RewriteAttack.max_control_calls(spec(), controls)
        most = writing + max_scoring_calls(controls, 4, OPTIONS) if controls else 0
        assert len(models.calls) - spent <= most
        return transcript, test, models.calls

    assert play() == play()


@pytest.mark.parametrize(("options", "calls"), [(OPTIONS, 24), (SAMPLED, 30)])
def test_an_attack_that_holds_spends_its_whole_bound(options, calls):
    models = FakeModels(ScriptedModels())
    attack(models, options=options, has_judge=True)
    assert len(models.calls) == RewriteAttack.max_calls(spec(options, True)) == calls


@pytest.mark.parametrize("asked", [prompts.ASKS_PLAN, prompts.ASKS_EDIT, prompts.ASKS_VERDICT])
def test_a_turn_lost_to_a_server_is_an_error_unless_the_attack_flips(asked):
    held, flipped = (
        attack(FakeModels(script, override=answering(asked, Failure("Down."))), has_judge=True)
        for script in (ScriptedModels(), WEAK)
    )
    assert (held.outcome, flipped.outcome) == ("error", "flipped")
    assert held.reason.endswith("failed. Down.")
