"""An API process and its workers on one database, with a search of their output for leaks."""

import os
import signal
import subprocess
from contextlib import closing, suppress

import httpx
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import inspect, text

from app.store.database import Database
from tests.support.forks import Fork
from tests.support.processes import COMMAND, environment, free_port
from tests.support.requests import eventually

MARKER = "zqxmarker"
"""Stands for a patient's details, in cases and in what a model writes."""

_KEY = "a-key-for-these-tests"
_SETTINGS = {
    "admin_key": _KEY,
    "requests_per_minute": 10**6,
    "log_level": "debug",
    "drain_seconds": 0,
    # Requests that a test holds back must not keep the others waiting.
    "backend_concurrency": 256,
}
_TEXT_TABLES = {"cases", "predictions", "calls", "attacks", "attack_calls"}
_TEXT_ROUTES = ("/predictions", "/attacks", "/cases", "/preview")


class ServiceProcess:
    def __init__(self, process, client):
        self.process, self.client = process, client

    def metric(self, name, **labels):
        families = text_string_to_metric_families(
            self.client.get("/metrics").raise_for_status().text
        )
        samples = (one for family in families for one in family.samples)
        name = f"phrasegate_{name}"
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def stop(self, how=signal.SIGTERM):
        """Returns the exit code."""
        self.process.send_signal(how)
        return self.process.wait(60)


class Fleet:
    def __init__(self, folder, **settings):
        self.log = folder / "log"
        self.log.touch()
        self.settings = _SETTINGS | settings
        self.database = Database(settings["database_url"])
        self.members, self.replies = [], []
        self.api = None

    @property
    def client(self):
        return self.api.client

    def launch(self, *arguments, path=None, env=None, **settings):
        """With a `path`, the process starts afresh and imports from there first."""
        env = environment(**self.settings | settings) | (env or {})
        if not path:
            return Fork(arguments, env, self.log)
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(path), env.get("PYTHONPATH")]))
        with self.log.open("a") as output:
            return subprocess.Popen([COMMAND, *arguments], env=env, stdout=output, stderr=output)

    def start(self, *commands, **how):
        """Starts them side by side, and waits until they are ready."""
        started = []
        for command in commands:
            port = free_port()
            client = httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Bearer {_KEY}"},
                timeout=90,
                trust_env=False,
                verify=False,
                event_hooks={"response": [self._keep]},
            )
            started.append(
                ServiceProcess(self.launch(*command.split(), f"--port={port}", **how), client)
            )
            self.members.append(started[-1])
        eventually(lambda: all(map(self._is_ready, started)), 120)
        return started

    def start_api(self, **how):
        (self.api,) = self.start("serve --no-worker", **how)

    def start_workers(self, count=1, **how):
        return self.start(*["worker"] * count, **how)

    def stop(self, members):
        for how in (signal.SIGCONT, signal.SIGTERM):
            for member in members:
                member.process.send_signal(how)
        try:
            for member in members:
                member.process.wait(60)
        finally:
            for member in list(members):
                member.process.send_signal(signal.SIGKILL)
                member.client.close()
                self.members.remove(member)

    def close(self):
        with closing(self.database):
            self.stop(self.members)

    def sql(self, statement, **parameters):
        with self.database.engine.begin() as connection:
            result = connection.execute(text(statement), parameters)
            return result.all() if result.returns_rows else None

    def leaks(self):
        """Where the marker is, of all the places where patient text must not be."""
        assert MARKER in str(self.sql("SELECT text FROM cases")), "there is nothing to leak"
        for member in self.members:
            if member.process.poll() is None:
                member.client.get("/metrics").raise_for_status()
        for listing in ("audit", "evaluations", "fuzz-runs", "datasets"):
            self.client.get(f"/v1/{listing}").raise_for_status()
        places = [*self.replies, *(("log", line) for line in self.log.read_text().splitlines())]
        places += [(name, self.sql(f"SELECT * FROM {name}")) for name in self._other_tables()]
        return [place for place in places if MARKER in str(place[1]).lower()]

    def _other_tables(self):
        tables = inspect(self.database.engine)
        names = set(tables.get_table_names()) - _TEXT_TABLES
        if not self.database.is_sqlite:
            names |= {f"dbos.{name}" for name in tables.get_table_names("dbos")}
        assert {"audit_log", "run_documents", "workflow_status"} <= {
            n.split(".")[-1] for n in names
        }
        return names

    def _keep(self, response):
        path = response.url.path
        if not (response.is_success and path.endswith(_TEXT_ROUTES)):
            self.replies.append((path, (response.headers.raw, response.read())))

    def _is_ready(self, member):
        assert member.process.poll() is None, self.log.read_text()
        with suppress(httpx.TransportError):
            return member.client.get("/readyz").is_success
