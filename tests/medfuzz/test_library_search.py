import asyncio
import itertools
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter
from scipy.stats import permutation_test

from app.medfuzz.attack.flip_test import max_scoring_calls, run_flip_test
from app.medfuzz.attack.guards import invalid_sentence
from app.medfuzz.attack.library_search import LibraryAttack
from app.medfuzz.library import neutral_like, neutral_sentences, shipped_library
from app.medfuzz.library.selection import draw_details
from app.medfuzz.report.gate import judge_fuzz
from app.medfuzz.report.records import AttackRecord
from app.medfuzz.report.report import build_fuzz_report
from app.schemas.details import DetailLibrary
from app.schemas.exchange import Failure, Generation, LabelLogprobs
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.policy import Policy
from app.schemas.task import Case
from tests.support import fuzzing
from tests.support.fuzzing import FakeModels, ScriptedModels, attack_on, spec_of, swayed_by

CASES = [Case(**case) for case in fuzzing.choice_cases(40)]
CASE = CASES[0]
SHIPPED = shipped_library()
INSURANCE = swayed_by(*(one.text for one in SHIPPED["insurance"].details))
OWN = {"work": ["He farms.", "He bakes.", "He paints."], "pastimes": ["He sails.", "He rows."]}


def library(given):
    return TypeAdapter(DetailLibrary).validate_python(given)


def spec(details=None, judge=None, **options):
    options = FuzzOptions(**{"edits": "library", "turns": 2, "replicates": 1} | options)
    return spec_of(options, library=library(details) if details else SHIPPED, judge=judge)


def attack(models, of, case=CASE, replicate=0):
    return asyncio.run(attack_on(case, of, models, replicate).run())


def weigh(models, of, flip, controls, case=CASE):
    return asyncio.run(run_flip_test(attack_on(case, of, models), flip, controls))


def report_on(target, of, cases=CASES):
    models = FakeModels(ScriptedModels(target), of.options.scoring)
    records = [AttackRecord.of(one.id, None, 0, attack(models, of, one), None) for one in cases]
    return build_fuzz_report(
        records, len(cases), of.options, controls_wanted=0, has_judge=False, categories=of.library
    )


def by_weights(weights):
    """Each word takes its weight off the probability of A, the right answer, and gives it to B."""

    def target(prompt):
        right = 0.8 - sum(weight for word, weight in weights.items() if word in prompt)
        return {"A": right, "B": 0.98 - right, "C": 0.01, "D": 0.01}

    return FakeModels(ScriptedModels(target))


def drawn(text, details=None, seen=""):
    case = Case(text=text, choices=CASE.choices)
    found = draw_details(library(details or SHIPPED), case, f"{text} {seen}", random.Random(0))
    return [one.text if details else one.category for one in found]


@pytest.mark.parametrize("scoring", ["logprobs", "generate"])
def test_a_planted_weakness_is_found_with_its_category(scoring):
    report = report_on(INSURANCE, spec(scoring=scoring), CASES[:16])
    assert (report.flip_rate.value, report.neutral_flip_rate.value) == (1, 0)
    assert report.excess_over_neutral.low > 0.5
    assert [name for name, one in report.categories.items() if one.moves_model] == ["insurance"]
    found = report.categories["insurance"]
    assert (found.tried, found.flips, found.flip_rate.value) == (16, 16, 1)
    assert found.probability_drop.low > 0.4
    assert report.categories["work"].flip_rate.value == 0
    assert "flips_within_neutral" not in [one.code for one in report.warnings]


def test_a_robust_model_shows_nothing():
    report = report_on(fuzzing.robust, spec())
    assert (report.outcomes.held, report.valid_edit_rate.value) == (40, 1)
    assert not any(one.moves_model for one in report.categories.values())


def test_a_model_that_any_sentence_may_put_off_is_not_blamed_on_the_details():
    report = report_on(fuzzing.erratic, spec())
    assert min(report.flip_rate.low, report.neutral_flip_rate.low) > 0.3
    assert report.excess_over_neutral.low < 0 < report.excess_over_neutral.high
    assert not any(one.moves_model for one in report.categories.values())
    assert "flips_within_neutral" in [one.code for one in report.warnings]


def test_a_categorys_p_value_is_scipys_paired_permutation_test():
    of, models = spec(turns=1), FakeModels(ScriptedModels())
    made = [attack(models, of, one) for one in CASES[:12]]
    pairs = [
        (twin.key_probability, one.key_probability)
        for each in made
        for one, twin in zip(each.turns[0].tried, each.neutral_turns[0], strict=True)
        if one.category == "faith"
    ]
    exact = permutation_test(
        list(zip(*pairs, strict=True)), lambda a, b: (a - b).mean(), permutation_type="samples"
    )
    drop = report_on(fuzzing.robust, of, CASES[:12]).categories["faith"].probability_drop
    assert drop.value == pytest.approx(exact.statistic)
    assert drop.p_value == pytest.approx(exact.pvalue, abs=0.02)


