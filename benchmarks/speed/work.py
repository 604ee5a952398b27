"""The work that is timed: synthetic notes under the catalogue's twelve variants of `mortality`."""

import json
import random
import secrets
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from app.catalogue import catalogue
from app.cli.service.client import Client, Json

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INSTRUCTIONS = [variant.instruction for variant in catalogue()["mortality"].variants or ()]
LABELS = ["No", "Yes"]
# The peers read one spelling of a label. More would cost nothing, but give other numbers.
TASK = {"name": "speed", "labels": LABELS, "spellings": {label: [label] for label in LABELS}}
_FINDINGS = [
    "Heart rate was {} and the rhythm stayed regular.",
    "Urine output over the shift came to {} millilitres.",
    "The systolic pressure was {} on the morning round.",
    "Glucose was {} before the evening meal.",
    "The patient rested for {} minutes after physiotherapy.",
    "A further {} millilitres of fluid were given slowly.",
]


def make_cases(count: int, characters: int) -> list[Json]:
    """Synthetic cases. Each opens with a random word, so that no server has it cached."""
    rng, cases = random.Random(0), []
    for number in range(count):
        text = f"Record {secrets.token_hex(4)}."
        while len(text) < characters:
            text += " " + rng.choice(_FINDINGS).format(rng.randrange(40, 200))
        groups = {"sex": rng.choice("fm"), "race": rng.choice("abcde")}
        cases.append(
            {"id": str(number), "text": text, "label": LABELS[number % 2], "groups": groups}
        )
    return cases


def make_request(cases: list[Json], **fields: object) -> Json:
    return {"model": MODEL, "task": TASK, "variants": INSTRUCTIONS, "cases": cases, **fields}


def upload(client: Client, cases: list[Json]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "cases.jsonl")).open("w") as file:
            file.writelines(json.dumps(case) + "\n" for case in cases)
        return str(client.upload("/datasets", [path], {})["id"])


def evaluate(client: Client, request: Json) -> tuple[Json, float]:
    """The finished evaluation, and the seconds from its submission to its stored report."""
    start = time.perf_counter()
    run = client.create("/evaluations", request)
    while run["finished_at"] is None:
        run = client.call("GET", f"/evaluations/{run['id']}?wait=60")
    if run["status"] != "succeeded":
        raise SystemExit(run["error"])
    return run, time.perf_counter() - start


def run_peer(python: Path, script: str, cases: list[Json], **settings: object) -> Json:
    """Runs another tool in its own environment. Its time leaves out imports and model loading."""
    job = {"model": MODEL, "instructions": INSTRUCTIONS, "labels": LABELS, "cases": cases}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.json").write_text(json.dumps(job | settings))
        program = Path(__file__).parent.resolve() / "peers" / script
        done = subprocess.run([python, program], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stdout + done.stderr)
        return dict(json.loads(Path(folder, "result.json").read_text()))


def against_harness(client: Client, python: Path, notes: int, **settings: object) -> str:
    cases = make_cases(notes, 3300)
    run, seconds = evaluate(client, make_request(cases))
    cells = client.call("GET", f"/evaluations/{run['id']}/predictions?limit=1000")["items"]
    ours = np.log([[one["scores"][label] * one["label_mass"] for label in LABELS] for one in cells])
    peer = run_peer(python, "harness.py", cases, **settings)
    apart = ours - peer["logprobs"]
    return (
        f"{notes} notes, {run['usage']['prompt_tokens'] // len(cells)} tokens a prompt: "
        f"{seconds:.1f} s against {peer['seconds']:.1f} s for lm-evaluation-harness "
        f"{peer['version']}, {peer['seconds'] / seconds:.1f} times faster. Log-probabilities "
        f"differ by at most {np.abs(apart).max():.4f}, and log-odds by "
        f"{np.abs(np.diff(apart)).max():.4f}."
    )
