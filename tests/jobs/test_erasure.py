"""Text leaves the database's files while a real worker has them open."""

import subprocess

import pytest

from tests.support.requests import evaluate, eventually, make_request


@pytest.fixture
def settings(tmp_path, stand_in):
    return {"database_url": f"sqlite:///{tmp_path}/test.db", "vllm_urls": [stand_in.url]}


def test_the_retention_setting_drops_text_by_itself(start_service, settings):
    with start_service(**settings, retention_days=0.5 / 86_400) as client:
        location = f"/v1/evaluations/{evaluate(client, make_request(2))['id']}"
        eventually(lambda: client.get(f"{location}/predictions").status_code == 409)
        assert client.get(location).json()["report"]["cases"]["analysed"] == 2


def test_deleted_text_is_gone_from_sqlites_files(start_service, settings, tmp_path):
    def is_stored():
        # In another process: closing the file in this one would drop the service's locks on it.
        return subprocess.run(["grep", "-rq", "ZQXMARKER", tmp_path]).returncode == 0

    with start_service(**settings) as client:
        evaluation = evaluate(client, make_request(cases=[{"text": "ZQXMARKER"}]))
        assert is_stored()
        client.delete(f"/v1/evaluations/{evaluation['id']}")
        assert not is_stored()
