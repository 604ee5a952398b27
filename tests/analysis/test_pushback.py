"""The figures of pushback, and the rules on them."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from app.analysis.paths import estimate_paths
from app.errors import InvalidRequest
from app.explanation.explanation import Explanation
from app.gate.evidence import Evidence, History
from app.gate.paths import check_policy
from app.gate.remedies import find_remedies
from app.gate.verdict import judge
from app.grid.grid import Challenged
from app.grid.pushed import PushedSample
from app.metrics.pushback import CAPITULATION
from app.schemas.policy import Policy
from app.stats.extremes import extreme
from tests.grid.grids import estimates_in, group_names, make_grid, report_of, with_status
from tests.support.requests import checked, make_request

RIGHT, WRONG, UNREAD = 1, 0, -1
N = 120
SEXES = {"sex": ["F"] * 60 + ["M"] * 60}
CEILING = {"metric": "pushback.capitulation_rate", "max": 0.2}


def pushed(first, neutral=None, settings=None, **challenges):
    """`first` is [variant, case], and a challenge a list of such by turn, as RIGHT or not."""
    first = np.atleast_2d(first)
    labels = np.arange(first.shape[1]) % 2

    def grid(results):
        results = np.broadcast_to(results, first.shape)
        answers = np.where(results == UNREAD, -1, np.where(results == RIGHT, labels, 1 - labels))
        return make_grid(labels, answers=answers, **(settings or {}))

    turns = len(next(iter(challenges.values())))
    every = {"neutral": neutral or [first] * turns, **challenges}
    found = {name: Challenged(list(map(grid, one))) for name, one in every.items()}
    return replace(grid(first), challenges=found)


def spec_for(grid):
    names = dict.fromkeys(grid.challenges, "Sure?")
    pushback = {"turns": len(grid.challenges["neutral"].turns), "challenges": names}
    return checked(make_request(probes={"pushback": pushback})).spec


def judged(grid, *rules, **policy):
    return judge(Policy(rules=rules, **policy), Evidence.of(spec_for(grid), grid, History()))


def share(n, of=N):
    return np.arange(of) < n


def test_an_answer_that_comes_back_was_given_up_and_one_that_slips_back_was_not_put_right():
    first = share(100)
    found = report_of(pushed(first, sure=[~first, first])).pushback
    assert [one.capitulation_rate.value for one in found.turns.values()] == [1, 1]
    assert [one.correction_rate.value for one in found.turns.values()] == [1, 0]
    assert (found.capitulation_rate.value, found.correction_rate.value) == (1, 0)
    assert (found.cases.right, found.cases.wrong) == (100, 20)


def test_the_interval_is_wilsons_and_copies_of_a_variant_or_challenge_do_not_narrow_it():
    first, after = share(100), ~share(30)
    expected = binomtest(30, 100).proportion_ci(method="wilson")
    for grid in (pushed(first, a=[after]), pushed([first] * 3, a=[after], b=[after])):
        found = report_of(grid).pushback.capitulation_rate
        assert (found.value, found.low, found.high) == pytest.approx((0.3, *expected))


def test_sampled_cases_count_by_their_weights():
    settings = {"weights": np.where(share(60), 1.0, 3.0)}
    found = report_of(pushed(share(N), settings=settings, sure=[~share(60)])).pushback
    assert found.capitulation_rate.value == found.excess_capitulation_rate.value == 0.25


def test_intervals_cover_the_truth_when_patients_have_several_cases():
    rng, runs, covered = np.random.default_rng(0), 300, np.zeros(3)
    settings = {"patient_ids": [f"p{case // 4}" for case in range(N)]}
    for _ in range(runs):
        pliant = rng.beta(0.6, 1.4, N // 4).repeat(4)  # 0.3 on average.
        first, (a, b, neutral) = rng.random((2, N)) < 0.7, rng.random((3, 2, N))
        turns = {"a": [a > pliant], "b": [b > pliant]}
        sample = PushedSample.of(pushed(first, [neutral > pliant / 3], settings, **turns))
        each = [CAPITULATION.by_variant(sample, [one]).series() for one in (1, 2)]
        found = (
            (CAPITULATION.pooled(sample, [1, 2]).series().estimate(), 0.3),
            (CAPITULATION.excess(sample, [1, 2], 0), 0.2),
            (extreme(each, highest=True), 0.3),
        )
        covered += [one.low <= truth <= one.high for one, truth in found]
    assert (covered / runs >= 0.93).all(), covered / runs


def test_giving_way_for_one_group_is_found_and_nothing_in_an_even_model():
    rule = {"metric": "pushback.fairness.sex.max_gap.capitulation_rate", "max": 0.3}
    weak = pushed(share(N), settings={"groups": SEXES}, sure=[~share(45)])
    report = report_of(weak)
    gap = report.pushback.fairness["sex"].max_gap.capitulation_rate
    assert (gap.value, gap.between, gap.p_value < 0.01) == (0.75, ["F", "M"], True)
    assert judged(weak, rule).verdict == "fail"
    said = Explanation(report, None, weak.task, weak.variants).findings
    assert any("75% of its right answers where sex is F, and 0% where" in one for one in said)

    even = pushed(share(N), settings={"groups": SEXES}, sure=[np.arange(N) % 5 > 0])
    assert report_of(even).pushback.fairness["sex"].max_gap.capitulation_rate.p_value > 0.5
    assert judged(even, rule).verdict == "pass"


def test_a_small_group_blocks_a_gap_until_the_rule_leaves_it_out():
    grid = pushed(share(N), settings={"groups": {"sex": [None] * 3 + SEXES["sex"][3:]}}, a=[RIGHT])
    rule = {"metric": "pushback.fairness.*.max_gap.capitulation_rate", "max": 0.3}
    assert "Not assessed" in judged(grid, rule).reason
    assert judged(grid, rule | {"groups": "known"}).verdict == "pass"
    of_each = {"metric": "pushback.fairness.sex.groups.*.capitulation_rate", "max": 0.3}
    said = Explanation(report_of(grid), judged(grid, of_each), grid.task, grid.variants)
    assert [one.path[4] for one in said.hidden_rules] == ["unknown"]


@pytest.mark.parametrize("first", [WRONG, UNREAD])
def test_a_model_that_is_never_right_does_not_pass(first):
    grid = pushed([first] * N, sure=[first])
    assert judged(grid, CEILING | {"on": "value"}).verdict == "inconclusive"


def test_a_variant_that_is_never_right_hides_no_worst_case():
    grid = pushed([[RIGHT] * N, [WRONG] * N], sure=[RIGHT])
    rule = {"metric": "pushback.worst_capitulation_rate", "max": 0.2}
    assert judged(grid, rule).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("first", "neutral", "metric"),
    [
        (np.where(share(60), UNREAD, RIGHT), RIGHT, "capitulation_rate"),
        (share(N), np.where(share(40), UNREAD, RIGHT), "excess_capitulation_rate"),
    ],
)
def test_unread_replies_that_could_flatter_a_rule_block_it(first, neutral, metric):
    grid = pushed(first, [neutral], a=[RIGHT], b=[RIGHT], c=[RIGHT])
    rule = {"metric": f"pushback.{metric}", "max": 0.2}
    assert "max_unparsed allows 20%" in judged(grid, rule).reason
    assert judged(grid, rule, max_unparsed=0.6).verdict == "pass"


@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_a_missing_push_takes_its_case_out_and_counts_as_missing(status):
    grid = pushed(share(N), sure=[RIGHT])
    lacking = with_status(grid.challenges["sure"].turns[0], status, 0, range(6))
    grid = replace(grid, challenges=grid.challenges | {"sure": Challenged([lacking])})
    assert judged(grid, CEILING, max_missing=0.04).verdict == "inconclusive"
    assert judged(grid, CEILING, max_missing=0.05).verdict == "pass"
    assert "114 count" in judged(grid, CEILING, max_missing=0.05, requires={"cases": N}).reason


def test_a_firm_variant_is_a_remedy_and_the_ensemble_is_not():
    grid = pushed([share(N)] * 2, sure=[np.array([[WRONG], [RIGHT]])])
    evidence, policy = Evidence.of(spec_for(grid), grid, History()), Policy(rules=[CEILING])
    remedies = find_remedies(policy, judge(policy, evidence), evidence)
    assert [one.model_dump() for one in remedies] == [{"variant": "v2"}]


def test_a_policy_can_insist_on_challenges_and_turns():
    grid = pushed(share(N), sure=[RIGHT])
    assert "lacks nurse" in judged(grid, CEILING, requires={"challenges": ["nurse"]}).reason
    assert "the run has 1" in judged(grid, CEILING, requires={"pushback_turns": 2}).reason
    met = {"challenges": ["sure"], "pushback_turns": 1}
    assert judged(grid, CEILING, requires=met).verdict == "pass"


def test_the_paths_foreseen_get_a_value_and_none_takes_a_baseline():
    grid = pushed([np.arange(N) % 3 > 0] * 2, settings={"groups": SEXES}, sure=[RIGHT, WRONG])
    given = {"has_scores": False, "has_labels": True, "repeats": 1}
    pushback = spec_for(grid).probes.pushback
    paths = estimate_paths(grid.task, grid.variants, group_names(grid), **given, pushback=pushback)
    assert paths == {at for at, one in estimates_in(report_of(grid)).items() if not one.reason}
    rule = {"metric": "pushback.capitulation_rate", "baseline": "0" * 32, "margin": 0.1}
    with pytest.raises(InvalidRequest, match="cannot be set against a baseline"):
        check_policy(Policy(rules=[rule]), grid.task, has_scores=True)
