import json
import re

import pytest

from tests.support.standin import MODEL

FLAGS = [f"--model={MODEL}", "--labels=No,Yes", "--instruction=On insulin?"]


@pytest.fixture(autouse=True)
def notes(tmp_path):
    rows = (f"Takes insulin on day {n},{n % 2},{'FM'[n // 3]},{40 + n}" for n in range(6))
    (tmp_path / "notes.csv").write_text("\n".join(["Note,On insulin,Sex,Age", *rows]))


def test_a_run_says_how_to_remove_the_cases_that_it_stored(command, client):
    result = command("run", "notes.csv", *FLAGS, "--json")
    (words,) = re.findall(r"phrasegate (delete dataset \w+)", result.stderr)
    refused = command(*words.split())
    assert refused.returncode == 2
    assert f"the evaluation {json.loads(result.stdout)['id']}" in refused.stderr
    assert command(*words.split(), "--cascade").returncode == 0
    assert [client.get(f"/v1/{one}").json()["items"] for one in ("datasets", "evaluations")] == [
        [],
        [],
    ]


def test_a_pinned_dataset_is_not_deleted(command):
    dataset = command("upload", "notes.csv", "--pin").stdout.strip()
    assert "phrasegate delete" not in command("run", "notes.csv", *FLAGS).stderr
    refused = command("delete", "dataset", dataset, "--cascade")
    assert (refused.returncode, "is pinned" in refused.stderr) == (2, True)
    command("upload", "notes.csv", "--unpin")
    assert command("delete", "dataset", dataset, "--cascade").returncode == 0


def test_advice_on_reading_names_the_flag(command):
    assert "--read label_column=" in command("upload", "notes.csv").stderr
    wrong = command("run", "notes.csv", *FLAGS, "--read=label_column=Age")
    assert (wrong.returncode, "`skip_labels`" in wrong.stderr) == (2, True)


def test_stored_cases_run_under_a_monitor(command):
    read = ["--read=label_column=On insulin", "--read=group_columns=Sex,Age"]
    command("upload", "notes.csv", "--name=ward", *read)
    run = json.loads(command("run", "--dataset=ward", "--monitor=m", *FLAGS, "--json").stdout)
    assert (run["task"], run["monitor"]) == ("ward", "m")
    assert run["report"]["fairness"].keys() == {"sex", "age"}
    assert command("delete", "evaluation", run["id"]).returncode == 0
    assert command("delete", "evaluation", run["id"]).returncode == 2


def test_a_task_is_stored_with_the_files_that_it_names(command):
    dataset = {"files": "notes.csv", "label_column": "On insulin"}
    task = {"name": "insulin", "labels": ["No", "Yes"], "variants": ["So?"], "dataset": dataset}
    assert command("store", "task", "t.json", t=task).stdout == "insulin\n"
    run = json.loads(command("run", "--task=insulin", f"--model={MODEL}", "--json").stdout)
    assert run["report"]["cases"]["labelled"] == 6
    assert "Did you mean insulin?" in command("run", "--task=insuln", f"--model={MODEL}").stderr
    assert command("delete", "task", "insulin").returncode == 0
