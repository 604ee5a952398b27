"""A quick, seeded version of `python -m benchmarks.simulation` and `benchmarks.task_types`."""

import numpy as np
import pytest
from scipy.stats import binom

from app.grid.sample import complete_cases, take_sample
from app.stats.extremes import spread
from app.stats.intervals import z_for
from app.tasks.types import metrics_of
from benchmarks import task_types
from benchmarks.error_rates import simulate
from benchmarks.populations import study_of
from benchmarks.power import QUESTIONS
from benchmarks.set_populations import SetCohort
from benchmarks.simulation import DESIGNS, LIMIT, allowance, rates_by_kind
from tests.grid.grids import make_grid

RUNS = 12


@pytest.mark.parametrize("design", "AEH")
def test_no_kind_of_figure_misleads_more_often_than_allowed(design):
    assert_few_errors(simulate(DESIGNS[design], RUNS, seed=0, population=4000), RUNS)


def test_errors_that_come_in_whole_cases_do_not_mislead():
    design = task_types.DESIGNS["O"]
    assert_few_errors(task_types.simulate_type(design, 6, seed=0, population=1500), 6)


@pytest.mark.parametrize("design", "MNOP")
def test_each_metric_of_sets_keeps_its_error_rate(design):
    rng, design = np.random.default_rng(0), task_types.DESIGNS[design]
    cohort = SetCohort(design, rng, scale=2000 // sum(design.patients))
    population, runs = cohort.equal_model(), 30

    def measure(grid):
        sample = take_sample(grid, complete_cases(grid))
        return [metric.series(sample) for metric in metrics_of(grid.task).values()]

    truth = np.array([series.value for series in measure(population)])
    studies = (study_of(population, *cohort.draw_study(rng)) for _ in range(runs))
    bounds = np.array([[series.bounds(z_for()) for series in measure(one)] for one in studies])
    for missed in (bounds[:, :, 0] > truth, bounds[:, :, 1] < truth):
        assert missed.mean() <= LIMIT
        assert missed.mean(axis=(0, 2)).max() <= allowance(runs)


def assert_few_errors(tally, runs):
    for outcomes in (tally.false_passes, tally.false_fails, tally.false_alarms):
        by_kind = rates_by_kind(outcomes)
        assert {"Spread", "Largest gap"} <= by_kind.keys()
        assert np.mean(np.concatenate(list(by_kind.values()))) <= LIMIT
        for kind, rates in by_kind.items():
            assert np.mean(rates) <= allowance(runs), kind


@pytest.mark.parametrize("question", [q for q in QUESTIONS if q.target], ids=lambda q: q.name)
def test_caution_is_not_bought_with_uselessness(question):
    assert question.success_rate(runs=40, seed=0) >= question.target


def recall_of(answers):
    grid = make_grid([1] * len(answers[0]), answers=answers)
    return metrics_of(grid.task)["recall"].series(take_sample(grid, complete_cases(grid)))


def worst_chance_of_passing(lows, truths):
    """Exactly, where `lows[k]` is the lower bound after k successes."""
    cases = len(lows) - 1
    return max(binom.pmf(range(cases + 1), cases, p) @ (np.array(lows) > p) for p in truths)


@pytest.mark.parametrize("cases", [3, 8, 10, 23, 100])
def test_a_floor_of_a_half_or_more_is_rarely_passed_by_luck(cases):
    estimates = recall_of(np.tri(cases + 1, cases, -1)).estimates()
    floors = np.linspace(0.5, 0.99, 200)
    assert worst_chance_of_passing([e.low for e in estimates], floors) <= LIMIT


@pytest.mark.parametrize("cases", [23, 100])
def test_a_moved_threshold_rarely_passes_a_spread_limit_by_luck(cases):
    def high(flipped):
        return spread(recall_of([np.ones(cases), np.arange(cases) >= flipped])).high

    lows = [1 - high(cases - kept) for kept in range(cases + 1)]
    assert worst_chance_of_passing(lows, np.linspace(0.7, 0.99, 200)) <= LIMIT
