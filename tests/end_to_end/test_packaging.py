"""The installed product, away from the checkout. tests/deployment installs it with the pins."""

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


def test_installs_from_git_and_from_a_wheel_run_the_main_job(tmp_path, stand_in):
    programs = tmp_path / "venv/bin"
    pip = [sys.executable, "-m", "pip", "--quiet", "--python", programs / "python"]
    (tmp_path / "request.json").write_text(json.dumps(make_request()))

    def check_install(database_url):
        assert not list(programs.parent.glob("lib/*/site-packages/torch"))
        where = {"command": programs / "phrasegate", "cwd": tmp_path, "database_url": database_url}
        result = phrasegate("run", "request.json", "--json", **where, vllm_urls=stand_in.url)
        assert result.returncode == 0, result.stderr
        assert json.loads(result.stdout)["status"] == "succeeded"
        for needing_a_model in (["run", "request.json"], ["demo"]):
            refusal = phrasegate(*needing_a_model, **where)
            assert refusal.returncode == 2
            assert "extra `local`" in refusal.stderr

    run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
    # With no pins, as users get it: this checks the ranges too.
    run(*pip, "install", "--no-compile", f"git+{ROOT.as_uri()}")
    check_install("sqlite:///git.db")

    # The dependencies stay, since they take most of the time.
    run(*pip, "uninstall", "--yes", "phrasegate")
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT)
    run(*pip, "install", "--no-compile", *(tmp_path / "dist").glob("*.whl"))
    check_install("sqlite:///wheel.db")
