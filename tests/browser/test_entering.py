"""Signing in, and trying the API from /docs."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import KEY, assert_usable, sign_in
from tests.support.fuzzing import ScriptedModels
from tests.support.requests import evaluate, make_request
from tests.support.standin import MODEL

pytestmark = pytest.mark.browser


def test_a_reports_link_opened_signed_out_leads_to_that_report(page, client):
    path = f"/ui/evaluations/{evaluate(client, make_request(4))['id']}"
    sign_in(page, "wrong", at=path)
    assert_usable(page)
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(path)
    page.goto("/ui/nope")
    expect(page.locator("h1")).to_have_text("Not Found")
    assert_usable(page)


def test_an_upload_and_the_examples_work_from_the_apis_own_page(page, stand_in):
    ScriptedModels().play_on(stand_in)
    page.set_extra_http_headers({"Authorization": f"Bearer {KEY}"})
    page.goto("/docs")

    def opened(operation):
        block = page.locator(f".opblock[id$='-{operation}']")
        block.locator(".opblock-summary-control").click()
        block.get_by_role("button", name="Try it out").click()
        return block

    def executed(block):
        with page.expect_response("**/v1/**") as reply:
            block.get_by_role("button", name="Execute").click()
        assert reply.value.ok, reply.value.text()
        return reply.value.json()

    block = opened("create_dataset")
    row = block.locator("tr[data-property-name=file]")
    if not row.locator("input[type=file]").count():
        row.get_by_role("button", name="Add").click()
    notes = {
        "name": "notes.csv",
        "mimeType": "text/csv",
        "buffer": b"text,label\nOn insulin.,Yes\n",
    }
    row.locator("input[type=file]").set_input_files(notes)
    assert executed(block)["n_cases"] == 1

    assert len(executed(opened("generate_variants"))["variants"]) == 6

    body = (block := opened("create_fuzz_run")).locator("textarea")
    body.fill(json.dumps(json.loads(body.input_value()) | {"model": MODEL}))
    assert executed(block)["kind"] == "fuzz_run"
