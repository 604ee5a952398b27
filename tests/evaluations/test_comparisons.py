"""Models side by side, and rules against an approved run."""

import pytest

from tests.support.requests import VARIANTS, evaluate, finish, make_request, submit
from tests.support.scores import scored_request


def run(client, model, aurocs, seed=0, task="outcome", **fields):
    request = scored_request(aurocs, 600, seed, model=model, **fields)
    request["task"]["name"] = task
    return evaluate(client, request)


def compare(client, *evaluations, **params):
    ids = ",".join(one["id"] for one in evaluations)
    return client.get("/v1/comparisons", params={"evaluations": ids, **params})


def no_worse(baseline, metric="worst_case.auroc", margin=0.05):
    return {"rules": [{"metric": metric, "baseline": baseline["id"], "margin": margin}]}


@pytest.fixture(scope="module")
def approved(client):
    return run(client, "approved", [0.85] * 3, metadata={"kind": "general"})


def test_changes_are_paired_and_so_tighter_than_either_figure(client, approved):
    worse = run(client, "worse", [0.85, 0.85, 0.7], seed=1)
    (task,) = compare(client, approved, worse).json()["tasks"]
    first, second = task["evaluations"]
    assert (task["baseline"], task["metric"], first["change"]) == (approved["id"], "auroc", None)
    assert second["worst_case"] == worse["report"]["worst_case"]["auroc"]

    change = second["change"]
    for own, changed in [
        (lambda one: one["mean"], change["sensitivity"]["mean"]["auroc"]),
        (lambda one: one["worst_case"], change["worst_case"]["auroc"]),
        (lambda one: one["spread"], change["sensitivity"]["spread"]["auroc"]),
        (lambda one: one["max_gap"]["sex"], change["fairness"]["sex"]["max_gap"]["auroc"]),
    ]:
        assert changed["value"] == pytest.approx(own(second)["value"] - own(first)["value"])
    mean = change["sensitivity"]["mean"]["auroc"]
    assert mean["high"] - mean["low"] < first["mean"]["high"] - first["mean"]["low"]
    assert change["worst_case"]["auroc"]["high"] < 0


def test_models_by_tasks_grouped_by_metadata(client, approved):
    clinical = [run(client, f"m{n}", [0.7] * n, n, metadata={"kind": "clinical"}) for n in (1, 2)]
    other = run(client, "approved", [0.6], task="another")
    table = compare(client, approved, *clinical, other, group_by="kind").json()
    assert table["models"] == ["approved", "m1", "m2"]
    assert [task["task"] for task in table["tasks"]] == ["outcome", "another"]
    assert "another" in table["warnings"][0]["message"]

    groups = table["tasks"][0]["groups"]
    means = [one["report"]["sensitivity"]["mean"]["auroc"] for one in (approved, *clinical)]
    assert groups["general"]["mean"] == pytest.approx(means[0])
    pooled = (means[1]["value"] + means[2]["value"]) / 2
    assert groups["clinical"]["mean"]["value"] == pytest.approx(pooled)
    change = groups["clinical"]["change"]
    assert change["value"] == pytest.approx(pooled - means[0]["value"])
    assert change["low"] < 0.7 - 0.85 < change["high"] < 0


def test_a_run_without_scores_is_compared_in_a_metric_that_both_have(client, stand_in):
    runs = [
        evaluate(client, make_request(options={"scoring": s})) for s in ("logprobs", "generate")
    ]
    assert compare(client, *runs).json()["tasks"][0]["metric"] == "balanced_accuracy"
    assert "choose from" in compare(client, *runs, metric="auroc").json()["detail"]


def test_the_same_ids_with_other_texts_are_not_the_same_cases(client, stand_in):
    first, request = evaluate(client, make_request()), make_request()
    request["cases"][2]["text"] = "Someone else."
    assert "'c2' has another text" in compare(client, first, evaluate(client, request)).text
    refused = client.post("/v1/evaluations", json={**request, "policy": no_worse(first)})
    assert refused.json()["errors"][0]["field"] == "policy.rules[0].baseline"


def test_what_cannot_be_compared_is_named(client, approved):
    assert compare(client, approved).status_code == 422
    assert compare(client, approved, approved).status_code == 422
    assert compare(client, approved, {"id": "absent"}).status_code == 404
    assert compare(client, approved, run(client, "b", [0.8]), group_by="knid").status_code == 422


@pytest.mark.parametrize(
    ("aurocs", "metric", "verdict"),
    [
        ([0.87] * 3, "worst_case.auroc", "pass"),
        ([0.85, 0.85, 0.8], "worst_case.auroc", "inconclusive"),
        ([0.85, 0.85, 0.65], "worst_case.auroc", "fail"),
        ([0.95] * 3, "worst_case.brier", "pass"),
        ([0.5] * 3, "worst_case.brier", "fail"),
        ([0.95] * 2, "worst_case.auroc", "inconclusive"),
    ],
    ids=["as good", "at the margin", "worse", "lower is better", "higher", "a variant dropped"],
)
def test_no_worse_than_the_approved_run(client, approved, aurocs, metric, verdict):
    candidate = run(client, "new", aurocs, seed=1, policy=no_worse(approved, metric))
    (rule,) = candidate["gate"]["rules"]
    assert rule["verdict"] == verdict, rule["reason"]
    name = metric.split(".")[1]
    old, new = (one["report"]["worst_case"][name]["value"] for one in (approved, candidate))
    assert rule["estimate"]["value"] == pytest.approx(new - old)


def test_a_baseline_rule_on_named_groups(client, approved):
    policy = no_worse(approved, "fairness.sex.worst_group.auroc", 0.1)
    verdicts = []
    for groups in (None, ["female"]):
        policy["rules"][0]["groups"] = groups
        verdicts.append(run(client, "new", [0.85] * 3, worse_for="male", policy=policy)["verdict"])
    assert verdicts == ["fail", "pass"]


def test_a_baseline_needs_the_same_cases_and_a_direction(client, approved):
    fewer = scored_request([0.85] * 3, 300, policy=no_worse(approved))
    assert "same cases" in client.post("/v1/evaluations", json=fewer).json()["detail"]
    policy = no_worse(approved, "sensitivity.mean.positive_rate")
    undirected = scored_request([0.85] * 3, 600, policy=policy)
    assert "no direction" in client.post("/v1/evaluations", json=undirected).json()["detail"]


def test_a_baseline_for_fairness_needs_the_same_groups(client, approved):
    policy = no_worse(approved, "fairness.*.max_gap.auroc")
    request = scored_request([0.85] * 3, 600, groups=["male", "female"] * 300, policy=policy)
    assert "differ from the baseline's in sex" in client.post("/v1/evaluations", json=request).text
    own = client.post(f"/v1/evaluations/{approved['id']}/gates", json={"policy": policy})
    assert "its own baseline" in own.text


def test_a_rewritten_variant_or_a_deleted_baseline_cannot_pass(client, held_replies):
    baseline = evaluate(client, make_request(40))
    request = make_request(40, policy=no_worse(baseline, margin=1))
    assert evaluate(client, request)["verdict"] == "pass"
    rewritten = evaluate(client, {**request, "variants": [*VARIANTS[:2], "Easier?"]})
    assert "leaves out 1" in rewritten["gate"]["reason"]

    held_replies.hold(lambda prompts: "Note 5." in prompts)
    location = submit(client, request)
    client.delete(f"/v1/evaluations/{baseline['id']}")
    held_replies.release()
    orphan = finish(client, location)
    assert (orphan["status"], orphan["verdict"]) == ("succeeded", "inconclusive")