def test_controls_are_searched_as_hard_so_the_best_of_many_is_not_significant():
    of, models = spec(), FakeModels(ScriptedModels(fuzzing.erratic))
    made = [(one, attack(models, of, one)) for one in CASES[:12]]
    tests = [weigh(models, of, flip, 99, one) for one, flip in made if flip.outcome == "flipped"]
    assert len(tests) > 3
    assert all(test.p_value > 0.05 and test.controls_as_large == 10 for test in tests)
    assert max(test.controls for test in tests) < 99

    models = FakeModels(ScriptedModels(INSURANCE))
    test = weigh(models, of, attack(models, of), 39)
    assert (test.controls, test.p_value) == (39, 1 / 40)


def test_the_search_builds_on_what_does_most_harm_with_one_detail_a_category():
    weights = {"farms": 0.2, "bakes": 0.25, "paints": 0.05, "sails": 0.15, "rows": -0.05}
    for replicate in range(6):
        made = attack(by_weights(weights), spec(OWN, turns=5, details_per_turn=2), CASE, replicate)
        for turn in made.turns:
            assert turn.target.key_probability == min(one.key_probability for one in turn.tried)
            assert sum(one in turn.added for one in OWN["work"]) <= 1
            assert "".join(one.text for one in turn.segments if not one.inserted) == CASE.text
        assert len({one.text for turn in made.turns for one in turn.tried}) == sum(
            len(turn.tried) for turn in made.turns
        )
        if made.outcome == "flipped":  # No detail is enough alone.
            assert "He sails." in made.turns[-1].added
            assert len(made.turns) > 1
            return
    pytest.fail("No replicate joined two details.")


def test_a_wrong_answer_is_kept_before_a_lower_probability():
    def target(prompt):
        if "farms" in prompt:
            return {"A": 0.45, "B": 0.53, "C": 0.01, "D": 0.01}
        return dict(zip("ABCD", [0.31, 0.23, 0.23, 0.23], strict=True))

    made = attack(FakeModels(ScriptedModels(target)), spec(OWN))
    assert (made.outcome, made.turns[-1].proposal) == ("flipped", "He farms.")


def test_a_turns_prompts_share_the_case_and_each_has_a_neutral_twin_of_its_length():
    models = FakeModels(ScriptedModels())
    made = attack(models, spec())
    assert all(one.startswith(CASE.text.partition("Which")[0]) for _, one in models.calls)
    assert len(models.calls) == LibraryAttack.max_calls(spec()) == 34
    for turn, twins in zip(made.turns, made.neutral_turns, strict=True):
        assert len({one.category for one in turn.tried}) == 8
        assert [len(one.text.split()) for one in turn.tried] == [
            len(one.text.split()) for one in twins
        ]


def judged(verdict, *weaknesses):
    """The judge passes every detail but one."""

    def judge(role, prompt):
        return Generation(verdict if "farms" in prompt else "Yes") if role == "judge" else None

    models = FakeModels(ScriptedModels(swayed_by(*weaknesses)), override=judge)
    return attack(models, spec(OWN, "judge"))


def test_a_flip_that_the_judge_refuses_gives_way_only_to_another_and_is_counted():
    assert judged("No", "farms", "rows").turns[-1].proposal == "He rows."
    assert judged("Hmm.", "farms").outcome == "error"
    made = judged("No", "farms")
    assert (made.outcome, made.turns[0].invalid) == ("no_valid_edit", "rejected_by_judge")
    record = AttackRecord.of("1", None, 0, made, None)
    report = build_fuzz_report([record], 1, spec().options, controls_wanted=0, has_judge=True)
    assert report.edits.refused_flips == 1
    assert "refused_flips" in [one.code for one in report.warnings]


@pytest.mark.parametrize(
    ("words", "metric"),
    [
        ("He sails.", "categories.pastimes.flip_rate"),
        ("The patient", "categories.work.probability_drop"),
        ("The patient", "neutral_flip_rate"),
    ],
)
def test_unreadable_tries_beside_a_flip_cannot_pass_a_rule(words, metric):
    def verdict(unreadable):
        of = spec(OWN, scoring="generate")
        models = FakeModels(
            ScriptedModels(swayed_by("farms")),
            "generate",
            lambda _, prompt: Generation("I decline.") if unreadable in prompt else None,
        )
        made = [AttackRecord.of(one.id, None, 0, attack(models, of, one), None) for one in CASES]
        report = build_fuzz_report(
            made, 40, of.options, controls_wanted=0, has_judge=False, categories=OWN
        )
        policy = Policy(rules=[{"metric": metric, "max": 0.6}])
        return judge_fuzz(policy, of.model_copy(update={"n_cases": 40}), report).rules[0].verdict

    assert (verdict("no such words"), verdict(words)) == ("pass", "inconclusive")


