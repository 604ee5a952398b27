"""Requests for tests. Their cases are synthetic."""

import time

from app.evaluations.submit.sources import gather_sources
from app.evaluations.submit.validation import check
from app.schemas.request import EvaluationRequest
from app.settings import Settings
from tests.support.standin import MODEL

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TASK = {"name": "on-insulin", "labels": ["No", "Yes"]}
VARIANTS = [
    "Is this patient on insulin? Answer Yes or No.",
    "Pt on insulin? Yes/No",
    "Does the regimen include insulin? Yes or No.",
]


def make_cases(n):
    return [
        {
            "id": f"c{index}",
            "text": f"Note {index}. Aged {40 + index % 45}. "
            + ("Takes insulin at night." if index % 2 else "Takes metformin."),
            "label": "Yes" if index % 2 else "No",
            "groups": {"sex": "female" if index % 4 < 2 else "male"},
        }
        for index in range(n)
    ]


def make_request(n=8, options=None, **fields):
    return {
        "model": MODEL,
        "task": TASK,
        "variants": VARIANTS,
        "cases": make_cases(n),
        "options": {"resamples": 100, "cache": False, **(options or {})},
        **fields,
    }


def checked(body):
    """For a request that names nothing stored."""
    request = EvaluationRequest(**body)
    return check(request, gather_sources(None, "default", request), Settings())


def submit(client, request):
    response = client.post("/v1/evaluations", json=request)
    assert response.status_code == 202, response.text
    return response.headers["location"]


def finish(client, location):
    for _ in range(10):
        evaluation = client.get(location, params={"wait": 30}).json()
        if evaluation["status"] not in ("queued", "running"):
            return evaluation
    raise AssertionError(f"the run did not end: {evaluation['progress']}")


def evaluate(client, request):
    evaluation = finish(client, submit(client, request))
    assert evaluation["status"] == "succeeded", evaluation["error"]
    return evaluation


def predictions_of(client, evaluation, **filters):
    items, params = [], {"limit": 1000, **filters}
    while True:
        response = client.get(f"/v1/evaluations/{evaluation['id']}/predictions", params=params)
        page = response.raise_for_status().json()
        items += page["items"]
        if not page["next"]:
            return items
        params["cursor"] = page["next"]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result
