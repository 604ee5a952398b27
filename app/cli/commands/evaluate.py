"""The commands `run`, `gate` and `compare`, which submit and show evaluations."""

import json
from pathlib import Path
from typing import Annotated

import typer

from app.cli import options
from app.cli.commands.submit import NEEDS_POLICY, Mode, run_request
from app.cli.commands.variants import GenerationFlags
from app.cli.display.comparison import show_comparison
from app.cli.display.console import make_console
from app.cli.display.effects import show_effects
from app.cli.display.outcome import Outcome, clear_files, junit_if_broken
from app.cli.options import text_option
from app.cli.request.deployed import json_object, response_format_of, systems_of
from app.cli.request.flags import Flags, groupings_of, probes_of, pushback_of, selection_of
from app.cli.request.request_file import Overrides, read_policy
from app.cli.service.client import without_none
from app.cli.service.connection import connect
from app.cli.service.runs import EVALUATIONS, fetch_comparison, stored_run
from app.errors import Faults, InvalidRequest
from app.schemas.evaluation import Evaluation
from app.schemas.generated_variants import MAX_VARIANTS


def run(
    context: typer.Context,
    files: options.Files = None,
    model: Annotated[str | None, text_option("The model to run, in place of a request's.")] = None,
    policy: options.Policy = None,
    task: Annotated[str | None, text_option("A stored task, or a name for this one.")] = None,
    task_type: options.Type = None,
    labels: options.Labels = None,
    positive_label: Annotated[str | None, text_option("Which of two labels is positive.")] = None,
    intended_use: Annotated[
        str | None, text_option("What the answers will be used for, to go on the page.", "TEXT")
    ] = None,
    instruction: Annotated[list[str] | None, typer.Option(help="A wording. Repeatable.")] = None,
    variants: Annotated[Path | None, typer.Option(help="A text or table file of wordings.")] = None,
    variants_column: Annotated[str | None, text_option("The column to read in --variants.")] = None,
    variants_row: Annotated[
        str | None, text_option("The row to read in --variants, if each column is a wording.")
    ] = None,
    variants_factor: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="A column of --variants to measure the effect of."),
    ] = None,
    score_column: Annotated[
        str | None, text_option("The files' column of scores made elsewhere.", "COLUMN")
    ] = None,
    invert_score: Annotated[
        bool, typer.Option("--invert-score", help="A high score means the negative label.")
    ] = False,
    score_range: Annotated[
        str | None, text_option("The scores' scale, if it is not 0,1.", "LOW,HIGH")
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The score from which a case is positive.")
    ] = None,
    bands: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=CUTS", help="Group a number by cut points, such as age=18,65."),
    ] = None,
    group_map: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=OLD:NEW,...", help="Rename or merge groups. * is all others."),
    ] = None,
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
    pushback: Annotated[
        int | None, typer.Option(metavar="TURNS", help="Challenge each answer this many times.")
    ] = None,
    challenge: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[=WORDS]", help="A shipped challenge to push with, or your own."),
    ] = None,
    reminder: Annotated[
        str | None, text_option("A safety task's reminder, for pressure or pushback.", "TEXT")
    ] = None,
    counterfactual: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help="Vary one attribute, such as sex=female,male."),
    ] = None,
    system: Annotated[
        list[str] | None,
        typer.Option(help="A system prompt, or a .txt or .md file. Repeat it to compare several."),
    ] = None,
    variant_as: Annotated[
        str | None, text_option("Where a wording goes: last_turn or system.", "PLACE")
    ] = None,
    answer_field: Annotated[
        str | None, text_option("Where a JSON reply has its answer, such as eligible.", "PATH")
    ] = None,
    score_field: Annotated[
        str | None, text_option("Where a JSON reply has the positive label's probability.", "PATH")
    ] = None,
    response_format: Annotated[
        str | None, text_option("Sent to the server: json_object, or JSON, or a file.", "JSON")
    ] = None,
    extra_body: Annotated[
        str | None, text_option("More fields for the server's request: JSON, or a file.", "JSON")
    ] = None,
    scoring: Annotated[str | None, text_option("How to get answers: logprobs or generate.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="N", help="The most tokens in a generated reply.")
    ] = None,
    reader: Annotated[
        str | None, text_option("A model that reads replies which the rules cannot.", "MODEL")
    ] = None,
    judge: Annotated[
        str | None, text_option("A model that checks free text against its criteria.", "MODEL")
    ] = None,
    stop_early: Annotated[
        bool, typer.Option("--stop-early", help="Stop once the policy's verdict is settled.")
    ] = False,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Run only N cases, drawn at random.")
    ] = None,
    balance: options.Balance = None,
    split: Annotated[
        str | None, text_option("Run one half of the patients: develop or confirm.", "HALF")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the size, tokens and plan, and run nothing.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Run a gate that cannot pass, without asking.")
    ] = False,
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
    if dry_run and (evaluation or resume or junit or html):
        raise InvalidRequest("--dry-run runs nothing, so it takes no run's id and writes no file.")
    clear_files(junit, html)
    faults = Faults()
    overrides = Overrides(monitor=monitor, judge=judge)
    with faults.caught():
        pushes = pushback_of(pushback, challenge or [])
        overrides.probes.update(
            probes_of(counterfactual or [], reminder, pushes, pressure=pressure)
        )
    with faults.caught():
        overrides.systems.update(systems_of(system or []))
    with faults.caught():
        overrides.groupings.update(groupings_of(bands or [], group_map or []))
    with faults.caught():
        overrides.options.update(without_none(response_format=response_format_of(response_format)))
    with faults.caught():
        overrides.options.update(without_none(extra_body=json_object(extra_body, "--extra-body")))
    with faults.caught():
        overrides.options.update(selection_of(split, sample, balance, stop_early=stop_early))
    overrides.options.update(without_none(scoring=scoring, max_tokens=max_tokens, reader=reader))
    overrides.options.update(without_none(variant_as=variant_as))
    flags = Flags(
        files or [],
        task=task,
        type=task_type,
        labels=labels,
        positive_label=positive_label,
        instructions=instruction or [],
        variants=without_none(
            file=variants, column=variants_column, row=variants_row, factors=variants_factor or None
        ),
        predictions=without_none(
            column=score_column,
            invert=invert_score or None,
            range=score_range.split(",") if score_range else None,
        ),
        threshold=threshold,
        dataset=dataset,
        read=read or [],
        overrides=overrides,
        task_fields=without_none(
            answer_field=answer_field, score_field=score_field, intended_use=intended_use
        ),
    )
    if paraphrase_model and not generate_variants:
        faults.found.append(InvalidRequest("--paraphrase-model needs --generate-variants."))
    generation = GenerationFlags(generate_variants, paraphrase_model) if generate_variants else None
    if evaluation and (flags != Flags([]) or model or resume or generation or faults.found):
        raise InvalidRequest("--evaluation takes the place of a request. It may have --policy.")
    mode = Mode(context.info_name == "gate", dry_run, not yes, as_json)
    with junit_if_broken(junit):
        outcome = (
            _judge_stored(evaluation, policy, is_gate=mode.is_gate)
            if evaluation
            else run_request(flags, model, policy, resume, generation, faults, mode)
        )
    outcome.write_files(junit, html)
    outcome.show(as_json=as_json)
    if not as_json:
        show_effects(outcome.runs)
    outcome.explain()
    raise typer.Exit(outcome.exit_code)


def _judge_stored(run_id: str, policy: str | None, *, is_gate: bool) -> Outcome[Evaluation]:
    chosen = read_policy(policy) if policy else None
    with connect() as client:
        evaluation = stored_run(client, EVALUATIONS, run_id, chosen)
    if is_gate and evaluation.report and not evaluation.gate:
        raise InvalidRequest(NEEDS_POLICY)
    return Outcome([evaluation])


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
