"""Datasets for tests."""

import json


def post_cases(client, cases, **form):
    lines = "\n".join(json.dumps(case) for case in cases)
    return client.post("/v1/datasets", files={"file": ("cases.jsonl", lines)}, data=form)


def upload(client, cases, **form):
    return post_cases(client, cases, **form).raise_for_status().json()["id"]
