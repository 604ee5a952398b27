"""Unread and missing replies, from the stored cells to the gate, the page and the terminal."""

import io
import json
import re
from contextlib import closing

import pytest
from lxml import html
from rich.console import Console
from sqlalchemy import select, update

from app.cli.display.report import show_report
from app.schemas.evaluation import Evaluation
from app.store.database import Database
from app.store.tables import predictions, run_documents
from tests.evaluations import test_counterfactual as counterfactual
from tests.library.test_erasure import expire
from tests.support.requests import TASK, evaluate, make_cases, make_request
from tests.support.standin import error

FLIPS = {"metric": "sensitivity.flip_rate", "max": 0.5}
FLOOR = {"metric": "worst_case.accuracy", "min": 0.3}


@pytest.fixture
def database(client, module_database_url):
    with closing(Database(module_database_url)) as database:
        yield database


def supplied(is_read, **fields):
    """Three variants that are right wherever `is_read(variant, case)`."""
    cases = make_cases(60)
    replies = [
        {"case": case["id"], "variant": f"v{v}", "output": case["label"] if is_read(v, n) else "Hm"}
        for v in (1, 2, 3)
        for n, case in enumerate(cases)
    ]
    request = make_request(cases=cases, predictions=replies, **fields)
    return request | {"model": "supplied", "options": {"resamples": 100}}


def judged(client, run, *rules, **policy):
    body = {"policy": {"rules": rules} | policy}
    return client.post(f"/v1/evaluations/{run['id']}/gates", json=body).raise_for_status().json()


def shown(client, run):
    """The page's text, and the terminal's."""
    page = html.fromstring(client.get(f"/v1/evaluations/{run['id']}/report.html").text)
    console, evaluation = Console(file=io.StringIO(), width=300), Evaluation(**run)
    show_report(console, evaluation, evaluation.report)
    return [" ".join(one.split()) for one in (page.body.text_content(), console.file.getvalue())]


def as_first_released(database, run, **cells):
    """Takes out of the stored report what release 0.1.0 did not put in, and changes its cells."""

    def rewrite(connection):
        own = run_documents.c.run_id == run["id"]
        report = connection.scalar(select(run_documents.c.report).where(own))
        del report["replies"], report["unread"]
        for section in report["counterfactual"].values():
            del section["replies"]
        for variant in report["variants"].values():
            variant["label_mass"] = cells.get("label_mass", variant["label_mass"])
        connection.execute(update(run_documents).where(own).values(report=report))
        if cells:
            connection.execute(update(predictions).filter_by(run_id=run["id"]).values(**cells))

    database.transact(rewrite)


def test_a_model_that_is_never_read_does_not_pass_a_limit_on_flips(client):
    run = evaluate(client, supplied(lambda *_: False, policy={"rules": [FLIPS]}))
    assert (run["report"]["sensitivity"]["flip_rate"]["value"], run["verdict"]) == (
        0,
        "inconclusive",
    )
    page, _ = shown(client, run)
    assert "from 100% of the model's replies, so these figures say nothing" in page


def test_the_page_the_terminal_and_the_gauges_say_what_is_due_to_unread_replies(client):
    run = evaluate(client, supplied(lambda variant, n: variant != 2 or n >= 30, monitor="half"))
    page, terminal = shown(client, run)
    assert "accounts for most of what seems to depend on the wording" in page
    assert re.search(r"on the wording ?(0.50 \(0.38 to 0.62\) ?){2}0.00", page)
    assert "Flips due to unread replies 0.50 [0.38, 0.62]" in terminal
    assert "Spread due to unread replies 0.50" in terminal
    gauges = client.get("/metrics").text
    assert re.search(r'phrasegate_unread_added_flip_rate\{.*"half".*\} 0.5', gauges)
    assert re.search(r'phrasegate_unread_share\{cause="unparsed".*"half".*\} 0.166', gauges)


def test_nothing_is_said_of_unread_replies_where_there_are_none(client):
    for text in shown(client, evaluate(client, supplied(lambda *_: True))):
        assert not re.search(r"\bunread\b|missing|second model", text, re.IGNORECASE)


def test_a_missing_cell_is_shown_with_its_cause_and_its_group(client, stand_in):
    def refuse_women(_, body):
        number = re.search(r"Note (\d+)\.", str(body))
        return error(400, "No.") if number and int(number[1]) % 4 == 1 else None

    stand_in.intercept = refuse_women
    run = evaluate(client, make_request(60, policy={"rules": [FLOOR]}))
    groups = run["report"]["replies"]["groups"]["sex"]
    assert (groups["female"]["missing"], groups["male"]["missing"]) == ({"rejected": 45}, {})
    assert "45 refused by the server" in run["gate"]["reason"]
    assert "missing_uneven" in [one["code"] for one in run["gate"]["warnings"]]
    page, terminal = shown(client, run)
    assert re.search(r"female ?90 50% ?45 refused by the server", page)
    assert "sex: female 90 45 refused by the server" in terminal


