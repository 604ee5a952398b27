"""The commands. The service's modules are imported only by those that start it."""

import json
import shlex
import sys
import tempfile
from contextlib import ExitStack
from enum import IntEnum
from pathlib import Path
from typing import Annotated

import structlog
import typer

from app import __version__
from app.cli import demo as demo_request
from app.cli.client import Json
from app.cli.display import make_console, plain, show_report
from app.cli.running import connect, follow, own_service
from app.documents import read_document
from app.errors import InvalidRequest, InvalidSettings, PhrasegateError
from app.logs import configure_logging
from app.schemas.evaluation import Evaluation
from app.settings import Settings, load


class Exit(IntEnum):
    PASS = 0
    USAGE = 2
    BROKE = 4


cli = typer.Typer(
    help="Measures how a model's accuracy and fairness move with an instruction's wording.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print the evaluation as JSON.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"phrasegate {__version__}")
        raise typer.Exit


@cli.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


@cli.command()
def serve(
    host: Annotated[str, typer.Option(help="Other than loopback, it needs a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8080,
    launch_vllm: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Start vLLM with this model too.")
    ] = None,
    vllm_args: Annotated[str, typer.Option(help="More flags for the launched vLLM.")] = "",
) -> None:
    """Migrate the database, then run the API and a worker."""
    from app.backends import launcher
    from app.cli import hosting

    if vllm_args and not launch_vllm:
        raise typer.BadParameter("--vllm-args needs --launch-vllm.")
    settings = load(Settings)
    configure_logging(settings.log_level)
    hosting.stop_cleanly_on_sigterm()
    with ExitStack() as stack:
        listener = stack.enter_context(hosting.listen(settings, host, port))
        hosting.prepare_database(settings)
        if launch_vllm:
            server = stack.enter_context(launcher.launch_vllm(launch_vllm, shlex.split(vllm_args)))
            settings = settings.model_copy(update={"servers": [*settings.servers, server]})
        hosting.serve(settings, listener)


@cli.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from app.cli.hosting import prepare_database

    configure_logging("warning")
    print(f"{prepare_database(load(Settings)).url} is up to date.")


@cli.command()
def run(
    file: Annotated[Path, typer.Argument(help="A request, as YAML or JSON.")],
    model: Annotated[str | None, typer.Option(help="Replaces the file's model.")] = None,
    resume: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Continue this failed or cancelled run of the file."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run an evaluation, and print its report.

    Calls PHRASEGATE_URL, or else starts a service of its own. Exits 0 when the run succeeded,
    2 for a usage error and 4 for a run that broke.
    """
    request = read_document(file) | ({"model": model} if model else {})
    console = make_console(stderr=True)
    with connect([str(request.get("model"))]) as client:
        started = (
            client.call("POST", f"/evaluations/{resume}/retry")
            if resume
            else client.create(request)
        )
        console.print(plain(f"Read {file}: {_size(request)}. Evaluation {started['id']}."))
        ended = follow(client, started, console)
    _conclude(ended, as_json)
    console.print("No policy was given, so there is no verdict.")


@cli.command()
def demo(as_json: AsJson = False) -> None:
    """Show phrasing at work, on a small model and synthetic cases."""
    console = make_console(stderr=True)
    request = demo_request.request()
    console.print(f"Starting a service with {request['model']}: {_size(request)}.")
    console.print(demo_request.ABOUT_CASES)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.model_construct(
            database_url=f"sqlite:///{folder}/demo.db", local_models=[request["model"]]
        )
        with own_service(settings) as client:
            ended = follow(client, client.create(request), console)
    _conclude(ended, as_json, can_resume=False)
    (console if as_json else make_console()).print(f"\n{demo_request.ABOUT_MODEL}", style="bold")


def _size(request: Json) -> str:
    return f"{len(request.get('cases', ())):,} cases, {len(request.get('variants', ()))} variants"


def _conclude(ended: Json, as_json: bool, *, can_resume: bool = True) -> None:
    evaluation = Evaluation.model_validate(ended)
    if as_json:
        print(json.dumps(ended, indent=2))
    elif evaluation.report:
        show_report(make_console(), evaluation, evaluation.report)
    if evaluation.report is None:
        cause = f"failed: {evaluation.error.message}" if evaluation.error else "was cancelled."
        kept = (
            f" {evaluation.progress.done:,} predictions are stored. "
            f"To continue, add --resume {evaluation.id}"
        )
        raise PhrasegateError(f"The run {cause}{kept if can_resume else ''}")


def main() -> None:
    try:
        cli()
    except PhrasegateError as error:
        make_console(stderr=True).print(plain(f"Error: {error.message}"), soft_wrap=True)
        sys.exit(Exit.USAGE if isinstance(error, InvalidRequest | InvalidSettings) else Exit.BROKE)
    except Exception:
        # Python's own exit code, 1, would read as a failed gate.
        configure_logging("error")
        structlog.get_logger(__name__).exception("the command broke")
        sys.exit(Exit.BROKE)
