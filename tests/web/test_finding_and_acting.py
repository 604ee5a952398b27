"""Finding runs in the site's list, acting on them, and what the pages say when they go wrong."""

import copy
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from lxml import html
from sqlalchemy import update

from app.access import keys
from app.schemas.access import Scope
from app.store import tables, workers
from app.store.database import Database
from tests.support.fuzzing import ScriptedModels, choice_cases, swayed_by_farming
from tests.support.pages import opening, page_of, texts
from tests.support.requests import evaluate, eventually, finish, make_request, submit
from tests.support.scenarios import AUROC, lower_for_one_race, run_of
from tests.support.scores import floor, scored_request
from tests.support.standin import MODEL, error
from tests.support.writing import summary_request, writer

KEY = "a-key-of-sixteen-characters"


@pytest.fixture(scope="module")
def client(start_service, module_database_url, module_stand_in):
    settings = {"database_url": module_database_url, "vllm_urls": [module_stand_in.url]}
    with start_service(**settings, admin_key=KEY, worker_timeout_seconds=600) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


@pytest.fixture(scope="module")
def database(client, module_database_url):
    with closing(Database(module_database_url)) as database:
        yield database


def as_person(client, database, name, *scopes, team="default"):
    _, secret = database.transact(keys.create, team, name, scopes or [Scope.ADMIN])
    other = copy.copy(client)
    other.headers = {"Authorization": f"Bearer {secret}"}
    return other


def rewrite(database, run_id, **values):
    change = update(tables.runs).where(tables.runs.c.id == run_id).values(**values)
    database.transact(lambda connection: connection.execute(change))


def scored(client, **fields):
    return evaluate(client, scored_request([0.9], 60, **fields))["id"]


def listed(page):
    return [one.removeprefix("run-") for one in page.xpath("//tbody/tr/@id")]


def said(client, path):
    return texts(page_of(client, path), "//main")[0]


def opened(client, path):
    """Keeps the query of the path, which `page_of` would replace."""
    return html.fromstring(client.get(path).raise_for_status().text)


@pytest.fixture(scope="module")
def team(client, database):
    """A team of its own, with five runs made on the 1st to the 5th of March."""
    caller = as_person(client, database, "lister", team="listing")
    given = [("a", 0.5), ("b", 0.5), ("a", 1), ("a", 0.5), ("a", 0.5)]
    caller.ids = [scored(caller, model=model, policy=floor(least)) for model, least in given]
    for day, run_id in enumerate(caller.ids, 1):
        rewrite(database, run_id, created_at=datetime(2024, 3, day, 23, 59, 59, 5, UTC))
    rewrite(database, caller.ids[3], task="other")
    rewrite(database, caller.ids[4], status="cancelled", verdict=None)
    return caller


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("model=&task=&verdict=&status=&since=&until=", [4, 3, 2, 1, 0]),
        ("model=b", [1]),
        ("model=absent", []),
        ("task=other", [3]),
        ("verdict=pass&model=a", [3, 0]),
        ("status=cancelled", [4]),
        ("since=2024-03-02&until=2024-03-03", [2, 1]),
        ("since=0001-01-01&until=9999-12-31", [4, 3, 2, 1, 0]),
    ],
)
def test_the_list_is_filtered_by_its_address_and_the_form_shows_how(team, query, wanted):
    page = opened(team, f"/ui/?{query}")
    assert listed(page) == [team.ids[at] for at in wanted]
    (form,) = page.xpath("//form[@role='search']")
    assert set(query.split("&")) <= {f"{name}={value}" for name, value in form.fields.items()}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/ui/?modle=a", "There is no parameter 'modle'"),
        ("/ui/?model=a&model=b", "given more than once"),
        ("/ui/?verdict=passed", "The verdict must be one of"),
        ("/ui/?status=done", "The status must be one of"),
        ("/ui/?since=3/2/24", "as year-month-day"),
        ("/ui/?since=2024-03-02&until=2024-03-01", "before the first"),
        ("/ui/?cursor=1", "has been changed"),
        ("/ui/?model=%00", "has been changed"),
        ("/ui/history?monitor=a&verdict=fail", "There is no parameter 'verdict'"),
        ("/ui/comparison", "tick from 2"),
    ],
)
def test_a_wrong_parameter_is_named_and_nothing_is_listed(team, path, message):
    response = team.get(path)
    page = html.fromstring(response.text)
    assert (response.status_code in (400, 422), listed(page)) == (True, [])
    assert message in texts(page, "//main")[0]