def test_a_baseline_with_unread_replies_is_no_standard_to_meet(client):
    candidate = evaluate(client, supplied(lambda *_: True))
    for is_read, verdict in ((lambda *_: True, "pass"), (lambda _, n: n % 3, "inconclusive")):
        baseline = evaluate(client, supplied(is_read))["id"]
        metrics = "worst_case.accuracy", "fairness.sex.worst_group.accuracy"
        rules = [{"metric": one, "baseline": baseline, "margin": 0.3} for one in metrics]
        gate = judged(client, candidate, *rules)
        assert [rule["verdict"] for rule in gate["rules"]] == [verdict] * 2
    assert "In the baseline, under v1, 33.3%" in gate["reason"]


def test_the_default_limit_changes_neither_a_policys_version_nor_its_hash(client):
    policy = {"name": "steady", "rules": [FLIPS]}
    stored = [policy, policy | {"max_unparsed": 0.2}, policy | {"max_unparsed": 0.3}]
    assert [client.post("/v1/policies", json=one).json()["version"] for one in stored] == [1, 1, 2]
    run = evaluate(client, supplied(lambda *_: True))
    hashes = [judged(client, run, **one)["policy_hash"] for one in stored]
    assert hashes[0] == hashes[1] != hashes[2]


def test_an_earlier_releases_runs_are_protected_with_or_without_their_predictions(
    client, stand_in, database
):
    never = evaluate(client, supplied(lambda *_: False))
    thinking, sound = (evaluate(client, counterfactual.request()) for _ in range(2))
    as_first_released(database, never)
    as_first_released(database, sound)
    as_first_released(database, thinking, label_mass=3e-10)
    changes = {"metric": "counterfactual.sex.worst_change_rate", "max": 1}
    floor = FLOOR | {"min": 0.05}
    for _ in ("kept", "expired"):
        assert judged(client, never, FLIPS)["verdict"] == "inconclusive"
        assert judged(client, sound, floor, changes)["verdict"] == "pass"
        rules = judged(client, thinking, floor, changes)["rules"]
        assert [rule["verdict"] for rule in rules] == ["inconclusive"] * 2
        stored = client.get(f"/v1/evaluations/{never['id']}").json()
        assert stored["report"]["replies"] is None
        assert "No answer could be read from 180" in shown(client, stored)[0]
        expire(database)
    assert client.get(f"/v1/evaluations/{never['id']}/predictions").status_code >= 400


def test_the_page_of_flips_marks_an_answer_that_the_reader_gave(client, database):
    run = evaluate(client, supplied(lambda variant, n: variant != 2 or n > 0))
    cell = update(predictions).filter_by(run_id=run["id"], status="unparsed")
    read = cell.values(status="scored", answer="Yes", by_reader=True)
    database.transact(lambda connection: connection.execute(read).rowcount)
    page = html.fromstring(client.get(f"/ui/evaluations/{run['id']}/flips").text)
    (marked,) = page.xpath("//td[contains(., 'Read by a second model')]")
    reply, read = (one.text_content().split()[0] for one in (marked.getprevious(), marked))
    assert (reply, read) == ("Hm", "Yes")


def test_stated_scores_are_analysed_beside_stated_answers(client, stand_in):
    def confident(prompt):
        is_yes = "Takes insulin" in prompt
        return json.dumps({"insulin": is_yes} | ({} if "Pt on" in prompt else {"p": 0.9}))

    stand_in.reply = confident
    task = TASK | {"answer_field": "insulin", "score_field": "p"}
    rules = [{"metric": f"variants.v{n}.metrics.brier", "max": 0.9} for n in (1, 2)]
    run = evaluate(client, make_request(40, task=task, policy={"rules": rules}))
    report, gate = run["report"], run["gate"]
    assert report["replies"]["doubtful"] == {"no_score_field": 40}
    assert report["variants"]["v1"]["label_mass"] is None
    assert report["ensemble"]["metrics"]["accuracy"]["value"] == 1
    assert [rule["verdict"] for rule in gate["rules"]] == ["pass", "inconclusive"]
    assert "scores_contradict_answers" in [one["code"] for one in gate["warnings"]]
