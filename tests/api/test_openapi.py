import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from app.schemas.evaluation import Evaluation, Preview
from app.schemas.gate import Gate
from app.schemas.model import ModelPage
from app.schemas.policy import StoredPolicy
from app.schemas.prediction import PredictionPage
from app.schemas.problem import Problem
from app.schemas.run import RunPage
from tests.support.requests import make_request
from tests.support.scores import floor
from tests.support.standin import MODEL

FILE = Path("openapi/openapi.json").resolve()
DOCUMENT = json.loads(FILE.read_text())
EXAMPLES = {name: one["value"] for name, one in DOCUMENT["components"]["examples"].items()}


def test_the_file_is_what_the_app_serves(client):
    assert client.get("/openapi.json").json() == DOCUMENT, "run `make openapi`"


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("queued", Evaluation),
        ("succeeded", Evaluation),
        ("problem", Problem),
        ("preview", Preview),
        ("evaluations", RunPage),
        ("predictions", PredictionPage),
        ("models", ModelPage),
        ("gate", Gate),
        ("stored_policy", StoredPolicy),
    ],
)
def test_each_example_has_todays_shape(name, shape):
    dumped = shape.model_validate(EXAMPLES[name]).model_dump(mode="json")
    assert dumped == EXAMPLES[name], "run `make examples`"


def test_the_example_request_is_accepted(client):
    response = client.post("/v1/evaluations?wait=60", json={**EXAMPLES["request"], "model": MODEL})
    assert response.json()["status"] == "succeeded"


def test_a_round_trip_through_a_generated_client(client, tmp_path, monkeypatch):
    programs = Path(sys.executable).parent
    arguments = ["generate", f"--path={FILE}", "--meta=none", "--output-path=made"]
    subprocess.run(
        [programs / "openapi-python-client", *arguments, "--fail-on-warning"],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        check=True,
    )
    monkeypatch.syspath_prepend(tmp_path)
    made, models = importlib.import_module("made"), importlib.import_module("made.models")

    def call(operation, *arguments, **named):
        module = importlib.import_module(f"made.api.evaluations.{operation}")
        return module.sync(*arguments, client=made.Client(str(client.base_url)), **named)

    body = models.EvaluationRequest.from_dict(make_request(24, policy=floor(0)))
    evaluation = call("create_evaluation", body=body, wait=60)
    raw = client.get(f"/v1/evaluations/{evaluation.id}").json()
    assert (
        evaluation.report.worst_case["auroc"].value == raw["report"]["worst_case"]["auroc"]["value"]
    )
    assert evaluation.report.to_dict() == raw["report"]
    assert evaluation.gate.verdict == "pass"
    assert len(call("list_predictions", evaluation.id).items) == 72
    assert call("get_evaluation", "absent").code == "not_found"
