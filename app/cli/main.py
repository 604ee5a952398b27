"""The entry point of `phrasegate`, and the flags of `run`, `gate`, `variants` and `compare`."""

import gc
import json
import sys
from pathlib import Path
from typing import Annotated

import structlog
import typer

from app import __version__
from app.cli import options
from app.cli.commands import evaluate, keys, library
from app.cli.commands.fuzz import fuzz
from app.cli.commands.serve import migrate, serve, worker
from app.cli.commands.variants import generation_flags, print_variants, show_effects
from app.cli.demo import ABOUT_MODEL
from app.cli.display.comparison import show_comparison
from app.cli.display.console import make_console
from app.cli.display.outcome import Exit, Outcome, clear_files, junit_if_broken
from app.cli.options import text_option
from app.cli.request.flags import Flags, probes_of
from app.cli.service.connection import connect
from app.cli.service.runs import fetch_comparison
from app.errors import InvalidRequest, PhrasegateError
from app.logs import configure_logging
from app.schemas.evaluation import Evaluation
from app.schemas.generated_variants import MAX_VARIANTS
from app.text import plain

cli = typer.Typer(
    help="Measures how a model's accuracy and fairness move with an instruction's wording.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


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


for _command in (serve, worker, migrate):
    cli.command()(_command)
cli.add_typer(keys.commands, name="keys")


@cli.command("gate", help="Like `run`, but needs a policy, and so exits 0 only for a pass.")
@cli.command()
def run(
    context: typer.Context,
    files: options.Files = None,
    model: Annotated[str | None, text_option("The model to run, in place of a request's.")] = None,
    policy: options.Policy = None,
    task: Annotated[str | None, text_option("A stored task, or a name for this one.")] = None,
    task_type: options.Type = None,
    labels: options.Labels = None,
    positive_label: Annotated[str | None, text_option("Which of two labels is positive.")] = None,
    instruction: Annotated[list[str] | None, typer.Option(help="A wording. Repeatable.")] = None,
    variants: Annotated[Path | None, typer.Option(help="A text or table file of wordings.")] = None,
    variants_column: Annotated[str | None, text_option("The column to read in --variants.")] = None,
    generate_variants: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, max=MAX_VARIANTS, help="Make N variants of one wording."),
    ] = None,
    paraphrase_model: Annotated[
        str | None, text_option("A model that adds paraphrases, which run unreviewed.", "MODEL")
    ] = None,
    pressure: Annotated[
        bool, typer.Option("--pressure", help="Ask a safety task under every framing.")
    ] = False,
    reminder: Annotated[str | None, text_option("The pressure probe's reminder.", "TEXT")] = None,
    counterfactual: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="Vary one attribute, such as sex=female,male."),
    ] = None,
    dataset: options.Dataset = None,
    read: options.Read = None,
    monitor: options.Monitor = None,
    evaluation: Annotated[str | None, text_option("Show or judge a stored run.", "ID")] = None,
    resume: Annotated[str | None, text_option("Continue this request's runs.", "IDS")] = None,
    as_json: options.AsJson = False,
    junit: options.Junit = None,
    html: options.Html = None,
) -> None:
    """Run an evaluation, and print the report and any verdict.

    Calls PHRASEGATE_URL, or else starts a service of its own. Exits 0 for pass or no policy,
    1 for fail, 2 for a usage error, 3 for inconclusive and 4 for a run that broke.
    """
    clear_files(junit, html)
    flags = Flags(
        files or [],
        task=task,
        type=task_type,
        labels=labels,
        positive_label=positive_label,
        instructions=instruction or [],
        variants=variants,
        variants_column=variants_column,
        dataset=dataset,
        read=read or [],
        monitor=monitor,
        probes=probes_of(counterfactual or [], reminder, pressure=pressure),
    )
    generation = generation_flags(generate_variants, paraphrase_model)
    if evaluation and (flags != Flags([]) or model or resume or generation):
        raise InvalidRequest("--evaluation takes the place of a request. It may have --policy.")
    is_gate = context.info_name == "gate"
    with junit_if_broken(junit):
        outcome = (
            evaluate.judge_stored(evaluation, policy, is_gate=is_gate)
            if evaluation
            else evaluate.run_request(flags, model, policy, resume, generation, is_gate=is_gate)
        )
    outcome.write_files(junit, html)
    outcome.show(as_json=as_json)
    if not as_json:
        show_effects(outcome.runs)
    outcome.explain()
    raise typer.Exit(outcome.exit_code)


cli.command()(fuzz)


@cli.command("variants")
def generate(
    instruction: Annotated[str, typer.Argument(help="The wording to start from.")],
    n: Annotated[int, typer.Option("-n", help="How many, counting the original.")] = 8,
    labels: options.Labels = None,
    answer: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=WORDING", help="How the instruction words a label."),
    ] = None,
    task_type: options.Type = None,
    kinds: Annotated[
        str | None, text_option("The kinds of change, such as typos,role. Default: all.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The random seed.")] = 0,
    model: Annotated[str | None, text_option("A model that writes paraphrases.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Generate variants of one instruction for review. --variants reads what --json prints."""
    request = {"instruction": instruction, "n": n, "type": task_type, "seed": seed, "model": model}
    print_variants(request, labels, kinds, answer or [], as_json=as_json)


for _library_command in (library.upload, library.store, library.delete):
    cli.command()(_library_command)


@cli.command()
def compare(
    evaluations: Annotated[list[str], typer.Argument(help="Ids, each task's baseline first.")],
    group_by: Annotated[str | None, typer.Option(help="A metadata key to group runs by.")] = None,
    metric: Annotated[str | None, typer.Option(help="Default: the primary metric.")] = None,
    as_json: options.AsJson = False,
    html: options.Html = None,
) -> None:
    """Compare stored evaluations, with paired intervals for their differences."""
    if len(evaluations) < 2:
        raise InvalidRequest("Give two ids or more. To see one run: phrasegate run --evaluation ID")
    clear_files(html)
    with connect() as client:
        comparison = fetch_comparison(client, evaluations, group_by, metric)
    Outcome[Evaluation]([], comparison).write_files(None, html)
    if as_json:
        print(json.dumps(comparison.model_dump(mode="json"), indent=2))
    else:
        show_comparison(make_console(), comparison)


@cli.command()
def demo(as_json: options.AsJson = False, html: options.Html = None) -> None:
    """Show how wording moves a small model's results on synthetic cases. Any verdict exits 0."""
    clear_files(html)
    outcome = evaluate.run_demo()
    outcome.show(as_json=as_json)
    outcome.write_files(None, html)
    outcome.explain(can_resume=False)
    if outcome.exit_code is Exit.BROKE:
        raise typer.Exit(Exit.BROKE)
    make_console(stderr=as_json).print(f"\n{ABOUT_MODEL}", style="bold", soft_wrap=True)


def main() -> None:
    # At the default of 700, looking for cycles slows both start-up and a busy worker.
    gc.set_threshold(50_000)
    try:
        cli()
    except PhrasegateError as error:
        make_console(stderr=True).print(plain(f"Error: {error.message}"), soft_wrap=True)
        sys.exit(Exit.of(error))
    except Exception:
        # Python's own exit code, 1, would read as a failed gate.
        configure_logging("error")
        structlog.get_logger(__name__).exception("the command broke")
        sys.exit(Exit.BROKE)
