"""Missing, unreadable and degenerate predictions never flatter the model."""

import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from app.schemas.prediction import TextHandling
from app.schemas.report import Report
from tests.grid.grids import (
    binormal,
    estimates_in,
    make_grid,
    report_of,
    take_cases,
    warnings_of,
    with_status,
)

LABELS, SCORES = binormal([0.85] * 3, 40, 60)
GRID = make_grid(LABELS, scores=SCORES, groups={"sex": ["female", "male"] * 50})


@pytest.mark.parametrize("status", ["failed", "skipped", "unsupplied"])
def test_cases_without_a_reply_stay_in_the_counts_and_leave_every_variants_figures(status):
    hardest = np.argsort(-np.abs(SCORES[0] - LABELS))[:10]
    report = report_of(with_status(GRID, status, 0, hardest))
    rest = report_of(take_cases(GRID, np.setdiff1d(range(100), hardest)))

    assert (report.cases.total, report.cases.analysed) == (100, 90)
    assert getattr(report.variants["v1"].counts, status) == 10
    assert report.variants["v2"].counts.scored == 100
    assert estimates_in(report) == estimates_in(rest)
    assert "10 of 100" in warnings_of(report)["cases_left_out"].message


def test_a_variant_with_no_replies_spares_the_others_but_leaves_no_worst_case():
    report, whole = report_of(with_status(GRID, "failed", 1, slice(None))), report_of(GRID)

    assert report.variants["v1"].metrics == whole.variants["v1"].metrics
    assert report.variants["v2"].calibration == []
    assert warnings_of(report)["no_replies"].variants == ["v2"]
    defined = [path for path, figure in estimates_in(report).items() if figure.value is not None]
    assert defined
    assert all("v1" in path or "v3" in path for path in defined)
    assert report.worst_case["auroc"].reason == "Variant v2 has no replies."


def test_no_replies_at_all_give_counts_and_no_figures():
    report = report_of(with_status(GRID, "failed", slice(None), slice(None)))
    assert report.variants["v3"].counts.failed == 100
    assert all(figure.value is None and figure.reason for figure in estimates_in(report).values())


@pytest.mark.parametrize("status", ["unparsed", "truncated"])
def test_a_reply_with_no_answer_is_wrong_ranks_worst_and_flips(status):
    scores = [[1, 0.9, 0, 0.2, 0.1, 1]] * 2
    report = report_of(with_status(make_grid([1, 1, 1, 0, 0, 0], scores=scores), status, 0, [0, 3]))
    metrics = {name: figure.value for name, figure in report.variants["v1"].metrics.items()}

    assert metrics["auroc"] == pytest.approx(1 / 9)  # Only 0.9 against 0.1 is in order.
    assert metrics["accuracy"] == pytest.approx(2 / 6)
    assert (
        metrics["recall"] == metrics["specificity"] == metrics["precision"] == pytest.approx(1 / 3)
    )
    assert metrics["positive_rate"] == pytest.approx(2 / 6)
    assert metrics["brier"] == pytest.approx((1 + 0.01 + 1 + 1 + 0.01 + 1) / 6)
    assert report.sensitivity.flip_rate.value == pytest.approx(2 / 6)
    assert report.sensitivity.unstable_cases[0].unanswered == 1
    assert warnings_of(report)[f"{status}_replies"].variants == ["v1"]


def test_truncated_replies_advise_more_tokens():
    report = report_of(with_status(GRID, "truncated", 2, [0]))
    assert "Raise `max_tokens`" in warnings_of(report)["truncated_replies"].message


def test_with_more_labels_no_answer_is_a_miss_for_the_true_label():
    labels, answers = [0, 0, 1, 1, 2, 2], [0, -1, 1, 2, -1, 2]
    metrics = report_of(make_grid(labels, answers=[answers], names="ABC")).variants["v1"].metrics
    for average in ("macro", "micro"):
        expected = f1_score(labels, answers, labels=[0, 1, 2], average=average)
        assert metrics[f"{average}_f1"].value == pytest.approx(expected)


def test_a_prediction_whose_scores_are_hidden_ranks_by_its_answer():
    scores = GRID.scores.copy()
    scores[0, 0, :20] = np.nan
    report = report_of(replace(GRID, scores=scores))
    ranked = np.concatenate([SCORES[0, :20] >= 0.5, SCORES[0, 20:]])

    assert report.variants["v1"].metrics["auroc"].value == pytest.approx(
        roc_auc_score(LABELS, ranked)
    )
    assert warnings_of(report)["missing_scores"].variants == ["v1"]
    assert Report.model_validate(json.loads(report.model_dump_json())) == report


def test_generated_answers_leave_score_metrics_null():
    report = report_of(make_grid(LABELS, answers=SCORES >= 0.5))
    assert (report.primary_metric, report.threshold) == ("balanced_accuracy", None)
    assert report.worst_case["auroc"].value is None
    assert "needs scores" in report.worst_case["auroc"].reason
    assert report.worst_case["recall"] == report_of(GRID).worst_case["recall"]


