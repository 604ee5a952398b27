"""Rating answers on the site, and the page of judged answers that change."""

import copy
import re
from contextlib import closing

import pytest
from lxml import html

from app.access import keys
from app.schemas.access import Scope
from app.store import runs
from app.store.database import Database
from tests.support.databases import on_both_databases
from tests.support.pages import page_of, texts
from tests.support.requests import evaluate, finish
from tests.support.writing import notes, summary_request, writer

pytestmark = on_both_databases

ADMIN_KEY = "a-key-of-sixteen-characters"


@pytest.fixture(scope="module")
def client(start_service, module_database_url, module_stand_in, judge_server):
    module_stand_in.reply = writer(lambda prompt: "Brief" in prompt and "latex" not in prompt)
    settings = {"vllm_urls": [module_stand_in.url, judge_server.url], "admin_key": ADMIN_KEY}
    with start_service(database_url=module_database_url, **settings) as client:
        client.headers["Authorization"] = f"Bearer {ADMIN_KEY}"
        yield client


class Rater:
    """Someone at the pages, with a key of their own."""

    def __init__(self, client, database, run, scopes):
        _, secret = database.transact(keys.create, "default", "rater", scopes)
        self.client = copy.copy(client)
        self.client.headers = {"Authorization": f"Bearer {secret}"}
        self.path = f"/ui/evaluations/{run['id']}/rate"

    def get(self, path=""):
        return page_of(self.client, f"{self.path}{path}")

    def post(self, path="", **fields):
        return self.client.post(f"{self.path}{path}", data=fields, follow_redirects=False)

    def rate(self, number, ticked):
        (saves,) = self.get(f"/{number}").xpath("//*[@name='saves']/@value")
        reply = self.post(f"/{number}", ticked=ticked, saves=saves)
        assert reply.status_code == 303, reply.text
        return reply.headers["location"].removeprefix(self.path)

    def rate_all(self, n_cases, n_variants, ticked):
        self.post(cases=n_cases)
        for number in range(1, n_cases * n_variants + 1):
            self.rate(number, ticked)


@pytest.fixture
def rater(client, module_database_url):
    database = Database(module_database_url)
    yield lambda run, scopes=(Scope.SUBMIT, Scope.READ_TEXT): Rater(client, database, run, scopes)
    database.close()


@pytest.fixture(scope="module")
def judged(client):
    """A run whose report no test changes."""
    return evaluate(client, summary_request(3))


def letters(n, **fields):
    return {
        "model": "writer",
        "task": {"name": "letters", "type": "free_text"},
        "variants": ["Write a letter.", "Letter pls"],
        "cases": [{"id": f"c{at}", "text": f"Note {at}"} for at in range(n)],
        "predictions": [
            {"case": f"c{at}", "variant": variant, "output": f"{variant} {at}"}
            for at in range(n)
            for variant in ("v1", "v2")
        ],
        "options": {"resamples": 100},
        **fields,
    }


def ratings_of(client, run):
    run = finish(client, f"/v1/evaluations/{run['id']}")
    return [one["metrics"]["rating"]["value"] for one in run["report"]["variants"].values()]


def error_of(reply):
    return reply.status_code, texts(html.fromstring(reply.text), "//*[@role='alert']//li")[0]


def test_ticked_criteria_give_the_judges_scale_and_reach_the_right_wording(client, rater):
    run = evaluate(client, summary_request(cases=notes(2)))
    one = rater(run)
    one.post(cases=30)
    for number in range(1, 7):
        page = one.get(f"/{number}")
        markup = html.tostring(page.xpath("//main")[0], encoding="unicode")
        assert not re.search(r"full|brief|plain|Summarise|judge|\bc\d\b", markup, re.IGNORECASE)
        one.rate(number, [0, 1] if "allergy" in texts(page, "//*[@id='answer']")[0] else [0])
    assert one.post("/hand-in").status_code == 303
    assert ratings_of(client, run) == [1, 0.5, 1]
    report = client.get(f"/v1/evaluations/{run['id']}").json()["report"]
    assert [bias["value"] for bias in report["judge"]["bias"].values()] == [0, 0, 0]


def test_the_answers_are_the_rating_sample_shuffled_within_each_case(client, rater):
    run = evaluate(client, letters(30))
    one = rater(run)
    one.post(cases=5)
    one.post(cases=24)
    shown = [texts(one.get(f"/{at}"), "//*[@id='answer']")[0].split() for at in range(1, 49, 2)]
    sample = client.get(f"/v1/evaluations/{run['id']}/rating-sample?cases=24").json()["items"]
    assert [f"c{case}" for _, case in shown] == [item["case"] for item in sample[::2]]
    assert {variant for variant, _ in shown} == {"v1", "v2"}


