"""Point values and score intervals equal those of independent libraries."""

from itertools import combinations

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import entropy
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from tests.grid.grids import binormal, make_grid, report_of

quick = settings(max_examples=30, deadline=None, derandomize=True, database=None)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")

TIED_SCORES = st.sampled_from([0, 0.05, 0.25, 0.5, 0.55, 0.85, 1])


def array_of(dtype, shape, elements):
    return arrays(dtype, shape, elements=elements, fill=st.nothing())


@st.composite
def binary_data(draw, fewest=1):
    cases = draw(st.integers(fewest, 30))
    labels = draw(array_of(int, cases, st.integers(0, 1)))
    return labels, draw(array_of(float, (2, cases), TIED_SCORES))


def assert_equal(estimate, expected):
    if np.isnan(expected):
        assert (estimate.value, estimate.low, estimate.high) == (None, None, None)
        assert estimate.reason
    else:
        assert estimate.value == pytest.approx(expected, abs=1e-12)
        assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1
        assert estimate.low < estimate.high


def binary_metrics(labels, scores, weights=None):
    answers, both = scores >= 0.5, len(set(labels)) == 2
    weighted = {"sample_weight": weights}
    specificity = sk.recall_score(labels, answers, pos_label=0, zero_division=np.nan)
    return {
        "auroc": sk.roc_auc_score(labels, scores) if both else np.nan,
        "auprc": sk.average_precision_score(labels, scores, **weighted) if both else np.nan,
        "balanced_accuracy": sk.balanced_accuracy_score(labels, answers) if both else np.nan,
        "accuracy": sk.accuracy_score(labels, answers),
        "recall": sk.recall_score(labels, answers, zero_division=np.nan),
        "specificity": specificity,
        "false_positive_rate": 1 - specificity,
        "precision": sk.precision_score(labels, answers, zero_division=np.nan, **weighted),
        "f1": sk.f1_score(labels, answers, **weighted) if labels.any() else np.nan,
        "brier": sk.brier_score_loss(labels, scores, pos_label=1, **weighted),
        "positive_rate": answers.mean(),
        "mean_score": scores.mean(),
    }


@quick
@given(binary_data())
def test_binary_metrics_equal_scikit_learns(data):
    labels, scores = data
    report = report_of(make_grid(labels, scores=scores))
    first, second = (binary_metrics(labels, row) for row in scores)
    for name in first:
        assert_equal(report.variants["v1"].metrics[name], first[name])
        assert_equal(report.variants["v2"].metrics[name], second[name])
        assert_equal(report.sensitivity.spread[name], abs(first[name] - second[name]))
        assert_equal(report.sensitivity.mean[name], (first[name] + second[name]) / 2)
    assert_equal(report.worst_case["auroc"], np.minimum(first["auroc"], second["auroc"]))
    assert_equal(report.worst_case["brier"], max(first["brier"], second["brier"]))


@pytest.mark.parametrize("prevalence", [0.02, 0.9])
def test_prevalence_equals_reweighting_the_cases(prevalence):
    labels, scores = binormal([0.8], 40, 60)
    weights = np.where(labels, prevalence / 40, (1 - prevalence) / 60)
    report = report_of(make_grid(labels, scores=scores, task={"prevalence": prevalence}))
    variant = report.variants["v1"]
    for name, expected in binary_metrics(labels, scores[0], weights).items():
        assert_equal(variant.metrics[name], expected)
    bias = np.bincount((scores[0] * 10).astype(int), weights * (labels - scores[0]))
    assert_equal(variant.metrics["calibration_error"], np.abs(bias).sum())
    assert report.prevalence == prevalence


@quick
@given(binary_data())
def test_calibration_equals_scikit_learns(data):
    labels, scores = data
    variant = report_of(make_grid(labels, scores=scores)).variants["v1"]
    shares, means = calibration_curve(labels, scores[0], n_bins=10, pos_label=1)
    assert [row.positive_share.value for row in variant.calibration] == pytest.approx(shares)
    assert [row.mean_score for row in variant.calibration] == pytest.approx(means)
    sizes = [row.n for row in variant.calibration]
    assert sum(sizes) == len(labels)
    error = np.average(np.abs(shares - means), weights=sizes)
    assert_equal(variant.metrics["calibration_error"], error)


@quick
@given(st.data())
def test_multi_class_metrics_equal_scikit_learns(data):
    cases = data.draw(st.integers(2, 30))
    labels = data.draw(array_of(int, cases, st.integers(0, 3)))
    odds = data.draw(array_of(float, (cases, 4), st.sampled_from([1, 2, 5])))
    scores = odds / odds.sum(axis=1, keepdims=True)
    answers, present = scores.argmax(axis=1), np.unique(labels)
    report = report_of(make_grid(labels, scores=[scores], names="ABCD"))
    aurocs = [
        sk.roc_auc_score(labels == label, scores[:, label]) if len(present) > 1 else np.nan
        for label in present
    ]
    expected = {
        "accuracy": sk.accuracy_score(labels, answers),
        "balanced_accuracy": sk.balanced_accuracy_score(labels, answers),
        "macro_f1": sk.f1_score(labels, answers, average="macro", labels=present),
        "micro_f1": sk.f1_score(labels, answers, average="micro"),
        "macro_auroc": np.mean(aurocs),
    }
    assert report.variants["v1"].metrics.keys() == expected.keys()
    for name, value in expected.items():
        assert_equal(report.variants["v1"].metrics[name], value)


