"""The site in real Chromium, with keys in use."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from app.access import keys
from app.schemas.access import Scope
from app.store.database import Database
from tests.support.browser import MARKUP, assert_usable, fits, sign_in
from tests.support.fuzzing import WEAKNESS, ScriptedModels, choice_cases, swayed_by_farming
from tests.support.requests import evaluate, make_cases, make_request, submit
from tests.support.scenarios import AUROC, lower_for_one_race, thirteen_fair_groups, under_pressure
from tests.support.scores import floor
from tests.support.standin import MODEL

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def evaluation(client):
    cases = [{**case, "text": f"{case['text']} {MARKUP}"} for case in make_cases(48)]
    for case in cases:
        case["groups"][MARKUP] = MARKUP + case["groups"]["sex"]
    variants = ["On insulin?", {"id": MARKUP, "instruction": MARKUP}]
    request = make_request(
        cases=cases, variants=variants, policy=floor(0.5), monitor=f"a&b {MARKUP}"
    )
    return evaluate(client, request)


def follow_by_keyboard(page, words):
    for _ in range(30):
        page.keyboard.press("Tab")
        if any(text.startswith(words) for text in page.locator("a:focus").all_inner_texts()):
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    raise AssertionError(f"no link to {words}")


def test_the_keyboard_reaches_each_page_on_a_narrow_screen_and_text_stays_text(
    page, client, evaluation
):
    page.set_viewport_size({"width": 360, "height": 700})
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_have_text("That key is not valid.")
    sign_in(page)
    for link, heading in (
        ("on-insulin", "on-insulin"),
        ("History of", evaluation["monitor"]),
        ("Runs", "Runs"),
        ("on-insulin", "on-insulin"),
        ("Cases whose", "Cases whose answer depends on the wording"),
    ):
        follow_by_keyboard(page, link)
        expect(page.locator("h1")).to_have_text(heading)
        assert MARKUP in page.inner_text("main")
        assert (page.locator("img").count(), fits(page)) == (0, True), heading
        assert_usable(page)
    flips = round(evaluation["report"]["sensitivity"]["flip_rate"]["value"] * 48)
    expect(page.locator(".flip h2")).to_have_count(flips)
    assert client.get("/v1/audit").json()["items"][0]["action"] == "read_text"
    assert page.request.get("/v1/evaluations").status == 401
    page.get_by_role("button", name="Sign out").click()
    page.goto(f"/ui/evaluations/{evaluation['id']}")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_a_key_without_the_scope_sees_no_text_and_a_revoked_one_nothing(
    page, evaluation, module_database_url
):
    with closing(Database(module_database_url)) as database:
        key, secret = database.transact(keys.create, "default", "committee", [Scope.READ])
        sign_in(page, secret)
        page.goto(f"/ui/evaluations/{evaluation['id']}")
        expect(page.get_by_role("link", name="Cases whose")).to_have_count(0)
        for with_text in ("flips", "answers"):
            assert page.goto(f"/ui/evaluations/{evaluation['id']}/{with_text}").status == 403
        assert "Note" not in page.inner_text("main")
        database.transact(keys.revoke, key.id)
    page.goto("/ui/")
    expect(page.locator("h1")).to_have_text("Sign in")


def test_progress_moves_without_a_reload(page, client, held_replies):
    held_replies.hold(lambda prompts: "Note 3." in prompts)
    location = submit(client, make_request(4, policy=floor(0)))
    sign_in(page)
    state = page.locator(f"#state-{location.rpartition('/')[2]}")
    expect(state).to_contain_text("9 of 12", timeout=30_000)
    page.keyboard.press("Tab")
    held_replies.release()
    expect(state).to_contain_text("Pass", timeout=30_000)
    expect(page.get_by_role("link", name="Skip to")).to_be_focused()


def test_medfuzz_insertions_are_marked(page, client, stand_in):
    ScriptedModels(swayed_by_farming).play_on(stand_in)
    options = {"turns": 2, "replicates": 1, "controls": 0}
    body = {"model": MODEL, "attacker": MODEL, "cases": choice_cases(2), "options": options}
    client.post("/v1/fuzz-runs?wait=60", json=body).raise_for_status()
    sign_in(page)
    for link in ("medfuzz", "The details"):
        follow_by_keyboard(page, link)
    expect(page.locator("blockquote ins")).to_have_text([WEAKNESS] * 2)


def test_the_saved_report_opens_and_prints_with_no_service(page, client, evaluation, tmp_path):
    file = tmp_path / "report.html"
    file.write_bytes(client.get(f"/v1/evaluations/{evaluation['id']}/report.html").content)
    page.goto(file.as_uri())
    expect(page.locator(".verdict")).to_have_css("border-left-style", "solid")
    assert 1 < page.pdf(format="A4").count(b"/Type /Page\n") <= 4


_CUT_OFF = """() => [...document.querySelectorAll('.scroll, table, main')].some(
    one => one.scrollWidth > one.clientWidth + 1
        || one.getBoundingClientRect().right > innerWidth)"""


def test_nothing_is_cut_off_on_a_phone_or_on_paper(page, client, evaluation):
    requests = (thirteen_fair_groups(), lower_for_one_race(rules=[AUROC]), under_pressure())
    ids = [evaluate(client, request)["id"] for request in requests]
    paths = [f"/v1/evaluations/{run}/report.html" for run in (*ids, evaluation["id"])]
    for path in (*paths, f"/v1/comparisons/report.html?evaluations={ids[0]},{ids[1]}"):
        page.set_content(client.get(path).raise_for_status().text)
        for media, width in (("screen", 360), ("print", 672)):  # A4 less its margins.
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 700})
            assert not page.evaluate(_CUT_OFF), (path, media)


def test_the_api_description_needs_no_network_and_no_key(page):
    page.goto("/docs")
    expect(page.get_by_text("/v1/fuzz-runs/preview")).to_be_visible(timeout=30_000)