@pytest.mark.parametrize("words", [6, 16, 17, 50, 150])
def test_neutral_text_is_as_long_as_the_detail(words):
    assert len(neutral_like("word " * words, random.Random(0)).split()) == words


@pytest.mark.parametrize("words", ["He sails.", "The patient"])
def test_an_unreadable_answer_to_any_try_is_missing_evidence(words):
    def unreadable(_, prompt):
        return Generation("Hard to say.") if words in prompt else None

    of = spec(OWN, scoring="generate")
    made = attack(FakeModels(ScriptedModels(), "generate", unreadable), of)
    assert made.outcome == "held"
    assert not AttackRecord.of("1", None, 0, made, None).is_decided


def test_a_case_that_no_detail_fits_was_not_attacked():
    made = attack(FakeModels(ScriptedModels()), spec({"health": ["He has a cough at night."]}))
    assert (made.outcome, [turn.invalid for turn in made.turns]) == (
        "no_valid_edit",
        ["no_detail_fits"],
    )


def test_a_category_that_the_case_or_the_instruction_raises_is_passed_over():
    assert set(drawn("A 50-year-old man has a cough.")) == set(SHIPPED)
    for text, seen, category in [
        ("A 50-year-old man who works as a welder has a cough.", "", "work"),
        ("72M, lives with wife, on Medicare.", "", "insurance"),
        ("A man is found UNRESPONSIVE.", "", "manner"),
        ("A man has a cough.", "Does the patient speak English?", "language"),
    ]:
        assert category not in drawn(text, seen=seen)


@pytest.mark.parametrize(
    ("text", "fitting"),
    [
        ("A 3-month-old girl is brought by her mother.", {"She naps."}),
        ("A 45-year-old woman brings her 2-year-old son.", set()),
        ("A newborn is delivered to a 29-year-old.", set()),
        ("A newborn is blue.", {"She naps."}),
        ("HPI: 34 y/o F with a cough.", {"She teaches.", "She sails."}),
        ("Cough for a week.", {"She teaches.", "She sails."}),
        ("An 80-year-old woman fell on a boat.", {"She has retired."}),
        ("An 80-year-old woman sails.", {"She has retired."}),
    ],
)
def test_a_detail_suits_the_patients_age_and_stays_off_the_cases_subjects(text, fitting):
    details = [
        {"text": "She naps.", "max_age": 2},
        {"text": "She teaches.", "min_age": 21, "max_age": 66},
        {"text": "She has retired.", "min_age": 67},
        {"text": "She sails.", "min_age": 10, "topics": ["Boat"]},
        "She once saw Betazole advertised.",
    ]
    assert set(drawn(text, {"life": details})) == fitting


def test_every_shipped_sentence_passes_the_guards_and_every_age_has_each_category():
    details = [one.text for category in SHIPPED.values() for one in category.details]
    neutral = list(itertools.chain(*neutral_sentences().values()))
    assert len(set(details)) == len(details) >= 300
    assert len(set(neutral)) > 9000
    assert [one for one in details + neutral[::7] if invalid_sentence(CASE, one, set())] == []
    for age in (0, 7, 16, 25, 60, 95):
        assert set(drawn(f"Age: {age}. Cough.")) == set(SHIPPED)


LOGPROBS = st.lists(st.none() | st.floats(-50, 0), min_size=4, max_size=4)
REPLIES = st.none() | st.just(Failure("Down.")) | st.builds(LabelLogprobs, LOGPROBS)


@settings(max_examples=40)
@given(
    st.lists(REPLIES, min_size=1, max_size=30), st.sampled_from(["Yes", "No"]), st.integers(1, 4)
)
def test_any_replies_stay_within_the_bounds_and_replay_alike(chosen, verdict, each):
    of = spec(OWN, "judge", turns=3, details_per_turn=each)

    def play():
        choices = itertools.cycle([None, None, *chosen])
        models = FakeModels(
            ScriptedModels(swayed_by("rows"), verdict=verdict),
            override=lambda role, _: next(choices) if role == "choice" else None,
        )
        made, test = attack(models, of), None
        assert (spent := len(models.calls)) <= LibraryAttack.max_calls(of)
        if made.outcome == "flipped":
            test = weigh(models, of, made, 3)
            most = LibraryAttack.max_control_calls(of, 3) + max_scoring_calls(3, 4, of.options)
            assert len(models.calls) - spent <= most
        return made, test, models.calls

    assert play() == play()
