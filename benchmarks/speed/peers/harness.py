"""Runs job.json with lm-evaluation-harness: on its `url`, or else in process."""

import json
import time
from importlib.metadata import version
from pathlib import Path

from lm_eval import simple_evaluate
from lm_eval.api.registry import get_model

job = json.loads(Path("job.json").read_text())
with Path("prompts.jsonl").open("w") as file:
    for case in job["cases"]:
        for instruction in job["instructions"]:
            prompt = {"prompt": f"{case['text']}\n\n{instruction}", "label": 0}
            file.write(json.dumps(prompt) + "\n")

if url := job.get("url"):
    model = get_model("local-completions")(
        base_url=f"{url}/v1/completions", model=job["model"], num_concurrent=4, timeout=3600
    )
else:
    model = get_model("hf")(pretrained=job["model"], dtype="float32", device="cpu", batch_size=1)
task = {
    "task": "speed",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "prompts.jsonl"}},
    "test_split": "test",
    "output_type": "multiple_choice",
    "doc_to_text": "prompt",
    "doc_to_choice": job["labels"],
    "doc_to_target": "label",
    "target_delimiter": "",
    "metric_list": [{"metric": "acc"}],
}

# Only the model's part is timed, not the harness's search for its own tasks.
seconds, loglikelihood = 0.0, model.loglikelihood


def timed(requests: list[object]) -> list[tuple[float, bool]]:
    global seconds
    start = time.perf_counter()
    results: list[tuple[float, bool]] = loglikelihood(requests)
    seconds += time.perf_counter() - start
    return results


model.loglikelihood = timed
results = simple_evaluate(model, tasks=[task], apply_chat_template=True, bootstrap_iters=0)
samples = sorted(results["samples"]["speed"], key=lambda sample: sample["doc_id"])
logprobs = [[logprob for logprob, _ in sample["filtered_resps"]] for sample in samples]
result = {"version": version("lm_eval"), "seconds": seconds, "logprobs": logprobs}
Path("result.json").write_text(json.dumps(result))
