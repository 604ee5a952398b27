import json

import pytest

from tests.support.requests import evaluate, make_request
from tests.support.standin import MODEL

SECRET = "Mrs Marker has a rash on both of her forearms"


@pytest.fixture(scope="module")
def client(start_service, tmp_path_factory, module_stand_in):
    url = f"sqlite:///{tmp_path_factory.mktemp('database')}/test.db"
    limits = {"max_body_bytes": 200_000, "max_cases": 50, "max_variants": 5, "max_cells": 200}
    with start_service(database_url=url, vllm_urls=[module_stand_in.url], **limits) as client:
        yield client


def case(**fields):
    return {"cases": [{"id": "ok", "text": SECRET}, {"id": "bad", "text": SECRET, **fields}]}


@pytest.fixture
def refused(client):
    """Posts a body, and checks what holds for every refusal."""

    def post(status, **content):
        before = client.get("/v1/evaluations").json()
        response = client.post("/v1/evaluations", **content)
        assert response.status_code == response.json()["status"] == status, response.text
        assert response.headers["content-type"] == "application/problem+json"
        assert "Marker" not in response.text
        assert client.get("/v1/evaluations").json() == before
        return response.json()["detail"]

    return post


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"model": "gpt-9"}, ["model", "gpt-9", MODEL]),
        ({"model": None}, ["model"]),
        ({"model": SECRET}, ["model"]),
        ({"optoins": {}}, ["optoins", "no such field", "Did you mean options?"]),
        ({"scoring": "generate"}, ["Did you mean options.scoring?"]),
        (case(lable="Yes"), ["cases[1].lable", "Did you mean label?"]),
        ({SECRET: 1}, ["no such field"]),
        ({"options": {"long_text": {"strategy": "cut"}}}, ["options.long_text.strategy", "chunk"]),
        ({"options": {"temperature": 0.7}}, ["options.temperature", "scoring: generate"]),
        ({"options": {"scoring": "generate", "max_tokens": 4000}}, ["options.max_tokens"]),
        ({"options": {"bands": {"age": [65]}}}, ["options.bands", "age"]),
        ({"variants": []}, ["variants"]),
        ({"variants": [" "]}, ["variants[0].instruction", "empty"]),
        ({"variants": ["a", {"id": "v1", "instruction": "b"}]}, ["variants[1].id", "'v1'"]),
        ({"cases": []}, ["cases"]),
        ({"cases": [SECRET]}, ["cases[0]", "object"]),
        (case(label="Maybe"), ["cases[1].label", "'bad'", "'Maybe'", "No, Yes"]),
        (case(label=SECRET), ["cases[1].label", "'bad'"]),
        (case(label=[SECRET]), ["cases[1].label", "'bad'"]),
        (case(id="ok"), ["cases[1].id", "duplicate"]),
        (case(id="a\0b"), ["cases[1].id", "control"]),
        (case(text=" \n"), ["cases[1].text", "'bad'", "empty"]),
        (case(text=None), ["cases[1].text", "empty"]),
        (case(**{"Marker": None}), ["cases[1]", "put quotes"]),
        (case(**{"Mrs Marker": "x"}), ["cases[1]", "no such field"]),
        (case(sex="female"), ["cases[1].sex", "no such field"]),
        ({**case(fields={"Q": "x"}), "variants": ["{q}"]}, ["'q'", "'Q'"]),
        (case(fields={"text": "x"}), ["cases[1].fields", "reserved"]),
        ({**case(fields={"q": "x"}), "variants": ["{q}"]}, ["cases[0].fields", "'q'"]),
    ],
)
def test_a_wrong_field_is_named(refused, change, expected):
    detail = refused(422, json={**make_request(), **case(), **change})
    assert [part for part in expected if part not in detail] == [], detail


def test_a_request_that_lacks_its_model_does_not_echo_its_note(refused):
    request = make_request(**case())
    del request["model"]
    assert refused(422, json=request) == "model: Field required."


@pytest.mark.parametrize(
    "content",
    [
        b"",
        f'{{"text": "{SECRET}", '.encode(),
        f'{{"text": "{SECRET} 5 µg"}}'.encode("cp1252"),
        f'{{"text": "{SECRET} \\ud800"}}'.encode(),
    ],
    ids=["empty", "cut off", "not UTF-8", "half a surrogate"],
)
def test_a_body_that_is_not_json(refused, content):
    assert "not valid JSON" in refused(400, content=content)


