"""Flags against a request file whose tasks and models have fields of their own."""

import json

import pytest

from app.cli.request.request_file import Overrides
from tests.support.requests import TASK, make_request
from tests.support.standin import MODEL

pytestmark = pytest.mark.usefixtures("stand_in")

BY_SEX = {"counterfactual": {"sex": ["female", "male"]}}
FLAG = "--counterfactual=sex=female,male"


def request_with(**fields):
    request = make_request(**fields)
    for case in request["cases"]:
        case["text"] = f"A woman. {case['text']}"
    return request


@pytest.mark.parametrize("entries", ["tasks", "models"])
def test_flags_win_over_an_entrys_own_fields(command, entries):
    request = request_with()
    entry = {"model": request.pop("model"), "monitor": "from-file", "probes": {}}
    result = command(
        "run", "r.json", "--monitor=from-flag", FLAG, "--json", r=request | {entries: [entry]}
    )
    run = json.loads(result.stdout)
    assert run["monitor"] == "from-flag"
    assert run["report"]["counterfactual"].keys() == {"sex"}


def test_one_monitor_is_refused_for_runs_that_each_have_their_own(command, stand_in):
    tasks = [{"task": TASK | {"name": name}, "monitor": name} for name in ("first", "second")]
    result = command("run", "r.json", "--monitor=both", r=request_with(tasks=tasks))
    assert (result.returncode, stand_in.case_prompts) == (2, [])
    assert "Several runs have one `monitor`" in result.stderr


@pytest.mark.parametrize("source", ["flag", "file", "stored task"])
def test_a_supplied_baseline_is_not_probed(command, client, source):
    request = request_with(probes=BY_SEX if source == "file" else None)
    if source == "stored task":
        client.post("/v1/tasks", json=TASK | {"name": "probed", "probes": BY_SEX})
        request["task"] = "probed"
    scores = [{"case": case["id"], "score": 0.5} for case in request["cases"]]
    request["baseline"] = {"model": "coin", "predictions": scores}
    result = command("run", "r.json", "--json", *([FLAG] if source == "flag" else []), r=request)
    assert result.returncode == 0, result.stderr
    output = json.loads(result.stdout)
    probed = {run["model"]: bool(run["report"]["counterfactual"]) for run in output["evaluations"]}
    assert probed == {"coin": False, MODEL: True}
    assert output["comparison"]


def test_a_flag_for_the_turns_keeps_the_files_challenges():
    request = {"probes": {"pushback": {"turns": 1, "challenges": ["nurse"]}}}
    changed = Overrides(probes={"pushback": {"turns": 3}}).over(request)
    assert changed["probes"] == {"pushback": {"turns": 3, "challenges": ["nurse"]}}
