"""Rating a sample from start to verdict."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, assert_usable, sign_in
from tests.support.requests import evaluate
from tests.support.scores import floor
from tests.support.standin import MODEL
from tests.support.writing import fair_judge, notes

pytestmark = pytest.mark.browser


def test_a_sample_is_rated_by_keyboard_left_and_taken_up_again(page, client, stand_in):
    stand_in.next_tokens = fair_judge
    cases = notes(2)
    request = {
        "model": "writer",
        "judge": MODEL,
        "task": {"name": "summary", "type": "free_text"},
        "variants": ["Summarise."],
        "cases": cases,
        "predictions": [{"case": one["id"], "output": f"Gout. {MARKUP}"} for one in cases],
        "policy": floor(0, "worst_case.rating", requires={"ratings": 2}),
        "options": {"resamples": 100},
    }
    run = evaluate(client, request)
    start = f"/ui/evaluations/{run['id']}/rate"
    sign_in(page)
    page.set_viewport_size(PHONE)
    page.goto(start)
    expect(page.get_by_label("How many cases?")).to_have_value("2")
    assert_usable(page)
    page.get_by_label("How many cases?").press("Enter")

    page.get_by_role("button", name="Save and go on").click()
    expect(page.locator("#ticked-error")).to_contain_text("Tick what the answer does")
    expect(page.locator("#answer")).to_have_text(f"Gout. {MARKUP}")
    assert_usable(page)
    page.get_by_label("None of these").press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Answer 2 of 2")

    page.goto(start)
    page.get_by_role("link", name="Go on with answer 2").click()
    page.get_by_role("link", name="Back").click()
    page.get_by_label("None of these").uncheck()
    for heading in ("Answer 2 of 2", "Rate answers"):
        page.get_by_label("Mentions gout").check()
        page.get_by_role("button", name="Save and go on").click()
        expect(page.locator("h1")).to_have_text(heading)
    assert_usable(page)
    page.get_by_role("button", name="Add my ratings to the report").click()
    page.get_by_role("link", name="See the report and verdict").click()
    expect(page.locator("h1")).to_have_text("summary")

    rated = client.get(f"/v1/evaluations/{run['id']}?wait=60").json()
    assert rated["report"]["worst_case"]["rating"]["value"] == 0.5
    assert (run["verdict"], rated["verdict"]) == ("inconclusive", "pass")
