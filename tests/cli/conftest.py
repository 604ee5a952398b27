import json

import pytest

from tests.support.processes import phrasegate


@pytest.fixture
def command(client, tmp_path):
    """Runs a command against the service, after saving each keyword as a JSON file."""

    def run(*arguments, **files):
        for name, content in files.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return phrasegate(*arguments, cwd=tmp_path, url=client.base_url)

    return run
