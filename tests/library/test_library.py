"""Datasets and stored tasks."""

from app.catalogue import catalogue
from tests.support.databases import on_both_databases
from tests.support.requests import (
    TASK,
    VARIANTS,
    evaluate,
    make_cases,
    make_request,
    predictions_of,
)
from tests.support.scores import floor
from tests.support.standin import MODEL
from tests.support.uploads import post_cases, upload

pytestmark = on_both_databases

CSV = "\ufeffid;text;label;sex\r\n007;Takes insulin.;1;female\r\n8;Takes nothing.;0;NA\r\n"
SAME = [
    {"id": "8", "text": "Takes nothing.", "label": "0", "sex": "NA"},
    {"id": "007", "text": "Takes insulin.", "label": "1", "sex": "female"},
]


def test_a_dataset_is_known_by_its_cases_whatever_the_format_and_order(client):
    first = client.post("/v1/datasets", files={"file": ("notes.csv", CSV)}, data={"name": "two"})
    dataset = first.json()
    assert (first.status_code, dataset["n_cases"], dataset["how_read"]["format"]) == (201, 2, "csv")
    again = post_cases(client, SAME, name="also")
    assert (again.status_code, again.json()["id"]) == (200, dataset["id"])
    assert client.get("/v1/datasets/two").json()["names"] == ["also", "two"]

    page = client.get("/v1/datasets/two/cases", params={"limit": 1}).json()
    rest = client.get("/v1/datasets/two/cases", params={"cursor": page["next"]}).json()
    assert [case["id"] for case in page["items"] + rest["items"]] == ["007", "8"]
    assert rest["items"][0]["groups"] == {"sex": "NA"}


def test_a_fault_or_a_taken_name_stores_nothing(client):
    upload(client, make_cases(3), name="taken")
    before = client.get("/v1/datasets").json()
    assert post_cases(client, make_cases(4), name="taken").status_code == 409
    duplicate = post_cases(client, [*make_cases(900), make_cases(1)[0]])
    assert (duplicate.status_code, "901" in duplicate.text) == (422, True)
    assert "text_colum" in post_cases(client, SAME, text_colum="text").text
    assert client.post("/v1/datasets", json={}).status_code == 422
    assert client.get("/v1/datasets").json() == before


def test_a_sample_does_not_depend_on_the_order(client):
    cases = make_cases(50)
    sample = post_cases(client, cases, sample=7).json()
    assert (sample["n_cases"], sample["id"]) == (7, upload(client, cases[::-1], sample=7))


def test_a_dataset_runs_like_inline_cases_and_outlives_its_runs(client, stand_in):
    inline = make_request(12)
    typed = [{**case, "label": str(int(case["label"] == "Yes"))} for case in inline["cases"]]
    dataset_id = upload(client, typed, name="ward")
    policy = floor(0, requires={"dataset": "ward"})
    request = {**inline, "cases": None, "dataset": "ward", "policy": policy}
    preview = client.post("/v1/evaluations/preview?case=c3", json=request).json()
    assert preview["prompts"]["v1"]["user"].startswith("Note 3.")
    evaluation = evaluate(client, request)
    assert evaluation["report"] == evaluate(client, inline)["report"]
    assert (evaluation["verdict"], evaluation["provenance"]["dataset"]) == ("pass", dataset_id)
    assert predictions_of(client, evaluation, case="c1")[0]["label"] == "Yes"

    assert client.delete("/v1/datasets/ward").status_code == 409
    client.delete(f"/v1/evaluations/{evaluation['id']}")
    assert len(client.get("/v1/datasets/ward/cases").json()["items"]) == 12
    assert client.delete("/v1/datasets/ward").status_code == 204
    assert "no dataset 'ward'" in client.post("/v1/evaluations", json=request).text


def test_a_stored_task_and_a_model_are_a_whole_request(client, stand_in):
    upload(client, make_cases(5), name="five")
    task = {**TASK, "dataset": "five", "variants": VARIANTS}
    assert [client.post("/v1/tasks", json=task).status_code for _ in "ab"] == [201, 200]
    request = {"model": MODEL, "task": "on-insulin"}
    assert evaluate(client, request)["progress"]["total"] == 15
    assert evaluate(client, {**request, "variants": ["Mine?"]})["progress"]["total"] == 5
    for fault in ({"labels": ["a", "A"]}, {"metric": "nonsense"}, {"labels": ["a", "b", "c"]}):
        assert client.post("/v1/tasks", json=task | fault).status_code == 422
    unsuited = {**request, "task": "mednli", "cases": [{"text": "A premise."}]}
    assert "{hypothesis}" in client.post("/v1/evaluations", json=unsuited).text
    assert (
        "on-insulin" in client.post("/v1/evaluations", json={**request, "task": "on-insuln"}).text
    )


def test_a_dataset_is_bound_to_a_copy_of_a_catalogue_task(client, stand_in):
    request = {"model": MODEL, "task": "mortality"}
    assert client.post("/v1/evaluations", json=request).json()["errors"][0]["field"] == "cases"
    assert client.delete("/v1/tasks/mortality").status_code == 409
    bound = client.patch("/v1/tasks/mortality", json={"dataset": upload(client, make_cases(2))})
    assert bound.json()["source"] == "team"
    assert evaluate(client, request)["progress"]["total"] == 24
    assert client.delete("/v1/tasks/mortality").status_code == 204
    assert client.get("/v1/tasks/mortality").json()["source"] == "catalogue"


def test_every_task_of_the_catalogue_can_be_put_to_a_model(client, stand_in):
    tasks = [t for t in client.get("/v1/tasks").json()["items"] if t["name"] in catalogue()]
    assert sorted(len(task["variants"]) for task in tasks) == [1] + [6] * 13 + [12] * 16
    for task in tasks:
        assert "model-written" in task["description"]
        fields = {name: "x" for name in ("question", "hypothesis") if f"{{{name}}}" in str(task)}
        choices = {"A": "a", "B": "b"} if task["type"] == "multiple_choice" else {}
        case = {"text": "A note.", "fields": fields, "choices": choices}
        cases = None if task["type"] == "safety" else [case]
        request = {"model": MODEL, "task": task["name"], "cases": cases, "probes": {}}
        preview = client.post("/v1/evaluations/preview", json=request).json()
        assert preview.get("warnings") == [], (task["name"], preview)
        prompts = {prompt["user"] for prompt in preview["prompts"].values()}
        assert len(prompts) == len(task["variants"])
        assert not any("{" in prompt for prompt in prompts)
