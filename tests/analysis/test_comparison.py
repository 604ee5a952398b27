from dataclasses import replace

import numpy as np
import pytest

from app.analysis.comparison.compare import compare
from app.errors import InvalidRequest
from app.schemas.options import AnalysisOptions
from app.schemas.task import Variant
from tests.grid.grids import (
    binormal,
    estimates_in,
    make_grid,
    report_of,
    take_cases,
    warnings_of,
    with_status,
)

OPTIONS = AnalysisOptions()
GROUPS = {"sex": ["female", "male"] * 200}
LABELS, SCORES = binormal([0.85] * 5 + [0.6], 150, 250)
BASELINE = make_grid(LABELS, scores=SCORES[:3], groups=GROUPS)
CANDIDATE = make_grid(LABELS, scores=SCORES[3:], groups=GROUPS)


def test_every_change_is_the_difference_of_the_two_reports():
    before, after = estimates_in(report_of(BASELINE)), estimates_in(report_of(CANDIDATE))
    for path, change in estimates_in(compare(BASELINE, CANDIDATE, OPTIONS)).items():
        assert (change.baseline, change.candidate) == (before[path].value, after[path].value)
        if "repeat" not in path[-1]:
            assert change.value == pytest.approx(after[path].value - before[path].value)
            assert -1 <= change.low < change.value < change.high <= 1, path


def test_one_spoilt_variant_shows_in_the_worst_case_and_the_spread():
    change = compare(BASELINE, CANDIDATE, OPTIONS)
    assert change.worst_case["auroc"].high < -0.1
    assert change.worst_case["brier"].low > 0
    spread = change.sensitivity.spread["auroc"]
    assert 0 < spread.low < 0.85 - 0.6 < spread.high
    assert change.fairness["sex"].worst_group["auroc"].high < 0
    assert change.sensitivity.best["auroc"].low < 0 < change.sensitivity.best["auroc"].high
    assert change.warnings == []


def test_a_new_gap_is_found():
    scores = SCORES[:3].copy()
    scores[0, ::2] = 1 - scores[0, ::2]
    unfair = make_grid(LABELS, scores=scores, groups=GROUPS)
    change = compare(BASELINE, unfair, OPTIONS).fairness["sex"].max_gap["auroc"]
    assert change.low > change.value / 2 > 0.25


@pytest.mark.parametrize(
    "path", ["worst_case.auroc", "sensitivity.spread.auroc", "fairness.sex.max_gap.auroc"]
)
def test_pairing_shows_that_the_same_model_is_no_worse(path):
    key = tuple(path.split("."))
    change = estimates_in(compare(BASELINE, BASELINE, OPTIONS))[key]
    own = estimates_in(report_of(BASELINE))[key]
    assert change.value == 0
    unpaired = own.high - own.low
    assert 0 < change.high == -change.low < unpaired / 2


def test_swapping_the_runs_mirrors_every_interval():
    back = estimates_in(compare(CANDIDATE, BASELINE, OPTIONS))
    for path, change in estimates_in(compare(BASELINE, CANDIDATE, OPTIONS)).items():
        if change.value is not None:
            assert (change.low, change.high) == pytest.approx((-back[path].high, -back[path].low))


def test_cases_are_matched_by_id_and_those_not_shared_are_counted():
    shuffled = take_cases(BASELINE, np.random.default_rng(0).permutation(390))
    change = compare(shuffled, with_status(CANDIDATE, "failed", 0, slice(5)), OPTIONS)
    shared = (take_cases(grid, range(5, 390)) for grid in (BASELINE, CANDIDATE))

    assert dict(change.cases) == {"baseline": 390, "candidate": 400, "compared": 385}
    assert estimates_in(change) == estimates_in(compare(*shared, OPTIONS))
    assert "cases_left_out" in warnings_of(change)


def test_the_baseline_may_be_one_variant_with_repeats_and_no_scores():
    vendor = make_grid(LABELS, answers=[[SCORES[0] >= 0.5]] * 2)
    vendor = replace(vendor, variants=[Variant(id="vendor", instruction="Their prompt")])
    change = compare(vendor, CANDIDATE, OPTIONS)

    assert change.worst_case["accuracy"].high < 0
    assert change.fairness["sex"].max_gap["recall"].value is not None
    assert change.worst_case["auroc"].reason.startswith(
        "Undefined for the baseline. It needs scores"
    )
    assert "two variants" in change.sensitivity.flip_rate.reason
    assert "no variant with this id" in change.variants["v1"].metrics["accuracy"].reason
    assert "different_variants" in warnings_of(change)


def test_a_comparison_can_be_narrowed_to_named_groups():
    candidate = replace(CANDIDATE, groups={"sex": ["other", *GROUPS["sex"][1:]]})
    whole = compare(BASELINE, candidate, OPTIONS).fairness["sex"]
    named = compare(BASELINE, candidate, OPTIONS, ["Female", "male"]).fairness["sex"]
    assert (whole.not_assessed, named.not_assessed) == (["other"], [])
    assert named.max_gap == whole.max_gap


def test_runs_with_no_case_answered_in_both_have_no_changes():
    first, second = with_status(BASELINE, "failed", 0, slice(200)), CANDIDATE
    change = compare(first, with_status(second, "failed", 0, slice(200, None)), OPTIONS)
    assert change.cases.compared == 0
    assert all(figure.value is None and figure.reason for figure in estimates_in(change).values())


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"case_ids": [f"other{case}" for case in range(400)]}, "no case id in common"),
        ({"labels": 1 - BASELINE.labels}, "'c000000' has another label"),
        ({"task": BASELINE.task.model_copy(update={"positive_label": "No"})}, "positive label"),
    ],
)
def test_runs_that_ask_different_things_are_refused(changes, words):
    with pytest.raises(InvalidRequest, match=words):
        compare(replace(BASELINE, **changes), CANDIDATE, OPTIONS)