def test_without_labels_the_report_holds_what_needs_none():
    report, labelled = report_of(replace(GRID, labels=np.full(100, -1, np.int16))), report_of(GRID)
    assert report.worst_case["accuracy"].reason == "No case has a label."
    assert report.sensitivity.flip_rate == labelled.sensitivity.flip_rate
    gap = report.fairness["sex"].max_gap["positive_rate"]
    assert gap.value == labelled.fairness["sex"].max_gap["positive_rate"].value
    assert "no_labels" in warnings_of(report)


def test_unlabelled_cases_count_only_where_no_label_is_needed():
    labels = np.where(np.arange(100) < 70, LABELS, -1).astype(np.int16)
    report, labelled = (
        report_of(replace(GRID, labels=labels)),
        report_of(take_cases(GRID, range(70))),
    )

    for name, worst in report.worst_case.items():
        assert worst.model_dump() == pytest.approx(labelled.worst_case[name].model_dump())
    assert report.sensitivity.flip_rate == report_of(GRID).sensitivity.flip_rate
    assert report.cases.labelled == sum(report.cases.by_label.values()) == 70
    assert "30 of 100" in warnings_of(report)["unlabelled_cases"].message


def test_a_perfect_score_on_ten_cases_is_not_certain():
    labels = [0, 1] * 5
    report = report_of(make_grid(labels, scores=[labels, labels]))
    assert report.worst_case["auroc"].value == 1
    assert report.worst_case["auroc"].low < 0.5
    assert report.sensitivity.flip_rate.value == 0
    assert report.sensitivity.flip_rate.high > 0.25
    assert all(f.high - f.low > 0.2 for f in estimates_in(report).values() if f.value is not None)


def test_variants_that_agree_on_every_case_seen_may_still_differ():
    answers = [1, 0] * 10
    spread = report_of(make_grid([1] * 20, answers=[answers, answers])).sensitivity.spread["recall"]
    assert (spread.value, spread.low, spread.p_value) == (0, 0, 1)
    assert spread.high > 0.05


def test_one_bad_variant_is_not_hidden_by_a_good_mean():
    labels, scores = binormal([0.9] * 11 + [0.55], 100, 200)
    report = report_of(make_grid(labels, scores=scores))
    assert report.sensitivity.mean["auroc"].low > 0.8
    assert report.worst_case["auroc"].variant == report.worst_case["brier"].variant == "v12"
    assert report.worst_case["auroc"].high < report.sensitivity.mean["auroc"].low


def test_a_variant_that_never_says_yes_leaves_the_worst_precision_undefined():
    report = report_of(make_grid(LABELS, scores=[SCORES[0], SCORES[1] / 2]))
    assert report.variants["v1"].metrics["precision"].value is not None
    assert report.worst_case["precision"].value is None
    assert report.worst_case["f1"].value == 0
    assert warnings_of(report)["constant_answers"].variants == ["v2"]


def test_one_variant_has_a_worst_case_but_no_sensitivity():
    report = report_of(make_grid(LABELS, scores=SCORES[:1]))
    own = report.variants["v1"].metrics["auroc"]
    assert report.worst_case["auroc"].model_dump() == {**own.model_dump(), "variant": "v1"}
    for figure in (report.sensitivity.flip_rate, report.sensitivity.spread["auroc"]):
        assert (figure.value, figure.reason) == (None, "It needs at least two variants.")
    assert report.scope.chance_of_worse_variant == 0.5
    assert "single_variant" in warnings_of(report)


def test_low_label_mass_names_its_cause_and_the_way_out():
    mass = np.broadcast_to(np.array([0.9, 0.01, np.nan])[:, None], (1, 3, 100))
    report = report_of(replace(GRID, label_mass=mass, stray_tokens={"v2": "<think>"}))
    warning = warnings_of(report)["low_label_mass"]
    assert warning.variants == ["v2"]
    assert "`<think>`" in warning.message
    assert "`options.scoring: generate`" in warning.message
    assert [v.label_mass for v in report.variants.values()] == pytest.approx([0.9, 0.01, None])


def test_long_texts_are_counted_overall_and_by_group():
    handling = [TextHandling(how) for how in ["truncated", "chunked", "truncated", "skipped"]]
    grid = replace(GRID, text_handling=handling + [TextHandling.WHOLE] * 96)
    report = report_of(with_status(grid, "skipped", slice(None), [3]))
    groups = report.fairness["sex"].groups

    assert dict(report.long_text) == {"chunked": 1, "truncated": 2, "skipped": 1}
    assert dict(groups["female"].long_text) == {"chunked": 0, "truncated": 2, "skipped": 0}
    assert dict(groups["male"].long_text) == {"chunked": 1, "truncated": 0, "skipped": 1}
    assert (groups["male"].n, groups["male"].cases.total) == (49, 50)
    assert {"texts_truncated", "texts_skipped"} <= warnings_of(report).keys()
