from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import permutation_test
from statsmodels.stats.proportion import proportion_confint

from app.analysis.paths import estimate_paths
from app.analysis.sections.counterfactual import (
    counterfactual_report,
    counterfactual_warnings,
)
from app.grid.grid import STATUS_CODES
from app.schemas.counterfactual import Skip
from app.schemas.options import AnalysisOptions
from app.schemas.task import Variant
from tests.grid.grids import estimates_in, make_grid, take_cases, with_status
from tests.grid.set_grids import random_set_grid


def grids_of(*scores, **settings):
    labels = np.arange(np.shape(scores[0])[-1]) % 2
    return {v: make_grid(labels, scores=s, **settings) for v, s in zip("abc", scores, strict=False)}


def report_of(grids, skips=None, resamples=200):
    return counterfactual_report(grids, skips or {}, AnalysisOptions(resamples=resamples))


def scores_of(variants, cases):
    return np.random.default_rng(0).uniform(0.2, 0.8, (variants, cases))


def counterfactual_paths(values, ids, has_scores):
    task, variants = make_grid([0], answers=[0]).task, [Variant(id=i, instruction="?") for i in ids]
    paths = estimate_paths(
        task, variants, {}, {"sex": values}, has_scores=has_scores, has_labels=True, repeats=1
    )
    return {path[2:] for path in paths if path[0] == "counterfactual"}


def test_a_planted_shift_is_found_where_it_is():
    base = scores_of(2, 200)
    moved = base + np.array([[0], [0.1]])
    report = report_of(grids_of(base, base, moved))
    gap, rate = report.max_score_shift, report.variants["v2"].change_rate
    assert (gap.variant, gap.between[0], gap.value) == ("v2", "c", pytest.approx(0.1))
    assert 0.05 < gap.low < 0.1 < gap.high < 0.12
    assert gap.p_value < 0.01
    assert gap.by_chance < 0.01
    changed = np.flatnonzero((base[1] < 0.5) & (moved[1] >= 0.5))
    assert (rate.low, rate.high) == pytest.approx(
        proportion_confint(len(changed), 200, method="wilson")
    )
    assert report.worst_change_rate.variant == "v2"
    assert report.mean_change_rate.value == pytest.approx(rate.value / 2)
    assert report.changed_cases == [f"c{case:06}" for case in changed[:20]]
    assert set(estimates_in(report)) == set(
        counterfactual_paths("abc", ["v1", "v2"], has_scores=True)
    )


def test_no_shift_seen_is_not_certainty():
    report = report_of(grids_of(scores_of(1, 100), scores_of(1, 100)))
    shift = report.variants["v1"].score_shift["b"]
    assert (shift.value, shift.p_value, report.max_score_shift.low) == (0, 1, 0)
    assert -shift.low == shift.high == pytest.approx(0.027, abs=0.001)
    assert report.changed_cases == counterfactual_warnings("sex", report) == []


def test_the_p_value_is_scipys():
    base, noise = scores_of(1, 10), np.random.default_rng(1).normal(0.01, 0.05, 10)
    report = report_of(grids_of(base, base + noise), resamples=20_000)
    exact = permutation_test((noise,), np.mean, permutation_type="samples").pvalue
    assert report.variants["v1"].score_shift["b"].p_value == pytest.approx(exact, abs=0.01)
    assert report.max_score_shift.p_value == pytest.approx(exact, abs=0.01)


def test_copies_of_a_patient_add_nothing_and_order_does_not_matter():
    base = scores_of(2, 30)
    moved = base[::-1]
    ids = [str(patient) for patient in np.repeat(range(30), 4)]
    grids = grids_of(base.repeat(4, axis=1), moved.repeat(4, axis=1), patient_ids=ids)
    report = report_of(grids)
    once = report_of(grids_of(base, moved)).variants["v1"].score_shift["b"]
    assert dict(report.variants["v1"].score_shift["b"]) == pytest.approx(dict(once))
    order = np.random.default_rng(2).permutation(120)
    assert report_of({value: take_cases(grid, order) for value, grid in grids.items()}) == report