def test_ratings_are_kept_and_count_only_once_all_are_handed_in(client, rater):
    run = evaluate(client, letters(4))
    one = rater(run)
    assert one.post(cases=3).headers["location"].endswith("/rate/1")
    assert [one.rate(at, 4) for at in (1, 2, 4)] == ["/2", "/3", "/5"]
    assert texts(one.get(), "//section/h2 | //section//a") == [
        "3 of 6 answers rated",
        "Go on with answer 3",
    ]
    assert "Rate every answer first" in error_of(one.post("/hand-in"))[1]
    assert error_of(one.post(cases=1))[1].startswith("Keep at least 2 cases.")
    one.post(cases=2)
    assert one.rate(3, 4) == ""
    assert client.get(f"/v1/evaluations/{run['id']}").json() == run

    assert [one.post("/hand-in").status_code for _ in range(2)] == [303, 303]
    assert ratings_of(client, run) == [1, 1]
    now = client.get(f"/v1/evaluations/{run['id']}").json()
    assert (now["attempt"], now["report"]["rated_cases"]) == (2, 2)
    assert not [one for one in now["report"]["warnings"] if one["code"].startswith("ratings")]

    assert one.get("/1").xpath("//*[@checked]/@value") == ["4"]
    one.rate(1, 0)
    assert texts(one.get(), "//section/h2") == ["Every answer is rated"]
    one.post("/hand-in")
    assert sorted(ratings_of(client, run)) == [0.5, 1]


def test_each_rater_counts_once_whole_and_nobody_is_overwritten(client, rater):
    sent = [{"case": "c0", "variant": variant, "score": 0.5} for variant in ("v1", "v2")]
    run = evaluate(client, letters(1, ratings=sent))
    first, second = rater(run), rater(run)
    first.rate_all(1, 2, 4)
    second.rate_all(1, 2, 0)
    first.post("/hand-in")
    assert second.get("/1").xpath("//*[@checked]/@value") == ["0"]
    assert ratings_of(client, run) == [0.75, 0.75]
    second.post("/hand-in")
    assert ratings_of(client, run) == [0.5, 0.5]


def test_rating_goes_on_while_the_report_is_made_again(client, rater, module_database_url):
    run = evaluate(client, letters(1))
    one = rater(run)
    one.post(cases=1)
    with closing(Database(module_database_url)) as database:
        database.transact(runs.reopen, runs.RunKey("default", run["id"]), None, if_succeeded=True)
    assert [one.rate(number, 2) for number in (1, 2)] == ["/2", ""]
    status, message = error_of(one.post("/hand-in"))
    assert (status, message.endswith("Your ratings are saved, so try again later.")) == (409, True)
    assert texts(one.get(), "//section/h2") == ["Every answer is rated"]


def test_a_second_window_with_the_same_key_is_told_before_it_replaces_a_rating(judged, rater):
    one = rater(judged)
    one.post(cases=1)
    assert [one.post("/1", ticked=0, saves=0).status_code for _ in range(2)] == [303, 303]
    late = one.post("/1", ticked="none", saves=0)
    assert (late.status_code, "another window" in error_of(late)[1]) == (409, True)
    assert html.fromstring(late.text).xpath("//*[@checked or @name='saves']/@value") == [
        "1",
        "none",
    ]
    assert one.get("/1").xpath("//*[@checked]/@value") == ["0"]


def test_bad_input_is_refused_beside_its_field_and_stores_nothing(client, judged, rater):
    one = rater(judged)
    assert {one.post(cases=typed).status_code for typed in ("", "0", "1001", "²", "1.5")} == {422}
    one.post(cases=1)
    for ticked in ([], ["none", "0"], ["3"], ["x"]):
        reply = one.post("/1", ticked=ticked, saves=0)
        assert (reply.status_code, 'id="ticked-error"' in reply.text) == (422, True)
    assert texts(one.get(), "//section/h2") == ["0 of 3 answers rated"]
    assert {one.client.get(f"{one.path}/{number}").status_code for number in (0, 4)} == {404}


def test_rating_needs_its_scopes_and_each_view_is_logged(client, judged, rater):
    blind, reader = rater(judged, [Scope.SUBMIT, Scope.READ]), rater(judged, [Scope.READ_TEXT])
    refused = [blind.client.get(f"{blind.path}/1"), blind.post("/1"), reader.post(cases=1)]
    assert {one.status_code for one in [*refused, reader.post("/hand-in")]} == {403}
    one = rater(judged)
    one.post(cases=1)
    one.get("/1")
    entry = client.get("/v1/audit").json()["items"][0]
    assert (entry["action"], entry["actor"]) == ("read_text", "rater")


def test_judged_answers_flip_where_they_meet_other_criteria(client, judged):
    page = page_of(client, f"/ui/evaluations/{judged['id']}/flips")
    assert judged["report"]["sensitivity"]["flip_rate"]["value"] == pytest.approx(2 / 3)
    assert texts(page, "//*[@class='flip']/h2") == ["Case c0", "Case c1"]
    assert texts(page, "//td[2]")[:2] == [
        "✓ meets every criterion Score 1.00",
        "✕ falls short Missed: States the allergy Score 0.50",
    ]
