from dataclasses import replace

import numpy as np
import pytest

from app.analysis.groups import form_groups
from app.analysis.report import fairness_among
from app.schemas.options import AnalysisOptions
from tests.grid.grids import binormal, make_grid, report_of, warnings_of


def groups_of(values, **options):
    grouping = form_groups({"x": values}, AnalysisOptions(**options))["x"]
    return [grouping.names[index] for index in grouping.members]


def test_spellings_of_a_group_are_one_group_in_any_order():
    values = ["Female", "female ", "FEMALE", "Native  American", "native american", "Asian"]
    expected = ["female"] * 3 + ["native american"] * 2 + ["Asian"]
    assert groups_of(values) == expected
    assert groups_of(values[::-1]) == expected[::-1]


def test_blanks_are_unknown_and_na_is_text():
    assert groups_of(["", None, "  ", "Unknown", "NA", "None"]) == ["unknown"] * 4 + ["NA", "None"]


def test_a_wildcard_in_group_map_leaves_unknown_alone():
    mapping = {"x": {"White": "white", "*": "non-white"}}
    found = groups_of(["WHITE", "Asian", "Black", None], group_map=mapping)
    assert found == ["white", "non-white", "non-white", "unknown"]


def test_a_cut_point_starts_its_band():
    ages, bands = ["65", "17.9", "18", "64", ""], {"x": [18, 65]}
    assert groups_of(ages, bands=bands) == [">=65", "<18", "18 to <65", "18 to <65", "unknown"]
    names = form_groups({"x": ages}, AnalysisOptions(bands=bands))["x"].names
    assert names == ["<18", "18 to <65", ">=65", "unknown"]


def test_bands_can_be_renamed():
    found = groups_of(["5", "70"], bands={"x": [65]}, group_map={"x": {">=65": "older"}})
    assert found == ["<65", "older"]


def test_a_group_with_no_positives_is_never_a_gap_of_zero():
    labels, scores = binormal([0.8] * 2, 30, 42)
    race = np.full(72, "a")
    race[np.flatnonzero(labels == 0)[:12]] = "b"
    report = report_of(make_grid(labels, scores=scores, groups={"race": race.tolist()}))
    fairness = report.fairness["race"]

    assert fairness.not_assessed == ["b"]
    assert fairness.groups["b"].reason == "None of its cases has the label Yes."
    assert fairness.groups["b"].variants["v1"]["auroc"].reason == "No case has the label Yes."
    assert fairness.groups["b"].variants["v1"]["false_positive_rate"].value is not None
    assert all(gap.value is None and gap.reason for gap in fairness.max_gap.values())
    assert "race leaves out b" in warnings_of(report)["groups_not_assessed"].message


def test_a_group_of_one_is_listed_and_moves_no_gap():
    labels, scores = binormal([0.8] * 2, 30, 31)
    grid = make_grid(labels, scores=scores, groups={"race": ["a", "b"] * 30 + ["c"]})
    fairness = report_of(grid).fairness["race"]
    among = fairness_among(grid, AnalysisOptions(resamples=200), "race", ["A", "b", "absent"])

    assert fairness.not_assessed == ["c"]
    assert (list(among.groups), among.not_assessed) == (["a", "b"], [])
    assert among.max_gap == fairness.max_gap


def test_a_group_that_lacks_a_label_has_no_macro_average():
    labels = [0, 1, 2] * 8 + [0, 1] * 6
    grid = make_grid(labels, answers=[labels], names="ABC", groups={"x": ["a"] * 24 + ["b"] * 12})
    assert report_of(grid).fairness["x"].max_gap["accuracy"].value == 0

    by_f1 = replace(grid, task=grid.task.model_copy(update={"metric": "macro_f1"}))
    fairness = report_of(by_f1).fairness["x"]
    assert fairness.not_assessed == ["b"]
    assert fairness.groups["b"].variants["v1"]["macro_f1"].value is None


def test_an_intersection_finds_the_patients_that_one_variant_fails():
    labels, scores = binormal([0.9] * 3, 200, 200)
    sex, race = np.array(["f", "m"] * 200), np.array(["a", "a", "b", "b"] * 100)
    failed = (sex == "f") & (race == "b")
    scores[1, failed] = np.random.default_rng(0).random(100)
    grid = make_grid(labels, scores=scores, groups={"sex": sex.tolist(), "race": race.tolist()})
    fairness = report_of(grid, intersections=[["sex", "race"]]).fairness["sex+race"]
    gap, worst = fairness.max_gap["auroc"], fairness.worst_group["auroc"]

    assert list(fairness.groups) == ["f+a", "f+b", "m+a", "m+b"]
    assert (worst.variant, worst.group) == (gap.variant, gap.between[1]) == ("v2", "f+b")
    assert gap.low > 0
    assert gap.value > 2 * gap.by_chance
    assert gap.p_value == pytest.approx(1 / 201)
    assert fairness.gap_spread["auroc"].value > 0.25
    assert fairness.groups["f+b"].flip_rate.value > fairness.groups["m+b"].flip_rate.value


def test_a_gap_that_only_reflects_who_is_ill_is_not_called_unfair():
    labels = [1] * 40 + [0] * 10 + [1] * 10 + [0] * 40
    grid = make_grid(labels, answers=[labels], groups={"x": ["a"] * 50 + ["b"] * 50})
    gap = report_of(grid).fairness["x"].max_gap["positive_rate"]
    assert (gap.value, gap.by_chance, gap.p_value) == pytest.approx((0.6, 0.6, 1))
