"""Collecting wordings in real Chromium, from the owner's form to the reviewed list."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import MARKUP, PHONE, assert_usable, sign_in

pytestmark = pytest.mark.browser


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).press("Enter")


def contribute(colleague, link, wording, role=""):
    colleague.goto(link)
    colleague.get_by_label("Your wording").fill(wording)
    colleague.get_by_label("Your role").fill(role)
    colleague.get_by_role("button", name="Send my wording").dblclick()
    expect(colleague.get_by_role("status")).to_contain_text("Your wording is saved")


def test_an_owner_shares_a_link_and_reviews_what_colleagues_write(page, browser):
    sign_in(page)
    page.get_by_role("link", name="Collect wordings").click()
    page.get_by_label("Name of the task").fill("On insulin")
    page.get_by_label("What should the model do?").fill("Say whether the patient takes insulin.")
    press(page, "Make the link")
    link = page.locator("#link").inner_text()
    assert_usable(page)

    with browser.new_context(viewport=PHONE) as without_key:
        colleague, requests = without_key.new_page(), []
        colleague.on("request", lambda request: requests.append(request))
        contribute(colleague, link, "Pt on insulin? Y/N", "Nurse")
        assert_usable(colleague)
        colleague.get_by_role("link", name="add another").click()
        assert_usable(colleague)
        contribute(colleague, link, MARKUP, MARKUP)
        assert {one.headers.get("referer") for one in requests} == {None, link.split("ui/")[0]}

        page.get_by_role("link", name="Check again").click()
        expect(page.locator("article .text")).to_have_text(["Pt on insulin? Y/N", MARKUP])
        press(page, "Leave out c2")
        expect(page.get_by_text("1 wording to run, and 1 left out")).to_be_visible()
        page.get_by_label("Delete c2").press("Enter")
        assert_usable(page)
        press(page, "Delete c2 for good")
        expect(page.locator("article")).to_have_count(1)
        id = page.url.rpartition("/")[2].partition("#")[0]
        run = page.get_by_role("link", name="Run these wordings")
        expect(run).to_have_attribute("href", f"/ui/new?collection={id}")

        press(page, "Revoke the link")
        colleague.goto(link)
        expect(colleague.get_by_text("This link has been revoked")).to_be_visible()
        assert_usable(colleague)

    page.get_by_role("link", name="Collect wordings").click()
    expect(page.get_by_role("row", name="On insulin 1 wording Revoked")).to_be_visible()
    assert_usable(page)
