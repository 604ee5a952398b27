"""Records this release's databases and names, for later ones to keep. Run it once, to release:

.ci/with-postgres .venv/bin/python -m tests.releases.record
"""

import os
import tempfile
import threading
from contextlib import closing
from datetime import UTC, datetime

from app import __version__
from app.access import keys
from app.cli.service.server import prepare_database
from app.logs import configure_logging
from app.schemas.access import Scope
from app.settings import Settings
from app.store.database import Database
from app.store.retention import expire_next
from tests.conftest import _empty_database
from tests.releases import recordings, samples, surface
from tests.support.requests import VARIANTS, eventually, make_cases, make_request, submit
from tests.support.standin import StandIn, error
from tests.support.uploads import upload

KEYS = {
    "cardiology": ("cardiology", [Scope.ADMIN]),
    "oncology": ("oncology", [Scope.ADMIN]),
    "reader": ("cardiology", [Scope.READ]),
    "revoked": ("cardiology", [Scope.READ]),
}
RUN_PARTS = {"evaluations": "predictions", "fuzz-runs": "attacks"}


def small_request(n=2, **fields):
    return make_request(n, variants=VARIANTS[:1], **fields)


def make_keys(database):
    made = {
        name: database.transact(keys.create, team, name, scopes)
        for name, (team, scopes) in KEYS.items()
    }
    database.transact(keys.revoke, made["revoked"][0].id)
    return {name: secret for name, (_, secret) in made.items()}


def pin_and_expire(client, database):
    """It comes first, since retention takes all that is there."""
    for name, n in (("pinned", 2), ("expired", 3)):
        upload(client, make_cases(n), name=name)
        samples.run(client, small_request(cases=None, dataset=name))
    client.patch("/v1/datasets/pinned", json={"pinned": True}).raise_for_status()
    while database.transact(expire_next, datetime.now(UTC)):
        pass
    assert client.get("/v1/datasets/expired/cases").json()["code"] == "expired"


def fail(client, stand_in):
    def refuse(path, _):
        return error(401, "Wrong key.") if path == "/v1/completions" else None

    with samples.scripted(stand_in, intercept=refuse):
        return samples.run(client, small_request(3), status="failed")


def cancel_midway(client, stand_in):
    is_over = threading.Event()

    def hold(path, body):
        if path == "/v1/completions" and "Note 4." in str(body["prompt"]):
            is_over.wait(60)
            return error(503, "It was cancelled.")
        return None

    with samples.scripted(stand_in, intercept=hold):
        location = submit(client, small_request(5))
        eventually(lambda: client.get(location).json()["progress"]["done"])
        samples.post(client, f"{location}/cancel")
        is_over.set()
    return location


def addresses(client):
    """The audit log is last, since reading text adds to it."""

    def items(path):
        return client.get(path).json()["items"]

    for kind, part in RUN_PARTS.items():
        yield f"/v1/{kind}"
        for run in items(f"/v1/{kind}"):
            yield from (f"/v1/{kind}/{run['id']}{end}" for end in ("", f"/{part}", "/gates"))
    yield from ("/v1/datasets", "/v1/policies")
    yield from (f"/v1/datasets/{one['id']}/cases" for one in items("/v1/datasets"))
    yield from (f"/v1/policies/{one['name']}/versions" for one in items("/v1/policies"))
    yield from (f"/v1/tasks/{t['name']}" for t in items("/v1/tasks") if t["source"] == "team")
    yield "/v1/audit?limit=1000"


def record(url, stand_in):
    prepare_database(Settings(database_url=url))
    with closing(Database(url)) as database:
        secrets = make_keys(database)
        with recordings.service(url, stand_in, works=True) as calling_with:
            client = calling_with(secrets["cardiology"])
            pin_and_expire(client, database)
            samples.store_library(client)
            runs = {"succeeded": samples.run_classification(client)}
            samples.run_fuzzing(client, stand_in)
            samples.run_the_others(client, stand_in)
            samples.store_library(calling_with(secrets["oncology"]))
            client = calling_with(secrets["cardiology"])
            runs |= {"failed": fail(client, stand_in), "cancelled": cancel_midway(client, stand_in)}
    with recordings.service(url, stand_in, works=False) as calling_with:
        runs["queued"] = submit(calling_with(secrets["cardiology"]), small_request(4))
        replies = {}
        for team in ("cardiology", "oncology"):
            client = calling_with(secrets[team])
            replies[team] = {path: recordings.reply(client, path) for path in addresses(client)}
        offered = surface.offered(client)
    recordings.save(__version__, url, {"keys": secrets, "runs": runs, "replies": replies})
    (recordings.FOLDER / __version__ / "surface.txt").write_text("\n".join([*sorted(offered), ""]))


if __name__ == "__main__":
    configure_logging("error")
    os.environ["LOGNAME"] = "operator"  # The audit log names whoever makes a key.
    for kind in ("sqlite", "postgres"):
        with tempfile.TemporaryDirectory() as folder, _empty_database(kind, folder) as url:
            record(url, StandIn())