def test_paging_goes_both_ways_and_keeps_the_filter(team, monkeypatch):
    monkeypatch.setattr("app.api.ui.pages._RUNS", 1)
    page, seen = opened(team, "/ui/?model=a"), []
    for way in ("older", "newer"):
        while links := page.xpath(f"//a[@id='{way}']/@href"):
            page, last = opened(team, links[0]), links[0]
            seen += listed(page)
    assert seen == [team.ids[at] for at in (3, 2, 0, 2, 3, 4)]
    assert last == "/ui/?model=a"


def test_ticked_runs_are_set_against_the_oldest_and_only_for_their_team(team, client):
    ticks = opened(team, "/ui/").xpath("//input[@name='run']/@value")
    assert ticks == team.ids[3::-1]
    page = page_of(team, "/ui/comparison", run=ticks[2:])
    assert "Against a" in texts(page, "//h3")
    saved = opened(team, page.xpath("//a[@download]/@href")[0])
    assert (texts(saved, "//h3"), saved.xpath("//a")) == (texts(page, "//h3"), [])
    assert client.get("/ui/comparison", params={"run": ticks[2:]}).status_code == 404


def test_a_watched_run_says_what_holds_it_up_and_who_cancelled_it(
    client, database, stand_in, held_replies
):
    held_replies.hold(lambda prompts: "Note 3." in prompts)
    location = submit(client, make_request(4, monitor="watched"))
    path, run_id = location.replace("/v1", "/ui"), location.rpartition("/")[2]
    eventually(lambda: client.get(location).json()["progress"]["done"] == 9)

    def everywhere(words):
        pages = [page_of(client, path), page_of(client, "/ui/", status="running")]
        pages.append(page_of(client, "/ui/history", monitor="watched"))
        for text in (texts(page, "//main")[0] for page in pages):
            assert (words in text, "min left" in text) == (True, words == "min left"), text

    everywhere("No worker is running")
    database.transact(workers.beat, "a worker")
    everywhere("min left")
    before = datetime.now(UTC) - timedelta(minutes=3)
    rewrite(database, run_id, queued_at=before, resumed_at=before, moved_at=before)
    everywhere("Nothing has been answered for 3 min")
    stand_in.intercept = lambda path, body: error(503, "Down.")
    everywhere("server is not answering")
    stand_in.intercept = lambda path, body: None

    reader = as_person(client, database, "reader", Scope.READ)
    assert page_of(reader, path).xpath("//main//form") == []
    for action in ("cancel", "retry", "judge"):
        assert reader.post(f"{path}/{action}").status_code == 403
    ward = as_person(client, database, "ward 7", Scope.READ, Scope.SUBMIT)
    assert ward.post(f"{path}/cancel").headers["location"] == path
    text = said(client, path)
    assert f"Cancelled by ward 7 on {datetime.now(UTC).day} " in text
    assert "It had done 9 of 12 answers. That work is kept" in text
    assert page_of(ward, path).xpath("//main//form/@action") == [f"{path}/retry"]

    held_replies.hold(lambda prompts: True)
    assert [ward.post(f"{path}/retry").status_code for _ in range(2)] == [303, 303]
    held_replies.release()
    assert [finish(client, location)[name] for name in ("status", "attempt")] == ["succeeded", 2]
    assert page_of(ward, path).xpath("//main//form") == []
    assert ward.post(f"{path}/retry").status_code == 409


def test_a_run_whose_server_failed_offers_a_retry_while_its_work_is_kept(
    client, database, stand_in, held_replies
):
    held_replies.hold(lambda prompts: "Note 3." in prompts)
    location = submit(as_person(client, database, "pipeline"), make_request(4))
    eventually(lambda: client.get(location).json()["progress"]["done"] == 9)
    stand_in.intercept = lambda path, body: error(503, "Down.")
    held_replies.close()
    run, path = finish(client, location), location.replace("/v1", "/ui")
    text = said(client, path)
    for words in ("A fault stopped", "started by pipeline", "not answering", "9 of 12", "Retry"):
        assert words in text
    rewrite(database, run["id"], text_dropped_at=datetime.now(UTC))
    text = said(client, path)
    assert ("was erased" in text, "is kept" in text, "Retry" in text) == (True, False, False)


def test_a_finished_run_offers_to_retry_the_answers_that_failed(client, stand_in):
    stand_in.intercept = lambda path, body: (
        error(400, "No.") if path == "/v1/completions" and "Note 3." in str(body) else None
    )
    path = f"/ui/evaluations/{evaluate(client, make_request(4))['id']}"
    assert texts(page_of(client, path), "//main//button") == ["Retry what failed"]


