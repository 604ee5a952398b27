"""Prometheus and promtool as real processes, and the files that are shipped for them."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import yaml

from tests.support.processes import free_port

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/guides/monitoring.md").read_text()
REFERENCE = (ROOT / "docs/reference/metrics.md").read_text()
DASHBOARD = json.loads((ROOT / "k8s/monitoring/dashboard.json").read_text())
RULE_FILE = yaml.safe_load((ROOT / "k8s/monitoring/rules.yaml").read_text())["spec"]
RULES = [rule for group in RULE_FILE["groups"] for rule in group["rules"]]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}


def program(name):
    found = shutil.which(
        name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )
    assert found, f"{name} is missing: run .ci/monitoring-tools"
    return found


def write_plain_rules(folder):
    """By the manual's own command."""
    command, name = re.search(r"^(sed .*) > (\S+)$", GUIDE, re.MULTILINE).groups()
    (folder / name).write_bytes(subprocess.check_output(command, shell=True, cwd=ROOT))
    return folder / name


@contextmanager
def scraping(folder, address, key):
    """Yields a client of a Prometheus with the manual's configuration, made quicker.

    It scrapes the service twice over, as if it had two replicas.
    """
    config = yaml.safe_load(re.search(r"```yaml\n(.*?)```", GUIDE, re.DOTALL)[1])
    config["global"] = {"scrape_interval": "1s", "evaluation_interval": "250ms"}
    (job,) = config["scrape_configs"]
    job["static_configs"] = [
        {"targets": [address], "labels": {"namespace": "hospital", "pod": pod}} for pod in "ab"
    ]
    (folder / job["authorization"]["credentials_file"]).write_text(key)
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
    write_plain_rules(folder)

    own = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yaml", "--storage.tsdb.path=data", "--log.level=warn"]
    with (
        subprocess.Popen(
            [program("prometheus"), *flags, f"--web.listen-address={own}"], cwd=folder
        ) as process,
        httpx.Client(base_url=f"http://{own}/api/v1", timeout=30, trust_env=False) as client,
    ):
        try:
            yield client
        finally:
            process.kill()


def ask(client, path, **params):
    response = client.get(path, params=params)
    assert response.is_success, (params, response.text)
    return response.json()["data"]


def query(client, expression):
    """The labels and value of each series."""
    result = ask(client, "query", query=expression)["result"]
    return [(one["metric"], float(one["value"][1])) for one in result]
