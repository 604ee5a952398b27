import pytest

from tests.support.requests import evaluate, make_request, predictions_of


def supplied(predictions, labels=("No", "Yes"), truth=("No", "No", "Yes", "Yes")):
    return make_request(
        model="a vendor's model",
        task={"name": "t", "labels": labels},
        variants=["As the vendor words it"],
        cases=[{"label": label} for label in truth],
        predictions=[{"case": n, "variant": "v1", **one} for n, one in enumerate(predictions, 1)],
    )


def test_scores_need_no_model_and_no_text(client, stand_in):
    evaluation = evaluate(client, supplied([{"score": s} for s in (0, 0.4, 0.35, 1)]))
    metrics = evaluation["report"]["variants"]["v1"]["metrics"]
    assert (metrics["auroc"]["value"], metrics["recall"]["value"]) == (0.75, 0.5)
    assert evaluation["report"]["sensitivity"]["flip_rate"]["value"] is None
    assert evaluation["provenance"]["scoring_method"] == "supplied"
    assert stand_in.prompts == []


def test_outputs_are_parsed_and_missing_cells_are_counted(client):
    evaluation = evaluate(client, supplied([{"output": text} for text in ("no.", "??", "**Yes**")]))
    assert [cell["answer"] for cell in predictions_of(client, evaluation)] == ["No", None, "Yes"]
    counts = evaluation["report"]["variants"]["v1"]["counts"]
    assert (counts["scored"], counts["unparsed"], counts["unsupplied"]) == (2, 1, 1)


def test_scores_by_label(client):
    scores = [{"scores": {"a": 0.1, "B": 0.3, "c": 0.1}}]
    (cell,) = predictions_of(client, evaluate(client, supplied(scores, ["a", "b", "c"], "b")))
    assert (cell["answer"], cell["score"]) == ("b", pytest.approx(0.6))


@pytest.mark.parametrize(
    ("predictions", "field"),
    [
        ([{"score": 1.5}], "predictions[0].score"),
        ([{}], "predictions[0]"),
        ([{"score": 0.5, "output": "Yes"}], "predictions[0]"),
        ([{"score": 0.5}, {"output": "Yes"}], "predictions[1]"),
        ([{"score": 0.5}, {"score": 0.5, "case": "1"}], "predictions[1]"),
        ([{"score": 0.5, "case": "9"}], "predictions[0].case"),
        ([{"score": 0.5, "variant": "v9"}], "predictions[0].variant"),
        ([{"score": 0.5, "repeat": 1}], "predictions[0].repeat"),
        ([{"scores": {"Yes": 0.5}}], "predictions[0].scores"),
    ],
)
def test_a_bad_prediction_is_named(client, predictions, field):
    response = client.post("/v1/evaluations", json=supplied(predictions))
    assert (response.status_code, response.json()["errors"][0]["field"]) == (422, field)
