import json

import pytest

from tests.support.processes import phrasegate


@pytest.mark.packaging
def test_the_demo_shows_that_phrasing_matters(tmp_path):
    result = phrasegate("demo", "--json", "--html=page.html", cwd=tmp_path)
    assert json.loads(result.stdout)["report"]["sensitivity"]["flip_rate"]["low"] > 0.2
    assert (result.returncode, json.loads(result.stdout)["verdict"]) == (0, "fail")
    assert "says nothing about your own model" in result.stderr
    assert str(tmp_path / "page.html") in result.stderr
    assert "<h1>on-insulin</h1>" in (tmp_path / "page.html").read_text()
