import os
import threading
import uuid
from contextlib import contextmanager

import httpx
import hypothesis
import pytest
from sqlalchemy import make_url, text

from app.api.application import Role
from app.cli.service.hosting import serve_in_thread
from app.logs import configure_logging
from app.settings import Settings
from app.store.database import Database
from tests.support.databases import DATABASES
from tests.support.standin import StandIn, error

if os.environ.get("PYTEST_XDIST_WORKER"):
    # Two workers that each spin on every core are slower than one.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")

_NEEDS = {"vllm": "VLLM_URL", "postgres": "TEST_POSTGRES_URL"}


def pytest_runtest_setup(item):
    """These tests run only when asked for by marker, and then a missing server is a failure."""
    for marker, variable in _NEEDS.items():
        if item.get_closest_marker(marker) and not os.environ.get(variable):
            pytest.fail(f"{variable} is not set", pytrace=False)


@pytest.fixture(autouse=True, scope="session")
def _as_the_command_starts():
    configure_logging("warning")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PHRASEGATE_")]:
            patch.delenv(name)
        yield


@pytest.fixture
def anyio_backend():
    return "asyncio"


@contextmanager
def _empty_database(kind, folder):
    if kind == "sqlite":
        yield f"sqlite:///{folder}/test.db"
        return
    server = Database(os.environ["TEST_POSTGRES_URL"])
    name = f"test_{uuid.uuid4().hex}"
    with server.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        url = make_url(os.environ["TEST_POSTGRES_URL"]).set(database=name)
        yield url.render_as_string(hide_password=False)
        connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    server.close()


@pytest.fixture(params=DATABASES)
def database_url(request, tmp_path):
    with _empty_database(request.param, tmp_path) as url:
        yield url


@pytest.fixture(scope="module")
def module_database_url(request, tmp_path_factory):
    """SQLite, unless the module is marked `on_both_databases`."""
    kind = getattr(request, "param", "sqlite")
    with _empty_database(kind, tmp_path_factory.mktemp("database")) as url:
        yield url


@pytest.fixture(scope="module")
def module_stand_in():
    server = StandIn()
    yield server
    server.stop()


@pytest.fixture
def stand_in(module_stand_in):
    """Shared with the module's service, and put back as it was after each test."""
    server = module_stand_in
    before = {name: value for name, value in vars(server).items() if not name.startswith("_")}
    yield server
    vars(server).update(before, prompts=[], requests=[])
    if server._server is None:
        server.start()


@pytest.fixture
def gate(stand_in):
    """Holds back the stand-in's answers about chosen cases, so that a run stays in flight."""

    class Gate:
        opened = threading.Event()
        reached = threading.Event()
        is_over = False

        def hold(self, is_held):
            def intercept(path, body):
                if path == "/v1/completions" and is_held(str(body["prompt"])):
                    self.reached.set()
                    self.opened.wait(120)
                    return error(503, "The test is over.") if self.is_over else None
                return None

            stand_in.intercept = intercept

    held = Gate()
    yield held
    held.is_over = True
    held.opened.set()


@contextmanager
def _service(**settings):
    settings = Settings(**{"backend_retry_seconds": 1, "drain_seconds": 1, **settings})
    with (
        serve_in_thread(settings, Role()) as url,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def start_service():
    """DBOS allows one service in a process, so a module uses this or `client`, not both."""
    return _service


@pytest.fixture(scope="module")
def client(module_database_url, module_stand_in):
    with _service(database_url=module_database_url, vllm_urls=[module_stand_in.url]) as client:
        yield client
