"""The command `phrasegate fuzz`, which starts a MedFuzz run and shows its report."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli import options
from app.cli.display.console import make_console, tell
from app.cli.display.fuzz import show_flips
from app.cli.display.outcome import Outcome, clear_files, junit_if_broken
from app.cli.options import text_option
from app.cli.request.files import resolve_files
from app.cli.request.flags import DATASET_ALONE, dataset_of, names_in, request_file_among
from app.cli.request.request_file import is_document, read_policy
from app.cli.request.uploads import Uploads, opened
from app.cli.service.client import Client, Json, without_none
from app.cli.service.connection import connect
from app.cli.service.runs import FUZZ_RUNS, run_all, stored_run
from app.documents import read_document
from app.errors import Faults, InvalidRequest
from app.importers.details import read_details
from app.schemas.attack import AttackPage
from app.schemas.fuzz_run import FuzzRun
from app.schemas.policy import STORED_NAME
from app.text import plain

_ROLES = ("model", "attacker", "judge")
_EDITS_HELP = "rewrite, sentence or library. Default: rewrite with an attacker, else library."


def _count(help: str) -> Any:
    return typer.Option(help=help, metavar="N")


def fuzz(
    files: options.Files = None,
    model: Annotated[str | None, text_option("The model under test.")] = None,
    attacker: Annotated[str | None, text_option("The model that writes the edits.")] = None,
    edits: Annotated[str | None, text_option(_EDITS_HELP, "KIND")] = None,
    library: Annotated[
        Path | None, typer.Option(help="Your own details: a table, a text file, YAML or JSON.")
    ] = None,
    task: Annotated[str | None, text_option("A stored task or, with --labels, a name.")] = None,
    labels: options.Labels = None,
    instruction: Annotated[str | None, text_option("The wording to ask about notes with.")] = None,
    judge: Annotated[str | None, text_option("Rejects edits that alter the right answer.")] = None,
    policy: options.Policy = None,
    turns: Annotated[int | None, _count("The most edits in one attack. Default 5.")] = None,
    details_per_turn: Annotated[int | None, _count("Details tried in a turn. Default 8.")] = None,
    replicates: Annotated[int | None, _count("Attacks on each case. Default 5.")] = None,
    tested_flips: Annotated[int | None, _count("The most flips to test. Default 10.")] = None,
    controls: Annotated[int | None, _count("Control edits per tested flip. 0: no test.")] = None,
    budget: Annotated[int | None, _count("The most model calls.")] = None,
    max_tokens: Annotated[int | None, _count("The most tokens in a reply. Default 512.")] = None,
    dataset: options.Dataset = None,
    read: options.Read = None,
    monitor: options.Monitor = None,
    fuzz_run: Annotated[str | None, text_option("Show or judge a stored run.", "ID")] = None,
    resume: Annotated[str | None, text_option("Continue this request's run.", "ID")] = None,
    save_as: Annotated[str | None, text_option("Keep the flips as a dataset.", "NAME")] = None,
    flips: Annotated[
        int, typer.Option(min=0, max=1000, metavar="N", help="Print flips, with their case text.")
    ] = 0,
    as_json: options.AsJson = False,
    junit: options.Junit = None,
    html: options.Html = None,
) -> None:
    """Test whether irrelevant patient details change a model's answers, as in MedFuzz.

    The details come from a library, or an attacker model writes them. The exit codes are those of
    `run`.
    """
    clear_files(junit, html)
    if save_as is not None and not re.fullmatch(STORED_NAME, save_as):
        raise InvalidRequest(
            "--save-as takes a name of up to 100 letters, digits, dots, hyphens and underscores, "
            "which starts with a letter or a digit, such as hard-cases."
        )
    chosen = read_policy(policy) if policy else None
    fields = without_none(model=model, attacker=attacker, judge=judge, instruction=instruction)
    fields |= without_none(dataset=dataset, monitor=monitor, task=task)
    if labels:
        name = task or (files[0].stem if files else dataset or "task")
        fields["task"] = {"name": name, "labels": names_in(labels)}
    if library:
        fields["library"] = _read_library(library)
    settings = without_none(edits=edits, turns=turns, details_per_turn=details_per_turn)
    settings |= without_none(replicates=replicates, tested_flips=tested_flips, controls=controls)
    settings |= without_none(budget=budget, max_tokens=max_tokens)
    if fuzz_run and (files or fields or settings or read or resume):
        raise InvalidRequest("--fuzz-run takes the place of a request. It may have --policy.")
    if dataset and (files or read):
        raise InvalidRequest(DATASET_ALONE)
    request, folder = (
        ({"options": settings}, Path())
        if fuzz_run or dataset or (task and not (files or labels))
        else _request(files or [], read or [], settings)
    )
    request |= fields | without_none(policy=chosen)
    if isinstance(given := request.get("library"), str):
        request["library"] = _read_library(folder / given)
    models = [str(request[role]) for role in _ROLES if request.get(role)]
    with junit_if_broken(junit), connect(models) as client:
        if fuzz_run:
            ended = stored_run(client, FUZZ_RUNS, fuzz_run, chosen)
        else:
            with Uploads(client, shows_text=False) as uploads:
                resolve_files(uploads, [request], folder, faults := Faults())
                faults.raise_any()
                (ended,) = run_all(client, FUZZ_RUNS, [request], resume)
        outcome = Outcome([ended])
        outcome.write_files(junit, html)
        outcome.show(as_json=as_json)
        if flips:
            path = f"{FUZZ_RUNS.of(ended.id)}/attacks?outcome=flipped&limit={flips}"
            show_flips(make_console(stderr=as_json), AttackPage(**client.call("GET", path)).items)
        if save_as:
            make_console(stderr=True).print(plain(_save_dataset(client, ended, save_as)))
    outcome.explain()
    raise typer.Exit(outcome.exit_code)


def _request(files: list[Path], read: list[str], settings: Json) -> tuple[Json, Path]:
    """Returns the request, and the folder that its paths are relative to."""
    if not files:
        raise InvalidRequest("Give a request file, or files of cases.")
    if not (file := request_file_among(files, read)):
        return {"dataset": dataset_of(files, read), "options": settings}, Path()
    request = read_document(file)
    if isinstance(own := request.get("options", {}), dict):
        request["options"] = own | settings
    return request, file.parent


def _read_library(path: Path) -> Json:
    if is_document(path):
        document = read_document(path)
        return document["library"] if document.keys() == {"library"} else document
    with opened(path) as source:
        found = read_details(source, tell)
    return {
        category: [one.model_dump(exclude_defaults=True) for one in details]
        for category, details in found.items()
    }


def _save_dataset(client: Client, run: FuzzRun, name: str) -> str:
    """Saves the flips, and returns a line to print. A refusal does not change the exit code."""
    try:
        dataset = client.call("POST", f"{FUZZ_RUNS.of(run.id)}/dataset", {"name": name})
    except InvalidRequest as error:
        return f"Warning: no dataset was saved. {error}"
    return f"Saved {dataset['n_cases']:,} fuzzed cases as the dataset {name}."