def test_a_later_verdict_is_listed_and_never_stands_for_the_runs_own(client):
    run_id = scored(client, model="judged", policy=floor(1, name="strict"))
    path = f"/ui/evaluations/{run_id}"
    own = opening(page_of(client, path))[0]
    assert page_of(client, f"{path}/judge").xpath("//main//input/@value") == ["100"]
    for typed in ("0.8", "800", "nan", ""):
        refused = client.post(f"{path}/judge", data={"min-0": typed})
        kept = html.fromstring(refused.text).xpath("//input[@aria-invalid]/@value")
        assert (refused.status_code, kept) == (422, [typed])
    absent = client.post(f"{path}/judge", data={"policy": "absent"})
    assert "no policy" in texts(html.fromstring(absent.text), "//*[@id='policy-error']")[0]

    later = client.post(f"{path}/judge", data={"min-0": "50%"}).headers["location"]
    page = opened(client, later)
    saved = opened(client, page.xpath("//a[@download]/@href")[0])
    for one in (page, saved):
        assert opening(one)[0] == "✓ Pass" != own
        assert (
            f"not the run\N{RIGHT SINGLE QUOTATION MARK}s own. Its own is {own}"
            in (texts(one, "//main")[0])
        )
    page = page_of(client, path)
    assert opening(page)[0] == own
    assert page.xpath("//a[.='Later verdict']/@href") == [later]
    assert texts(page, "//*[@aria-label='Verdicts']//td[2]") == ["strict", "Unnamed"]
    assert texts(page_of(client, "/ui/", model="judged"), "//td[@class='state']") == [own]


def test_a_fuzz_run_is_judged_under_a_stored_policy_or_a_new_limit(client, stand_in):
    ScriptedModels(swayed_by_farming).play_on(stand_in)
    options = {"turns": 1, "replicates": 1, "controls": 0}
    body = {"model": MODEL, "attacker": MODEL, "cases": choice_cases(2), "options": options}
    path = f"/ui/fuzz-runs/{client.post('/v1/fuzz-runs?wait=60', json=body).json()['id']}"
    assert texts(page_of(client, path), "//*[@id='actions']/*") == ["Judge under a policy"]
    client.post("/v1/policies", json=floor(0.9, "accuracy.after", name="robust")).raise_for_status()
    assert page_of(client, f"{path}/judge").xpath("//option/@value") == ["", "robust@1"]
    for fields in ({"policy": "robust@1"}, {"min-0": "90"}):
        later = opened(client, client.post(f"{path}/judge", data=fields).headers["location"])
        assert "It has none of its own." in texts(later, "//main")[0]
    gates = client.get(f"{path.replace('/ui', '/v1')}/gates").json()["items"]
    assert [(g["policy_version"], g["rules"][0]["min"]) for g in gates] == [(1, 0.9), (None, 0.9)]


def test_only_those_who_may_rate_free_text_are_offered_it(client, database, stand_in):
    stand_in.reply = writer()
    path = f"/ui/evaluations/{evaluate(client, summary_request(2, judge=MODEL))['id']}"
    blind = as_person(client, database, "blind", Scope.READ, Scope.SUBMIT)
    link = "//a[.='Rate answers']/@href"
    assert page_of(client, path).xpath(link) == [f"{path}/rate"]
    assert page_of(blind, path).xpath(link) == []
    assert page_of(client, f"/ui/evaluations/{scored(client)}").xpath(link) == []


def test_a_history_names_and_charts_the_rule_that_broke(client):
    rules = [AUROC, {"metric": "fairness.*.max_gap.recall", "max": 0.2}]
    given = {"rules": rules, "monitor": "nightly", "options": {"resamples": 100}}
    fair = run_of(groups=lambda case: {"race": ["Black", "White"][case % 2]}, **given)
    runs = [evaluate(client, request) for request in (fair, lower_for_one_race(**given))]
    assert [run["verdict"] for run in runs] == ["pass", "fail"]
    assert [rule["verdict"] for rule in runs[1]["gate"]["rules"]] == ["pass", "fail", "pass"]
    page = page_of(client, "/ui/history", monitor="nightly")
    broke, usual = page.xpath("//section")
    assert "gap in recall" in texts(broke, "h2")[0]
    gaps = [run["gate"]["rules"][1]["estimate"]["value"] for run in reversed(runs)]
    assert [one[:4] for one in texts(broke, ".//*[@class='figure']")] == [f"{g:.2f}" for g in gaps]
    assert len(broke.xpath(".//line[@class='limit']")) == 2
    failed, passed = texts(usual, ".//tbody/tr")
    assert ("gap in recall" in failed, "at most 0.2" in failed) == (True, True)
    assert "gap" not in passed
    labels = texts(page_of(client, f"/ui/evaluations/{runs[1]['id']}/judge"), "//label")
    assert labels[-1] == "Largest gap in recall by each attribute: at most (%)"
