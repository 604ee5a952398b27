"""The commands. The service's modules are imported only by those that start it."""

import json
import shlex
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import structlog
import typer

from app import __version__
from app.cli import evaluating
from app.cli.demo import ABOUT_MODEL
from app.cli.display import make_console, plain
from app.cli.display_comparison import show_comparison
from app.cli.outcome import Exit, Outcome, clear_junit
from app.cli.running import connect, fetch_comparison
from app.errors import InvalidRequest, InvalidSettings, PhrasegateError
from app.logs import configure_logging
from app.settings import Settings, load

cli = typer.Typer(
    help="Measures how a model's accuracy and fairness move with an instruction's wording.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

_FILE_HELP = "A request, as YAML or JSON."
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Junit = Annotated[Path | None, typer.Option(help="Also write the verdict here, as JUnit XML.")]
Model = Annotated[str | None, typer.Option(help="Replaces the file's models.")]
PolicyOption = Annotated[
    str | None, typer.Option(help="A policy file, or a stored policy's name or name@version.")
]
Resume = Annotated[
    str | None, typer.Option(metavar="IDS", help="Continue this file's failed or cancelled runs.")
]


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
    file: Annotated[Path, typer.Argument(help=_FILE_HELP)],
    model: Model = None,
    policy: PolicyOption = None,
    resume: Resume = None,
    as_json: AsJson = False,
    junit: Junit = None,
) -> None:
    """Run a request file, and print the report and any verdict.

    Calls PHRASEGATE_URL, or else starts a service of its own. Exits 0 for pass or no policy,
    1 for fail, 2 for a usage error, 3 for inconclusive and 4 for a run that broke.
    """
    _end(lambda: evaluating.run_file(file, model, policy, resume, is_gate=False), as_json, junit)


@cli.command()
def gate(
    file: Annotated[Path | None, typer.Argument(help=_FILE_HELP)] = None,
    model: Model = None,
    policy: PolicyOption = None,
    evaluation: Annotated[
        str | None, typer.Option(metavar="ID", help="Judge this stored run, in place of a file.")
    ] = None,
    resume: Resume = None,
    as_json: AsJson = False,
    junit: Junit = None,
) -> None:
    """Like `run`, but needs a policy: it exits 0 only for a pass.

    Exits 1 for fail, 2 for a usage error, 3 for inconclusive and 4 for a run that broke.
    """
    if file and not evaluation:
        _end(lambda: evaluating.run_file(file, model, policy, resume, is_gate=True), as_json, junit)
    elif evaluation and not (file or model or resume):
        _end(lambda: evaluating.judge_stored(evaluation, policy), as_json, junit)
    else:
        raise InvalidRequest("Give a request file, or else --evaluation with at most --policy.")


@cli.command()
def compare(
    evaluations: Annotated[list[str], typer.Argument(help="Ids. A task's first is its baseline.")],
    group_by: Annotated[str | None, typer.Option(help="A key of the runs' metadata.")] = None,
    metric: Annotated[str | None, typer.Option(help="Default: each task's primary.")] = None,
    as_json: AsJson = False,
) -> None:
    """Set stored runs side by side, with paired intervals."""
    with connect([]) as client:
        comparison = fetch_comparison(client, evaluations, group_by, metric)
    if as_json:
        print(json.dumps(comparison.model_dump(mode="json"), indent=2))
    else:
        show_comparison(make_console(), comparison)


@cli.command()
def demo(as_json: AsJson = False) -> None:
    """Show phrasing at work, on a small model and synthetic cases."""
    outcome = evaluating.run_demo()
    outcome.show(as_json=as_json)
    outcome.explain(can_resume=False)
    if outcome.exit_code is Exit.PASS:
        make_console(stderr=as_json).print(f"\n{ABOUT_MODEL}", style="bold")
    raise typer.Exit(outcome.exit_code)


def _end(work: Callable[[], Outcome], as_json: bool, junit: Path | None) -> None:
    if junit:
        clear_junit(junit)
    outcome = work()
    if junit:
        outcome.write_junit(junit)
    outcome.show(as_json=as_json)
    outcome.explain()
    raise typer.Exit(outcome.exit_code)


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
