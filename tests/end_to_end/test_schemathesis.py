"""Generated requests get no 5xx, and no reply that the OpenAPI file does not describe.

They are a seeded sample. Set TEST_SCHEMATHESIS_SECONDS for a long search.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from tests.releases import samples
from tests.support.databases import on_both_databases
from tests.support.requests import TASK, VARIANTS, make_request
from tests.support.scores import floor

pytestmark = on_both_databases

SECONDS = os.environ.get("TEST_SCHEMATHESIS_SECONDS")
KEY = "a-key-for-generated-requests"
COLLECTION = {"name": "c", "description": "D.", "expires_in_days": 1}
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
AWKWARD = {
    str: ["a\0b", "a\ud800", "", "\U0001f600\uffff" * 50, "{text}{0}%s", 10**400],
    int: [2**31, 2**63, 10**400, -1],
    float: [1e308, 5e-324, 10**400, 0, 1],
}


@pytest.fixture(scope="module")
def client(start_service, module_database_url, module_stand_in):
    settings = {"database_url": module_database_url, "vllm_urls": [module_stand_in.url]}
    with start_service(**settings, admin_key=KEY, requests_per_minute=10**6) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


@pytest.fixture(scope="module")
def stored(client, module_stand_in):
    """What each kind of path parameter may name."""
    samples.store_library(client)
    return {
        "evaluations": samples.run_classification(client).rpartition("/")[2],
        "fuzz-runs": samples.run_fuzzing(client, module_stand_in).rpartition("/")[2],
        "datasets": "notes",
        "collections": client.post("/v1/collections", json=COLLECTION).json()["id"],
        "tasks": TASK["name"],
        "policies": "release",
    }


def configuration(stored, other_evaluation):
    """Deletions are not pointed at what is stored, which would then be gone."""
    pair = f"{stored['evaluations']},{other_evaluation}"
    return f'parameters = {{ "query.evaluations" = "{pair}" }}\n' + "".join(
        f"""
        [[operations]]
        include-path-regex = "^/v1/{kind}/"
        exclude-method = "DELETE"
        parameters = {{ "path.id" = "{name}", "path.name" = "{name}" }}
        """
        for kind, name in stored.items()
    )


def test_generated_requests(client, stored, tmp_path):
    other = samples.run_classification(client).rpartition("/")[2]
    (tmp_path / "schemathesis.toml").write_text(configuration(stored, other))
    quick = ["--phases=fuzzing", "--max-examples=4", "--seed=1", "--no-shrink"]
    result = subprocess.run(
        [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            str(client.base_url.join("/openapi.json")),
            f"--header=Authorization: Bearer {KEY}",
            f"--checks={','.join(CHECKS)}",
            "--suppress-health-check=all",
            "--generation-database=none",
            *([f"--max-time={SECONDS}"] if SECONDS else quick),
        ],
        cwd=tmp_path,
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr


def spoilt(value):
    """Each way to make one key or value awkward. Of a list, only the first item is changed."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from (value | {key: one} for one in spoilt(inner))
        for key in list(value)[:1]:
            yield {(f"{key}\0" if name == key else name): one for name, one in value.items()}
    elif isinstance(value, list) and value:
        yield from ([one, *value[1:]] for one in spoilt(value[0]))
    else:
        yield from AWKWARD.get(type(value), [])


def sound_bodies(stored):
    case = {"id": "a", "text": "A.", "label": "No", "patient_id": "p", "groups": {"age": 40}}
    variant = {"id": "v", "instruction": "So?", "system": "S.", "factors": {"style": "terse"}}
    rule = {"metric": "worst_case.accuracy", "min": 0.5}
    policy = {"name": "p", "description": "D.", "requires": {"cases": 1}, "rules": [rule]}
    options = {"bands": {"age": [65.0]}, "chat_template_kwargs": {"a": "b"}, "seed": 1}
    labelled = {"monitor": "m", "metadata": {"build": "7"}, "policy": policy}
    task = {**TASK, "threshold": 0.5, "prevalence": 0.1}
    supplied = [{"case": "a", "variant": "v", "repeat": 0, "output": "No"}]
    evaluations = [
        make_request(1, options, task=task, cases=[case], variants=[variant], **labelled),
        {**make_request(cases=[case], variants=[variant]), "predictions": supplied},
        *samples.other_requests(),
    ]
    return [
        *(("/v1/evaluations?wait=60", one) for one in evaluations),
        ("/v1/fuzz-runs?wait=60", samples.fuzz_request(budget=1000, turns=1, controls=0)),
        (f"/v1/evaluations/{stored['evaluations']}/gates", {"policy": policy}),
        ("/v1/policies", floor(0.5, name="q", description="D.")),
        ("/v1/tasks", {**task, "name": "t", "description": "D.", "variants": [variant]}),
        (f"/v1/tasks/{stored['tasks']}/variants", {"variants": [{"instruction": "So?"}]}),
        ("/v1/collections", COLLECTION),
        ("/v1/variants", {"instruction": VARIANTS[0], "seed": 1, "labels": ["No", "Yes"]}),
    ]


def test_a_sound_request_with_one_awkward_part(client, stored):
    """Few generated bodies pass every check, so few reach the database and the workers."""
    bodies = [(path, one) for path, body in sound_bodies(stored) for one in spoilt(body)]
    random.Random(1).shuffle(bodies)
    broken = []
    for path, body in bodies if SECONDS else bodies[:40]:
        response = client.post(path, content=json.dumps(body))
        replies = [response]
        if path.startswith("/v1/evaluations?") and response.is_success:
            location = response.headers["location"]
            replies += [client.get(f"{location}/{part}") for part in ("predictions", "junit.xml")]
        if any(one.is_server_error or "internal_error" in one.text for one in replies):
            broken.append((path, body))
    assert broken == []
    assert client.get("/metrics").is_success
