import numpy as np

from tests.grid.grids import binormal, make_grid, report_of, warnings_of, with_status

LABELS, SCORES = binormal([0.9, 0.85, 0.7], 100, 100)


def warnings_for(labels=LABELS, **grid):
    return warnings_of(report_of(make_grid(labels, **grid)))


def test_a_sound_evaluation_has_no_warnings():
    assert warnings_for(scores=SCORES) == {}


def test_an_inverted_variant_is_named():
    scores = np.array([SCORES[0], 1 - SCORES[1]])
    assert warnings_for(scores=scores)["inverted_variant"].variants == ["v2"]
    assert warnings_for(answers=scores >= 0.5)["inverted_variant"].variants == ["v2"]


def test_unparsed_replies_are_not_mistaken_for_an_inverted_variant():
    grid = with_status(make_grid(LABELS, scores=SCORES), "unparsed", 0, slice(150))
    report = report_of(grid)
    assert report.variants["v1"].metrics["auroc"].high < 0.5
    assert "inverted_variant" not in warnings_of(report)


def test_near_copies_are_named():
    scores = [SCORES[0], SCORES[1], SCORES[0] * 0.9999]
    assert warnings_for(scores=scores)["near_copies"].variants == ["v1", "v3"]


def test_a_spread_that_chance_explains_is_pointed_out():
    labels, scores = binormal([0.75] * 12, 23, 137)
    warnings = warnings_for(labels, scores=scores)
    assert "could be chance" in warnings["spread_within_chance"].message
    assert "23" in warnings["few_positives"].message
    assert "few_negatives" not in warnings


def test_rare_and_absent_labels_are_listed():
    labels = [0] * 40 + [1] * 5
    warnings = warnings_for(labels, answers=[labels], names="ABC")
    assert "B (5), C (0)" in warnings["rare_labels"].message


def test_many_notes_of_few_patients_are_pointed_out():
    patients = [f"p{case % 13}" for case in range(200)]
    assert "13" in warnings_for(scores=SCORES, patient_ids=patients)["few_patients"].message