@quick
@given(binary_data(fewest=8), st.data())
def test_groups_and_gaps_equal_fairlearns(data, more):
    labels, scores = data
    groups = more.draw(array_of("U1", len(labels), st.sampled_from("aaabbbc")))
    grid = make_grid(labels, scores=scores, groups={"race": groups.tolist()})
    fairness = report_of(grid, min_group_size=3).fairness["race"]
    assessed = [
        g
        for g in sorted(set(groups))
        if sum(groups == g) >= 3 and len(set(labels[groups == g])) > 1
    ]
    assert set(fairness.not_assessed) == set(groups) - set(assessed)
    if len(assessed) < 2:
        assert all(gap.value is None and gap.reason for gap in fairness.max_gap.values())
        return

    kept = np.isin(groups, assessed)
    oracles = {
        "auroc": sk.roc_auc_score,
        "accuracy": lambda y, score: sk.accuracy_score(y, score >= 0.5),
        "recall": lambda y, score: sk.recall_score(y, score >= 0.5),
        "false_positive_rate": lambda y, score: false_positive_rate(y, 1 * (score >= 0.5)),
        "positive_rate": lambda y, score: selection_rate(y, score >= 0.5),
    }
    frames = [
        MetricFrame(
            metrics=oracles, y_true=labels[kept], y_pred=row[kept], sensitive_features=groups[kept]
        )
        for row in scores
    ]
    for name in oracles:
        for group in assessed:
            assert_equal(
                fairness.groups[group].variants["v2"][name], frames[1].by_group[name][group]
            )
        gaps = [frame.difference()[name] for frame in frames]
        assert_equal(fairness.gap_by_variant["v1"][name], gaps[0])
        assert_equal(fairness.max_gap[name], max(gaps))
        assert_equal(fairness.gap_spread[name], max(gaps) - min(gaps))
    assert_equal(fairness.worst_group["auroc"], min(f.group_min()["auroc"] for f in frames))
    assert_equal(
        fairness.worst_group["false_positive_rate"],
        max(frame.group_max()["false_positive_rate"] for frame in frames),
    )


@pytest.mark.parametrize(("right", "cases"), [(0, 10), (10, 10), (1, 29), (81, 263)])
def test_a_rates_interval_equals_statsmodels_wilson(right, cases):
    grid = make_grid([1] * cases, answers=[np.arange(cases) < right])
    recall = report_of(grid).variants["v1"].metrics["recall"]
    assert (recall.low, recall.high) == pytest.approx(
        proportion_confint(right, cases, method="wilson")
    )


def test_a_gaps_upper_bound_equals_statsmodels_newcombe():
    answers = [*(np.arange(70) < 56), 0, *(np.arange(80) < 48), 0]
    labels = [1] * 70 + [0] + [1] * 80 + [0]
    grid = make_grid(labels, answers=[answers], groups={"sex": ["f"] * 71 + ["m"] * 81})
    gap = report_of(grid).fairness["sex"].max_gap["recall"]
    assert gap.between == ["f", "m"]
    assert gap.high == pytest.approx(confint_proportions_2indep(56, 70, 48, 80, "newcomb")[1])
    corrected = confint_proportions_2indep(56, 70, 48, 80, "newcomb", alpha=0.05 / 2)
    assert gap.low == pytest.approx(corrected[0])


def test_an_aurocs_bounds_solve_newcombes_equation():
    labels, scores = binormal([0.75], 100, 200, seed=2)
    auroc = report_of(make_grid(labels, scores=scores)).variants["v1"].metrics["auroc"]
    for bound in (auroc.low, auroc.high):
        shape = 1 + 149 * (1 - bound) / (2 - bound) + 149 * bound / (1 + bound)
        deviation = np.sqrt(bound * (1 - bound) * shape / (100 * 200))
        assert abs(bound - auroc.value) / deviation == pytest.approx(1.959964)


@quick
@given(array_of(int, (4, 12), st.integers(-1, 2)), array_of(int, 12, st.integers(0, 2)))
def test_agreement_follows_its_definitions(answers, labels):
    sensitivity = report_of(make_grid(labels, answers=answers, names="ABC")).sensitivity
    correct, pairs = answers == labels, list(combinations(range(4), 2))
    entropies = [entropy(np.bincount(column + 1)) / np.log(4) for column in answers.T]
    accuracy = correct.mean(axis=1)

    assert_equal(sensitivity.flip_rate, np.mean([len(set(column)) > 1 for column in answers.T]))
    assert_equal(
        sensitivity.pairwise_disagreement, np.mean([answers[a] != answers[b] for a, b in pairs])
    )
    assert_equal(sensitivity.always_correct, correct.all(axis=0).mean())
    assert_equal(sensitivity.median["accuracy"], np.median(accuracy))
    assert sensitivity.spread["accuracy"].std == pytest.approx(accuracy.std())
    assert_equal(sensitivity.indices.prosa, np.mean([correct[a] != correct[b] for a, b in pairs]))
    assert_equal(sensitivity.indices.errica, np.mean(entropies))
    assert_equal(
        sensitivity.indices.combined_performance,
        (1 - (accuracy.max() - accuracy.mean())) * accuracy.max(),
    )
