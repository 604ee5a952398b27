"""A client that is generated from the OpenAPI file can call the service."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

from tests.support.requests import make_request
from tests.support.scores import floor

FILE = Path("openapi/openapi.json").resolve()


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
