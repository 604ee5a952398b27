import json
from pathlib import Path

import pytest

from app.schemas.evaluation import Evaluation, Preview
from app.schemas.gate import Gate
from app.schemas.model import ModelPage
from app.schemas.policy import StoredPolicy
from app.schemas.prediction import PredictionPage
from app.schemas.problem import Problem
from app.schemas.run import RunPage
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
