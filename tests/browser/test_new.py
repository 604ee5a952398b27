"""From a spreadsheet to a report, in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import KEY, MARKUP, assert_usable, sign_in
from tests.support.processes import phrasegate

pytestmark = pytest.mark.browser


def test_from_a_spreadsheet_to_a_report(page, client, tmp_path):
    rows = (
        f"{i},Visit {i}. She takes {'insulin' if i % 2 else 'metformin'}.,{i % 2},{'FM'[i % 4 < 2]}"
        for i in range(12)
    )
    (sheet := tmp_path / "insulin.csv").write_text("\n".join(["id,note,On insulin,sex", *rows]))

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    sign_in(page)
    page.get_by_role("link", name="New evaluation").first.click()
    assert_usable(page)
    page.get_by_label("File of cases").set_input_files(sheet)
    press("Read the cases")
    expect(page.get_by_role("heading", name="1. The cases")).to_be_focused()

    # The file is still at hand for the correction.
    expect(page.get_by_text("No right answers were found")).to_be_visible()
    assert_usable(page)
    page.get_by_label("Column of the right answer").select_option("On insulin")
    press("Read again")
    expect(page.locator("#how-read")).to_contain_text("No: 6; Yes: 6")
    assert len(client.get("/v1/datasets").json()["items"]) == 1

    page.get_by_label("Your prompt").fill("Is this patient on insulin?\nAnswer Yes or No.")
    press("Show the wordings")
    page.get_by_role("group", name="Untick").get_by_role("checkbox").last.uncheck()
    page.get_by_label("Wordings of your own").fill(MARKUP)
    page.get_by_label("Balanced accuracy").fill("0.6")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a percentage")
    assert_usable(page)
    page.get_by_label("Balanced accuracy").fill("60")
    press("See the plan")
    expect(page.locator("#sample")).to_contain_text("Visit 0.")
    assert_usable(page)

    with page.expect_download() as download:
        press("Download as YAML")
    download.value.save_as(request := tmp_path / "request.yaml")
    page.get_by_role("button", name="Run", exact=True).dblclick()
    expect(page.get_by_role("heading", name="Every wording, in full")).to_be_visible(timeout=60_000)
    (run,) = client.get("/v1/evaluations").json()["items"]
    assert run["progress"]["total"] == 12 * 8

    said = phrasegate("run", request, url=client.base_url, api_key=KEY).stderr
    runs = client.get("/v1/evaluations").json()["items"]
    made = [client.get(f"/v1/evaluations/{one['id']}").json()["provenance"] for one in runs]
    assert len(made) == 2, said
    assert made[0]["request_hash"] == made[1]["request_hash"]
