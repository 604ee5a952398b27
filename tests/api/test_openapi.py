import json
import re
from pathlib import Path

import pytest

from app.schemas.evaluation import Evaluation, Preview
from app.schemas.gate import Gate
from app.schemas.model import ModelPage
from app.schemas.policy import StoredPolicy
from app.schemas.prediction import PredictionPage
from app.schemas.problem import Problem
from app.schemas.run import RunPage
from tests.support.fuzzing import ScriptedModels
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


def test_every_body_has_an_example_that_the_service_takes(client, stand_in):
    """Those about a stored thing may find none, but are not refused for their shape."""
    ScriptedModels().play_on(stand_in)
    client.post("/v1/policies", json=EXAMPLES["policy"])
    shared = client.post("/v1/collections", json=EXAMPLES["collection_request"]).json()
    invited = {"Invitation-Token": shared["token"]}
    for path, methods in DOCUMENT["paths"].items():
        for method, operation in methods.items():
            if (
                content := operation.get("requestBody", {})
                .get("content", {})
                .get("application/json")
            ):
                (name,) = content["examples"]
                body = EXAMPLES[name] | ({"model": MODEL} if "model" in EXAMPLES[name] else {})
                address = re.sub(r"\{\w+\}", "0" * 32, path)
                response = client.request(method, address, json=body, headers=invited)
                is_absent = address != path and response.status_code == 404
                assert response.is_success or is_absent, (path, response.text)