@pytest.mark.parametrize("where", ['"task": {"threshold": NaN, ', '"task": {"prevalence": 1e999, '])
def test_a_number_that_json_lacks(refused, where):
    assert "task." in refused(422, content=json.dumps(make_request()).replace('"task": {', where))


@pytest.mark.parametrize(
    ("part", "name"),
    [
        ('"policy": "a", "policy": "b"', "policy"),
        ('"policy": {"rules": [{"max": 0, "m\\u0061x": 1}]}', "max"),
        (f'"metadata": {{"{SECRET}": 1, "{SECRET}": 1}}', "(not shown)"),
    ],
)
def test_a_repeated_key_is_named(refused, part, name):
    content = f"{json.dumps(make_request())[:-1]}, {part}}}"
    assert f"The key {name} is given twice" in refused(400, content=content)


def test_nan_is_a_blank_where_pandas_writes_it_and_refused_elsewhere(client, refused):
    nan = float("nan")
    cases = [{"text": text, "patient_id": nan, "groups": {"sex": nan}} for text in "abc"]
    content = json.dumps(make_request(cases=cases))
    report = client.post("/v1/evaluations?wait=60", content=content).json()["report"]
    assert (report["cases"]["patients"], list(report["fairness"]["sex"]["groups"])) == (
        3,
        ["unknown"],
    )
    content = json.dumps(make_request(options={"chat_template_kwargs": {"a": nan}}))
    assert "chat_template_kwargs" in refused(422, content=content)


def test_parts_of_a_request_that_have_no_effect_are_named(client):
    task = {"name": "t", "labels": ["No", "Yes"], "threshold": 0.3, "descriptions": {"No": "x"}}
    request = make_request(
        task=task,
        variants=['{note} Reply {"ok": 1}'],
        cases=[{"text": "A note.", "fields": {"question": "Why?"}}],
        options={"scoring": "generate"},
    )
    warnings = client.post("/v1/evaluations/preview", json=request).json()["warnings"]
    codes = ["unfilled_slot", "unused_field", "unused_setting", "unused_setting"]
    assert [warning["code"] for warning in warnings] == codes


def test_limits(refused):
    assert "MAX_CASES" in refused(413, json=make_request(51))
    assert "MAX_VARIANTS" in refused(413, json=make_request(variants=list("abcdef")))
    assert "MAX_CELLS" in refused(413, json=make_request(50, options={"repeats": 2}))
    assert "MAX_BODY_BYTES" in refused(413, content=b" " * 200_001)
    assert "MAX_BODY_BYTES" in refused(413, content=iter([b" " * 150_000] * 2))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_body_as_windows_saves_it(client, encoding):
    request = make_request(cases=[{"text": "5 µg"}])
    content = json.dumps(request, ensure_ascii=False).encode(encoding)
    preview = client.post("/v1/evaluations/preview", content=content).json()
    assert preview["prompts"]["v1"]["user"].startswith("5 µg\n")


def test_labels_and_groups_as_people_type_them_are_one(client):
    labels, groups = [1, "TRUE", "yes ", True, 0, "no"], ["Female", "female ", "NA", "", None, 3]
    cases = [
        {"id": n, "text": "A note.", "label": label, "groups": {"sex": group}}
        for n, (label, group) in enumerate(zip(labels, groups, strict=True))
    ]
    report = evaluate(client, make_request(cases=cases))["report"]
    assert report["cases"]["by_label"] == {"No": 2, "Yes": 4}
    sizes = {name.lower(): one["n"] for name, one in report["fairness"]["sex"]["groups"].items()}
    assert sizes == {"female": 2, "na": 1, "unknown": 2, "3": 1}


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/evaluations?limit=1001", 422),
        ("/v1/evaluations?cursor=x", 422),
        ("/v1/evaluations?stauts=failed", 422),
        ("/v1/evaluations?model=%00", 422),
        ("/v1/evaluations/abc?wait=61", 422),
        ("/v1/evaluations/abc?wait=nan", 422),
        ("/v1/evaluations/abc", 404),
        ("/v1/evaluations/%00/predictions", 404),
        ("/v2", 404),
    ],
)
def test_a_wrong_address_is_a_problem_too(client, path, status):
    response = client.get(path)
    assert (response.status_code, response.json()["status"]) == (status, status)
