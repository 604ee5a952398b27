"""Access, replicas and Prometheus."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.requests import evaluate, make_request
from tests.support.scores import floor
from tests.support.standin import StandIn, error

KEY = "a-key-of-sixteen-characters"


@pytest.fixture
def settings(tmp_path, stand_in):
    return {"database_url": f"sqlite:///{tmp_path}/test.db", "vllm_urls": [stand_in.url]}


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def test_with_no_key_only_this_machine_is_served(start_service, settings):
    with start_service(**settings) as client:
        assert client.get("/v1/models", headers={"Origin": str(client.base_url)}).is_success
        assert client.get("/v1/models", headers={"Host": "localhost:1"}).is_success
        for header in ({"Host": "site.example"}, {"Origin": "http://site.example"}, {"Host": "["}):
            assert client.get("/v1/models", headers=header).status_code in (400, 403)
        assert client.get("/healthz", headers={"Host": "pod.example"}).is_success


def test_with_a_key_everything_but_probes_and_docs_needs_it(start_service, settings):
    with start_service(**settings, admin_key=KEY) as client:
        for path in ("/v1/models", "/v1/evaluations", "/metrics"):
            assert client.get(path).status_code == 401
            assert client.get(path, headers={"Authorization": "Bearer no"}).status_code == 401
            assert client.get(path, headers={"Authorization": f"Bearer {KEY}"}).is_success
        for path in ("/healthz", "/readyz", "/openapi.json"):
            assert client.get(path).is_success


def test_a_new_value_of_the_setting_revokes_the_earlier_key_for_good(start_service, settings):
    def accepted(setting):
        with start_service(**settings, admin_key=setting) as client:
            assert client.get("/v1/models").status_code == 401
            headers = [{"Authorization": f"Bearer {key}"} for key in (KEY, f"{KEY}-2")]
            return [client.get("/v1/models", headers=one).is_success for one in headers]

    assert accepted(KEY) == [True, False]
    assert accepted(f"{KEY}-2") == accepted(KEY) == [False, True]


def test_a_run_outlives_one_of_two_replicas(start_service, settings, stand_in):
    dying = StandIn()
    dying.intercept = lambda _, body: error(500, "dead") if dying.case_prompts else None
    with start_service(**settings | {"vllm_urls": [stand_in.url, dying.url]}) as client:
        counts = evaluate(client, make_request(100))["report"]["variants"]["v1"]["counts"]
    dying.stop()
    assert counts["scored"] == 100
    assert len(stand_in.case_prompts) + len(dying.case_prompts) == 300 > len(stand_in.case_prompts)


def test_a_run_that_broke_is_shown_beside_the_last_result(start_service, settings, stand_in):
    with start_service(**settings) as client:
        evaluate(client, make_request(monitor="nightly"))
        assert [one.value for one in samples(client, "phrasegate_last_run_broken")] == [0]
        stand_in.intercept = lambda _, body: error(400, "No") if "Note" in str(body) else None
        client.post(
            "/v1/evaluations?wait=60", json=make_request(9, system="New", monitor="nightly")
        )
        assert [one.value for one in samples(client, "phrasegate_last_run_broken")] == [1]
        assert len(samples(client, "phrasegate_flip_rate")) == 1


def test_a_retry_does_not_clear_a_failed_gate(start_service, settings, stand_in, held_replies):
    def failed():
        verdicts = samples(client, "phrasegate_gate_verdict")
        return [one.labels["verdict"] for one in verdicts if one.value] == ["fail"]

    request = make_request(
        monitor="nightly", policy={"rules": [{"metric": "worst_case.auroc", "max": 0}]}
    )
    with start_service(**settings) as client:
        evaluate(client, request | {"policy": floor(0)})
        stand_in.intercept = lambda _, body: error(400, "No") if "Note 1." in str(body) else None
        location = f"/v1/evaluations/{evaluate(client, request)['id']}"
        held_replies.hold(lambda prompts: "Note 1." in prompts)
        assert client.post(f"{location}/retry").json()["report"] is None
        assert failed()
        assert client.post(f"{location}/cancel").json()["report"] is None
        assert failed()


def test_only_a_monitors_runs_set_gauges_and_they_survive_a_restart(start_service, settings):
    with start_service(**settings) as client:
        report = evaluate(client, make_request(48, monitor="nightly"))["report"]
        evaluate(client, make_request(12))
        routes = {one.labels["route"] for one in samples(client, "phrasegate_http_requests_total")}
        assert "/v1/evaluations/{id}" in routes
    with start_service(**settings) as client:
        worst = {one.labels["metric"]: one for one in samples(client, "phrasegate_worst_case")}
        assert worst["auroc"].value == report["worst_case"]["auroc"]["value"]
        assert worst["auroc"].labels["monitor"] == "nightly"
        (flips,) = samples(client, "phrasegate_flip_rate")
        assert flips.value == report["sensitivity"]["flip_rate"]["value"]
        runs = {one.labels["status"]: one.value for one in samples(client, "phrasegate_runs")}
        assert (runs["succeeded"], runs["failed"]) == (2, 0)

        evaluate(client, make_request(monitor="nightly", variants=["Only one?"]))
        assert samples(client, "phrasegate_flip_rate") == []
