import json
import re
import subprocess

import httpx
import pytest

from tests.support.processes import COMMAND, environment
from tests.support.requests import eventually


@pytest.mark.packaging
def test_the_demo_shows_that_phrasing_matters_and_leaves_the_site_open(tmp_path):
    output, errors = tmp_path / "output", tmp_path / "errors"
    command = [COMMAND, "demo", "--json", "--html=page.html", "--serve"]
    with output.open("w") as stdout, errors.open("w") as stderr:
        demo = subprocess.Popen(
            command, cwd=tmp_path, env=environment(), stdout=stdout, stderr=stderr
        )

    def address():
        assert demo.poll() is None, errors.read_text()
        return re.search(r"open at (\S+)\nCtrl-C", errors.read_text())

    try:
        assert "<h1>on-insulin</h1>" in httpx.get(eventually(address, 600)[1], trust_env=False).text
        demo.terminate()
        assert demo.wait(60) == 0
    finally:
        demo.kill()
    run = json.loads(output.read_text())
    assert (run["verdict"], run["report"]["sensitivity"]["flip_rate"]["low"] > 0.2) == (
        "fail",
        True,
    )
    assert "says nothing about your own model" in errors.read_text()
    assert str(tmp_path / "page.html") in errors.read_text()
    assert "<h1>on-insulin</h1>" in (tmp_path / "page.html").read_text()
