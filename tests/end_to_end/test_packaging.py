"""The installed product, away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import phrasegate
from tests.support.requests import make_request

pytestmark = pytest.mark.packaging
ROOT = Path.cwd()


def run(*command):
    subprocess.run(command, check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_the_main_job(source, tmp_path, stand_in):
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
        (package,) = (tmp_path / "dist").glob("*.whl")
        arguments = [package, "--constraint", ROOT / "constraints.txt"]
    else:
        # With no pins, as users get it: this checks the ranges too.
        arguments = [f"git+{ROOT.as_uri()}"]
    programs = tmp_path / "venv/bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--quiet", "--no-compile", *arguments)
    assert not list(programs.parent.glob("lib/*/site-packages/torch"))

    (tmp_path / "request.json").write_text(json.dumps(make_request()))
    where = {"command": programs / "phrasegate", "cwd": tmp_path, "database_url": "sqlite:///a.db"}
    result = phrasegate("run", "request.json", "--json", **where, vllm_urls=stand_in.url)
    assert json.loads(result.stdout)["status"] == "succeeded", result.stderr
    assert "extra `local`" in phrasegate("run", "request.json", **where).stderr
