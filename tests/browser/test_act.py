"""Finding runs and acting on them, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, assert_usable, sign_in
from tests.support.requests import evaluate, make_request, submit
from tests.support.scores import floor

pytestmark = pytest.mark.browser

IDS = "rows => rows.map(row => row.id)"


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).click()


def until_updated(page, has_happened):
    """Skips the pauses between the page's updates."""
    for _ in range(300):
        if has_happened():
            return
        page.clock.fast_forward(5000)
        page.wait_for_timeout(200)
    raise AssertionError(page.inner_text("main"))


def until_said(page, words):
    until_updated(page, page.get_by_text(words).first.is_visible)


def test_a_run_is_found_cancelled_retried_judged_and_compared(page, client, held_replies):
    request = make_request(4, policy=floor(0), monitor=MARKUP)
    first = evaluate(client, request)["id"]
    page.clock.install()
    sign_in(page)
    page.get_by_label("Task", exact=True).select_option("on-insulin")
    press(page, "Filter")
    assert "task=on-insulin" in page.url
    page.locator(f"#tick-{first}").check()
    page.get_by_label("First day").fill("2024-03-01")

    held_replies.hold(lambda prompts: "Note 3." in prompts)
    second = submit(client, request).rpartition("/")[2]
    until_said(page, "9 of 12")
    expect(page.locator(f"#tick-{first}")).to_be_checked()
    expect(page.get_by_label("First day")).to_be_focused()
    expect(page.get_by_label("First day")).to_have_value("2024-03-01")
    assert_usable(page)

    page.locator(f"#run-{second} a").first.click()
    press(page, "Cancel this run")
    expect(page.locator("#state")).to_contain_text("9 of 12 answers. That work is kept")
    assert_usable(page)
    press(page, "Retry")
    held_replies.release()
    until_said(page, "Evaluation report")

    press(page, "Judge under another policy", "link")
    page.get_by_label("at least").fill("99")
    assert_usable(page)
    with page.expect_navigation():
        page.get_by_role("button", name="Judge under these limits").dblclick()
    expect(page.locator(".verdict")).to_contain_text("This is a later verdict")
    expect(page.get_by_label("Verdicts").locator("tbody tr")).to_have_count(2)
    assert_usable(page)

    page.goto("/ui/")
    for run in (first, second):
        page.locator(f"#tick-{run}").check()
    press(page, "Compare the ticked runs")
    expect(page.locator("h1")).to_have_text("2 runs, side by side")
    assert_usable(page)

    page.goto("/ui/")
    page.locator("tbody small a").first.click()
    page.locator("tbody a").first.focus()
    client.delete(f"/v1/evaluations/{first}").raise_for_status()
    third = evaluate(client, request)["id"]
    until_updated(page, page.locator(f"tr[id$='{third}']").count)
    assert [one[-32:] for one in page.locator("tbody tr").evaluate_all(IDS)] == [third, second]
    expect(page.locator(f"tr[id$='{second}'] a")).to_be_focused()


def test_a_watched_run_says_that_the_service_is_gone_or_that_it_is(page, client, held_replies):
    held_replies.hold(lambda prompts: "Note 3." in prompts)
    location = submit(client, make_request(4))
    page.clock.install()
    sign_in(page)
    page.goto(location.replace("/v1", "/ui"))
    until_said(page, "min left")
    page.context.set_offline(True)
    until_said(page, "The service is not answering")
    expect(page.get_by_text("min left")).to_be_hidden()
    page.context.set_offline(False)
    until_said(page, "min left")
    expect(page.get_by_role("alert")).to_have_count(0)
    client.delete(location).raise_for_status()
    until_said(page, "This run has been deleted")
    expect(page.locator("main button, progress")).to_have_count(0)
