"""A stage meets an error that nobody planned for."""

import json

from sqlalchemy.exc import OperationalError

from app.logs import configure_logging
from app.store import predictions
from tests.support.requests import evaluate, finish, make_request, submit


def test_an_unexpected_error_fails_the_run_without_its_message(client, monkeypatch, capsys):
    def broken(*_):
        raise ValueError("Mrs Marker's note")

    configure_logging("info")
    monkeypatch.setattr(predictions, "stored_cells", broken)
    evaluation = finish(client, submit(client, make_request()))
    log = capsys.readouterr().err
    with capsys.disabled():
        configure_logging("warning")
    assert evaluation["error"]["code"] == "internal_error"
    assert "ValueError" in evaluation["error"]["message"]
    assert "test_stages.py" in log
    assert "Marker" not in log + json.dumps(evaluation)


def test_a_database_outage_is_waited_out(client, monkeypatch):
    real, outages = predictions.stored_cells, [OperationalError("SELECT", {}, OSError())]

    def flaky(*arguments):
        if outages:
            raise outages.pop()
        return real(*arguments)

    monkeypatch.setattr(predictions, "stored_cells", flaky)
    assert evaluate(client, make_request())["attempt"] == 1
    assert outages == []
