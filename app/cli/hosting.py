"""Runs the service: in the foreground, or for the length of one command."""

import secrets
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
import uvicorn
from pydantic import SecretStr

from app.api.access import is_loopback
from app.api.application import create_app
from app.errors import InvalidSettings, PhrasegateError
from app.jobs.worker import migrate_jobs
from app.settings import Settings
from app.store.database import Database
from app.store.migrate import migrate

_log = structlog.get_logger(__name__)


def prepare_database(settings: Settings) -> Database:
    database = Database(settings.database_url)
    try:
        migrate(database)
        migrate_jobs(database)
    finally:
        database.close()
    return database


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    if settings.admin_key is None and not is_loopback(host):
        raise InvalidSettings(
            f"With no API key the service listens on loopback only, not on {host}. "
            "Set PHRASEGATE_ADMIN_KEY to a secret of 16 characters or more."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming the protocol makes asyncio turn off Nagle's delay of 40 ms.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise InvalidSettings(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    return listener


def stop_cleanly_on_sigterm() -> None:
    """By default it ends the process on the spot, which would leave a launched vLLM behind."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def serve(settings: Settings, listener: socket.socket) -> None:
    server = _server(settings, private=False)
    _log.info("starting", url=_url(listener))
    server.run([listener])
    if not server.started:
        raise PhrasegateError("The service did not start. The log above has the cause.")


@contextmanager
def serve_in_thread(settings: Settings, *, private: bool) -> Iterator[str]:
    """Yields the service's address."""
    prepare_database(settings)
    server = _server(settings, private=private)
    with listen(settings, "127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), name="service")
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise PhrasegateError("The service did not start. The log has the cause.")
                time.sleep(0.02)
            yield _url(listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def private_service(settings: Settings) -> Iterator[tuple[str, SecretStr]]:
    """Its address, and a key that no other user of this machine has."""
    key = SecretStr(secrets.token_urlsafe())
    with serve_in_thread(settings.model_copy(update={"admin_key": key}), private=True) as url:
        yield url, key


def _server(settings: Settings, *, private: bool) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            create_app(settings, private=private),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
    )


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