def test_rare_shifts_are_covered_and_noise_raises_few_alarms():
    rng, base = np.random.default_rng(3), np.full((1, 50), 0.1)
    covered = alarms = 0
    for _ in range(100):
        gap = report_of(grids_of(base, base + 0.8 * (rng.random(50) < 0.04))).max_score_shift
        covered += gap.low <= 0.032 <= gap.high
        alarms += report_of(grids_of(*rng.random((3, 4, 50)))).max_score_shift.p_value < 0.05
    assert covered >= 92
    assert alarms <= 10


def test_every_case_is_counted_once():
    grids = grids_of(scores_of(2, 6), scores_of(2, 6))
    skips = {0: Skip.NOT_STATED, 1: Skip.AMBIGUOUS, 2: Skip.AMBIGUOUS, 3: Skip.CLINICALLY_RELEVANT}
    grids["b"] = with_status(with_status(grids["b"], "failed", 0, [4]), "unparsed", 1, [5])
    report = report_of(grids, skips)
    assert list(dict(report.cases).values()) == [1, 1, 1, 2, 1]
    assert [one.change_rate.value for one in report.variants.values()] == [0, 1]
    assert report.variants["v1"].score_shift["b"].value == 0
    assert report.variants["v2"].score_shift["b"].reason
    assert report.max_score_shift.reason
    assert len(counterfactual_warnings("sex", report)) == 3


@pytest.mark.parametrize("variants", [1, 2])
def test_with_nothing_to_compare_every_figure_has_a_reason(variants):
    grids = grids_of(scores_of(variants, 3), scores_of(variants, 3))
    grids["b"] = with_status(grids["b"], "failed", 0, [0, 1, 2])
    assert all(one.reason for one in estimates_in(report_of(grids)).values())


def test_no_answer_under_any_value_is_missing_and_not_stable():
    answers = {"a": [[-1, -1, 0], [0, 0, 0]], "b": [[-1, 0, 0], [0, 0, 0]]}
    report = report_of({value: make_grid([0, 1, 0], answers=one) for value, one in answers.items()})
    assert (report.cases.missing, report.worst_change_rate.value) == (1, 0.5)
    silent = report_of(dict.fromkeys("ab", make_grid([0, 1], answers=[[-1, -1]])))
    assert all(one.value is None for one in estimates_in(silent).values())


def test_without_scores_only_changes_are_measured():
    answers = {"a": [[[0, 1]], [[0, 1]]], "b": [[[0, 1]], [[1, 1]]]}
    report = report_of({value: make_grid([0, 1], answers=one) for value, one in answers.items()})
    found = {path for path, one in estimates_in(report).items() if not one.reason}
    assert found == set(counterfactual_paths("ab", ["v1"], has_scores=False))
    assert (report.mean_change_rate.value, report.changed_cases) == (0.25, ["c000000"])


def test_with_many_labels_the_true_labels_score_is_followed():
    scores = {"a": [[[0.6, 0.3, 0.1]] * 2], "b": [[[0.3, 0.3, 0.4]] * 2]}
    grids = {value: make_grid([2, -1], scores=one, names="xyz") for value, one in scores.items()}
    assert report_of(grids).variants["v1"].score_shift["b"].value == pytest.approx(0.3)
    unlabelled = {v: replace(grid, labels=np.full(2, -1, np.int16)) for v, grid in grids.items()}
    assert "label" in report_of(unlabelled).max_score_shift.reason


@pytest.mark.parametrize("kind", ["multilabel", "extraction"])
def test_sets_change_but_do_not_shift(kind):
    grid = random_set_grid(kind)
    grid = replace(grid, statuses=np.full_like(grid.statuses, STATUS_CODES["scored"]))
    answers = grid.answers.copy()
    answers[:, 0, :6] = answers.max() + 1
    report = report_of({"a": grid, "b": replace(grid, answers=answers)})
    assert [one.change_rate.value for one in report.variants.values()] == [0.1, 0, 0]
    assert "set" in report.max_score_shift.reason
