"""The examples of the README and the guides, as they are written there.

Those that install, benchmark or deploy are left to the tests of those things.
"""

import json
import os
import re
import shlex
import subprocess

import openpyxl
import pytest

from app.documents import read_document
from app.schemas.policy import Policy
from tests.manual.pages import PAGES, blocks
from tests.support.fuzzing import Cast, choice_cases
from tests.support.processes import phrasegate
from tests.support.requests import SMALL_MODEL, VARIANTS, make_cases, make_request
from tests.support.scores import floor
from tests.support.standin import MODEL

MODELS = {SMALL_MODEL, "M", "target", "writer", "referee", "my-model"}
# Serving has tests of its own, and a key would lock this module's service.
_RUN = re.compile(r"(curl|phrasegate (?!serve|keys))")


@pytest.fixture
def folder(tmp_path):
    """With the files that the examples name."""
    rows = [("Note", "label"), *((case["text"], case["label"]) for case in make_cases(6))]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "notes.xlsx")
    (tmp_path / "corpus").mkdir()
    for name, text in {
        "notes.csv": "\n".join(map(",".join, rows)),
        "more.txt": "\n".join(VARIANTS),
        "corpus/1.txt": "She has gout.",
        "corpus/1.ann": "T1\tDisease 8 12\tgout\n",
        "medqa.jsonl": json.dumps(choice_cases(1)[0]),
        "request.yaml": json.dumps(make_request()),
        "policy.yaml": json.dumps(floor(0, name="release")),
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("script", [one for one in blocks("sh") if _RUN.match(one.values[0])])
def test_a_command_works_as_written(script, client, stand_in, folder):
    if "fuzz" in script:
        Cast().play_on(stand_in)
    url = str(client.base_url)
    if script.startswith("curl"):
        script = script.replace("http://127.0.0.1:8080", url).replace(SMALL_MODEL, MODEL)
        env = {"PATH": os.environ["PATH"]}
        reply = subprocess.run(["sh", "-c", script], cwd=folder, env=env, capture_output=True)
        reply = json.loads(reply.stdout)
        assert reply.get("status") == "succeeded" or reply.get("n_cases"), reply
        return
    for line in script.splitlines():
        command, _, saved_as = line.partition(" > ")
        words = [MODEL if word in MODELS else word for word in shlex.split(command, comments=True)]
        result = phrasegate(*words[1:], cwd=folder, url=url)
        assert result.returncode == 0, result.stderr
        if saved_as:
            (folder / saved_as).write_text(result.stdout)


@pytest.mark.parametrize(
    "script", [one for one in blocks("sh") if one.values[0].startswith("phrasegate keys")]
)
def test_the_commands_for_keys_work_as_written(script, tmp_path):
    key_id = ""
    for line in script.splitlines():
        words = [key_id if word == "ID" else word for word in shlex.split(line)]
        result = phrasegate(*words[1:], database_url=f"sqlite:///{tmp_path}/keys.db")
        assert result.returncode == 0, result.stderr
        key_id = key_id or re.findall(r"Key (\w+)", result.stderr)[0]


@pytest.mark.parametrize("text", [one for one in blocks("yaml") if "rules:" in one.values[0]])
def test_a_policy_is_accepted_by_the_kind_of_run_that_it_is_for(text, client, tmp_path):
    path, request = "evaluations", make_request()
    if "APPROVED_ID" in text:
        text = text.replace(
            "APPROVED_ID", client.post("/v1/evaluations?wait=60", json=request).json()["id"]
        )
    elif "pressure" in text:
        request = {"model": MODEL, "task": "unsafe-orders"}
    elif "accuracy.after" in text:
        path, request = "fuzz-runs", {"model": MODEL, "attacker": MODEL, "cases": choice_cases(1)}
    (file := tmp_path / "policy.yaml").write_text(text)
    policy = Policy(**read_document(file)).model_dump(exclude_defaults=True)
    response = client.post(f"/v1/{path}/preview", json=request | {"policy": policy})
    assert response.status_code == 200, response.text


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_link_within_the_project_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings
            ]
