"""The commands `serve`, `worker` and `migrate`. Each defers the slow import of the service."""

import shlex
import signal
import sys
from contextlib import ExitStack
from typing import Annotated

import typer

from app.logs import configure_logging
from app.settings import Settings, load

_Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs a key.")]
_Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
_Migrate = Annotated[bool, typer.Option(help="Migrate first, or wait for `phrasegate migrate`.")]


def serve(
    host: _Host = "127.0.0.1",
    port: _Port = 8080,
    worker: Annotated[bool, typer.Option(help="Also run a worker in this process.")] = True,
    migrate: _Migrate = True,
    launch_vllm: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Start vLLM with this model too.")
    ] = None,
    vllm_args: Annotated[str, typer.Option(help="More flags for the launched vLLM.")] = "",
) -> None:
    """Migrate the database, then run the API and a worker."""
    if vllm_args and not launch_vllm:
        raise typer.BadParameter("--vllm-args needs --launch-vllm.")
    if launch_vllm and not worker:
        raise typer.BadParameter("A launched vLLM is known only to this process's own worker.")
    vllm = [launch_vllm, *shlex.split(vllm_args)] if launch_vllm else []
    _run_service(host, port, vllm, serves=True, works=worker, may_migrate=migrate)


def worker(host: _Host = "127.0.0.1", port: _Port = 8081, migrate: _Migrate = True) -> None:
    """Run a worker without the API. It listens only for health checks and for Prometheus."""
    _run_service(host, port, [], serves=False, works=True, may_migrate=migrate)


def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from app.cli.service.server import prepare_database

    configure_logging("warning")
    print(f"{prepare_database(load(Settings)).url} is up to date.")


def _run_service(
    host: str, port: int, vllm: list[str], *, serves: bool, works: bool, may_migrate: bool
) -> None:
    from app.api.application import Role
    from app.backends.providers import launcher
    from app.cli.service import server

    settings = load(Settings)
    configure_logging(settings.log_level)
    # Makes SIGTERM unwind the stack. Its default would leave a launched vLLM running.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with ExitStack() as stack:
        listener = stack.enter_context(server.listen(host, port))
        server.prepare_database(settings, may_migrate=may_migrate)
        server.require_key(settings, host)
        if vllm:
            launched = stack.enter_context(launcher.launch_vllm(vllm[0], vllm[1:]))
            settings = settings.model_copy(update={"servers": [*settings.servers, launched]})
        server.serve(settings, listener, Role(serves, works))
