"""Keys, scopes, teams, limits and the audit log."""

import copy
import json
import re
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from app.access import keys
from app.schemas.access import Scope
from app.store import tables
from app.store.database import Database
from tests.support.databases import on_both_databases
from tests.support.fuzzing import ScriptedModels, choice_cases
from tests.support.requests import evaluate, eventually, finish, make_cases, make_request, submit
from tests.support.scores import floor
from tests.support.standin import MODEL
from tests.support.uploads import upload

pytestmark = on_both_databases

OPERATIONS = [
    (method, path, one["x-scopes"])
    for path, methods in json.loads(Path("openapi/openapi.json").read_text())["paths"].items()
    for method, one in methods.items()
    if "x-scopes" in one
]


@pytest.fixture(scope="module")
def client(start_service, module_database_url, module_stand_in):
    settings = {"database_url": module_database_url, "vllm_urls": [module_stand_in.url]}
    limits = {"requests_per_minute": 300, "max_queued_runs": 2, "max_queued_cells": 100}
    with start_service(**settings, **limits) as client:
        yield client


@pytest.fixture
def database(client, module_database_url):
    with closing(Database(module_database_url)) as database:
        yield database


@pytest.fixture
def client_with_key(client, database):
    """A client with a new key, by default the admin of a team that only this test has."""
    own_team = uuid.uuid4().hex

    def make(*scopes, team=own_team):
        key, secret = database.transact(keys.create, team, "tester", scopes or [Scope.ADMIN])
        caller = copy.copy(client)
        caller.headers = {"Authorization": f"Bearer {secret}"}
        caller.key, caller.secret = key, secret
        return caller

    return make


def test_a_key_that_submits_can_withdraw_only_its_own_unused_upload(client_with_key):
    mine, other = client_with_key(Scope.SUBMIT, Scope.READ), client_with_key(Scope.SUBMIT)
    unused, shared, used = (upload(mine, make_cases(n)) for n in (3, 4, 5))
    upload(other, make_cases(4))
    finish(mine, submit(mine, make_request(cases=None, dataset=used)))

    def withdrawn(caller, dataset):
        return caller.post(f"/v1/datasets/{dataset}/withdraw").status_code

    assert [withdrawn(other, unused), withdrawn(mine, shared), withdrawn(mine, used)] == [409] * 3
    assert withdrawn(mine, unused) == 204
    assert {one["id"] for one in mine.get("/v1/datasets").json()["items"]} == {shared, used}


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(client, client_with_key, database):
    caller = client_with_key(Scope.READ)
    assert caller.get("/v1/models").is_success
    stored = database.transact(lambda c: c.execute(select(tables.api_keys)).all())
    assert caller.secret[4:] not in str(stored)
    database.transact(keys.revoke, caller.key.id)
    assert caller.get("/v1/models").status_code == client.get("/v1/models").status_code == 401


@pytest.mark.parametrize("scope", [one for one in Scope if one is not Scope.ADMIN])
def test_a_scope_opens_only_its_own_operations(client_with_key, scope):
    caller = client_with_key(scope)
    for method, path, needs in OPERATIONS:
        status = caller.request(method, re.sub(r"\{\w+\}", "x", path), content="{").status_code
        assert (status == 403) == (needs != [scope]), (method, path, status)


def test_what_shows_text_or_destroys_evidence_needs_the_scope_for_it(client):
    needs = {f"{method} {path}": scopes for method, path, scopes in OPERATIONS}
    assert {name for name, scopes in needs.items() if scopes == ["read_text"]} == {
        "get /v1/evaluations/{id}/predictions",
        "get /v1/evaluations/{id}/rating-sample",
        "get /v1/fuzz-runs/{id}/attacks",
        "get /v1/datasets/{id}/cases",
    }
    admin = [name for name in needs if name.startswith(("delete", "patch"))] + ["post /v1/policies"]
    assert {tuple(needs[name]) for name in admin} == {("admin",)}


def test_a_key_that_may_only_submit_is_shown_no_report_and_no_stored_text(client_with_key):
    caller = client_with_key(Scope.SUBMIT)
    request = make_request(cases=None, dataset=upload(caller, make_cases(4)), policy=floor(0))
    run = caller.post("/v1/evaluations?wait=60", json=request).json()
    assert (run["status"], run["report"], run["gate"], run["verdict"]) == ("succeeded", *[None] * 3)
    preview = caller.post("/v1/evaluations/preview", json=request)
    assert (preview.status_code, "Note 0" in preview.text) == (200, False)
    assert "Note 0" in client_with_key().post("/v1/evaluations/preview", json=request).text
    assert "Note 0" in caller.post("/v1/evaluations/preview", json=make_request()).text


