"""The guide's commands for backup and restore, with a run in flight."""

import os
import re

import pytest
from sqlalchemy import make_url

from tests.deployment.sources import GUIDE, output_of, tools
from tests.support.processes import serving
from tests.support.requests import (
    VARIANTS,
    evaluate,
    eventually,
    finish,
    make_request,
    predictions_of,
    submit,
)

pytestmark = pytest.mark.deployment


@pytest.mark.parametrize(
    ("heading", "database_url", "module_database_url"),
    [("PostgreSQL", "postgres", "postgres"), ("SQLite", "sqlite", "sqlite")],
    indirect=["database_url", "module_database_url"],
)
def test_a_run_in_flight_ends_on_the_restored_database(
    heading, database_url, module_database_url, stand_in, held_replies, tmp_path
):
    old, new = database_url, module_database_url
    back_up, restore = re.search(rf"### {heading}\n\n```sh\n(.*)\n(.*)\n```", GUIDE).groups()
    env = os.environ | {
        "PATH": f"{tools()}{os.pathsep}{os.environ['PATH']}",
        "DATABASE_URL": old,
        "NEW_DATABASE_URL": new,
        "DATABASE_FILE": make_url(old).database,
        "NEW_DATABASE_FILE": make_url(new).database,
    }
    log, request = tmp_path / "log", make_request(24)
    settings = {"vllm_urls": stand_in.url, "worker_timeout_seconds": 2}

    held_replies.hold(lambda prompts: "Note 23." in prompts)
    with serving(log, database_url=old, **settings) as (process, client):
        location = submit(client, request)
        assert held_replies.reached.wait(60)
        run = client.get(location).json()
        eventually(lambda: predictions_of(client, run))
        output_of("sh", "-c", back_up, cwd=tmp_path, env=env)
        assert client.get(location).json()["status"] == "running"
        process.kill()
    held_replies.release()
    (backup,) = tmp_path.glob("phrasegate.*")
    assert backup.stat().st_mode & 0o077 == 0

    output_of("sh", "-c", restore, cwd=tmp_path, env=env)
    with serving(log, database_url=new, **settings) as (_, client):
        restored = finish(client, location)
        assert restored["status"] == "succeeded", restored["error"]
        assert len(predictions_of(client, restored)) == 24 * len(VARIANTS)
        assert restored["report"] == evaluate(client, request)["report"]
