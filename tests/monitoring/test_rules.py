import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.monitoring.prometheus import ALERTS, GUIDE, RULE_FILE, program, write_plain_rules

pytestmark = pytest.mark.monitoring

SCENARIOS = Path(__file__).with_name("alerts.yaml").read_text()


def promtool(*arguments):
    done = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_plain_prometheus_gets_the_same_valid_rules_as_the_operator(tmp_path):
    rules = write_plain_rules(tmp_path)
    assert yaml.safe_load(rules.read_text()) == RULE_FILE
    promtool("check", "rules", "--lint-fatal", rules)


def test_alerts_fire_when_they_should_and_only_then(tmp_path):
    write_plain_rules(tmp_path)
    (tmp_path / "alerts.yaml").write_text(SCENARIOS)
    promtool("test", "rules", tmp_path / "alerts.yaml")


def test_every_alert_is_tried_both_ways_and_explained():
    checks = [one for test in yaml.safe_load(SCENARIOS)["tests"] for one in test["alert_rule_test"]]
    assert {one["alertname"] for one in checks if one.get("exp_alerts")} == ALERTS
    assert {one["alertname"] for one in checks if not one.get("exp_alerts")} == ALERTS
    assert set(re.findall(r"^\| `(Phrasegate\w+)`", GUIDE, re.MULTILINE)) == ALERTS