def test_one_team_sees_nothing_of_another(client_with_key, stand_in):
    stand_in.requests.clear()
    ours, theirs = client_with_key(team="cardiology"), client_with_key(team="oncology")
    dataset = upload(ours, make_cases(4), name="private")
    ours.post("/v1/policies", json={"name": "private", **floor(0)})
    ours.post("/v1/tasks", json={"name": "private", "labels": ["No", "Yes"]})
    request = make_request(cases=None, dataset="private", monitor="private")
    run = evaluate(ours, request)["id"]
    evaluate(theirs, make_request(4))
    asked = [body for _, body in stand_in.requests if "Note 0." in str(body)]
    assert len({body["cache_salt"] for body in asked}) == len(asked) == 2
    ScriptedModels().play_on(stand_in)
    fuzz = {
        "model": MODEL,
        "attacker": MODEL,
        "cases": choice_cases(1),
        "options": {"turns": 1, "replicates": 1},
    }
    collection = ours.post("/v1/collections", json={"name": "private", "description": "D."}).json()
    invited = {"Invitation-Token": collection["token"]}
    ours.post("/v1/invitation/contributions", json={"instruction": "So?"}, headers=invited)
    ids = {
        "collections": collection["id"],
        "evaluations": run,
        "fuzz-runs": ours.post("/v1/fuzz-runs?wait=60", json=fuzz).json()["id"],
    }

    bodies = {"gates": {"policy": floor(0)}, "ratings": {"ratings": [{"case": "c0", "score": 1}]}}
    bodies["variants"] = {"variants": ["So?"]}
    for method, path, _ in OPERATIONS:
        if "{" in path:
            path = path.replace("{contribution}", "c1")
            resource = path.split("/")[2]
            body = (
                {"pinned": True} if resource == "datasets" else bodies.get(path.split("/")[-1], {})
            )
            path = re.sub(r"\{\w+\}", ids.get(resource, "private"), path)
            assert theirs.request(method, path, json=body).status_code == 404, (method, path)
        elif method == "get":
            shown = theirs.get(path).text
            assert not any(name in shown for name in ("private", dataset, *ids.values())), path
    baseline = {"rules": [{"metric": "worst_case.auroc", "baseline": run, "margin": 1}]}
    for body in (request, request | {"dataset": dataset}, make_request(4, policy=baseline)):
        assert theirs.post("/v1/evaluations", json=body).status_code == 422
    assert 'monitor="private"' in ours.get("/metrics").text
    assert 'monitor="private"' in client_with_key(Scope.SCRAPE, team="*").get("/metrics").text


def test_the_audit_log_says_who_submitted_read_text_and_deleted(client_with_key):
    admin, pipeline, reviewer = (
        client_with_key(),
        client_with_key(Scope.SUBMIT, Scope.READ),
        client_with_key(Scope.READ_TEXT),
    )
    dataset = upload(pipeline, make_cases(4))
    run = evaluate(pipeline, make_request(cases=None, dataset=dataset))["id"]
    reviewer.get(f"/v1/evaluations/{run}/predictions?format=csv").raise_for_status()
    reviewer.get(f"/v1/datasets/{dataset}/cases").raise_for_status()
    assert admin.delete(f"/v1/datasets/{dataset}").status_code == 409
    assert admin.delete(f"/v1/datasets/{dataset}?cascade=true").status_code == 204
    entries = admin.get("/v1/audit").json()["items"][::-1]
    assert [(one["key_id"], one["action"], one["target"]) for one in entries[3:]] == [
        (pipeline.key.id, "store", f"dataset/{dataset}"),
        (pipeline.key.id, "submit", f"evaluation/{run}"),
        (reviewer.key.id, "read_text", f"evaluation/{run}"),
        (reviewer.key.id, "read_text", f"dataset/{dataset}"),
        (admin.key.id, "delete", f"evaluation/{run}"),
        (admin.key.id, "delete", f"dataset/{dataset}"),
    ]
    page = admin.get("/v1/audit?action=read_text&limit=1").json()
    assert (page["items"], page["next"]) == ([entries[6]], entries[6]["id"])


def test_a_key_that_asks_too_often_is_told_when_to_come_back(client_with_key):
    hasty = client_with_key(Scope.SCRAPE)
    replies = [hasty.get("/v1/models") for _ in range(301)]
    assert [one.status_code for one in replies[-2:]] == [403, 429]
    assert 0 < int(replies[-1].headers["retry-after"]) <= 60
    assert client_with_key().get("/v1/models").is_success


def test_a_full_queue_refuses_its_own_team_until_there_is_room(client_with_key, held_replies):
    caller = client_with_key()
    held_replies.hold(lambda prompts: "Note 0." in prompts)
    first = submit(caller, make_request(1))
    too_many_cells = caller.post("/v1/evaluations", json=make_request(40))
    second = submit(caller, make_request(1))
    too_many_runs = caller.post("/v1/evaluations", json=make_request(1))
    for refusal, named in ((too_many_cells, "123 cells"), (too_many_runs, "3 runs")):
        assert (refusal.status_code, refusal.headers["retry-after"]) == (429, "30")
        assert named in refusal.json()["detail"]
    assert len(caller.get("/v1/evaluations").json()["items"]) == 2
    assert re.search(r"phrasegate_queue_cells\{.*\} 6.0", caller.get("/metrics").text)
    other = client_with_key(team="radiology")
    theirs = submit(other, make_request(1))
    eventually(held_replies.reached.is_set)
    held_replies.release()
    for who, location in ((caller, first), (caller, second), (other, theirs)):
        assert finish(who, location)["status"] == "succeeded"
    evaluate(caller, make_request(40))
