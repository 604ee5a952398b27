"""Uploads or reads the files that a request names by path, since the service cannot open them."""

import json
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.cli.display.console import make_console, tell
from app.cli.request.request_file import few_shots
from app.cli.service.client import Client, Json
from app.documents import read_document
from app.errors import InvalidRequest, a_few, listed
from app.importers.instructions import read_instructions
from app.importers.predictions import read_predictions
from app.importers.source import Source
from app.schemas.dataset import Dataset, UploadOptions
from app.schemas.importing import HowRead
from app.text import counted, plain


def resolve_files(client: Client, requests: list[Json], folder: Path) -> None:
    """Uploads each `dataset` that has `files`, and reads the other parts that have a `file`."""
    uploaded: dict[str, Dataset] = {}
    for holder in (*requests, *few_shots(requests)):
        if isinstance(given := holder.get("dataset"), dict):
            if (key := json.dumps(given, sort_keys=True)) not in uploaded:
                uploaded[key] = dataset = upload_files(client, given, folder)
                show_dataset(dataset)
                if not (dataset.names or dataset.pinned):  # Otherwise someone means to keep it.
                    tell(f"  They stay stored until: phrasegate delete dataset {dataset.id}")
            if "predictions" in holder:
                _require_ids(uploaded[key].how_read)
            holder["dataset"] = uploaded[key].id
        for part, read in (("variants", read_variants), ("predictions", _read_predictions)):
            if isinstance(given := holder.get(part), dict):
                if not {"file"} <= given.keys() <= {"file", "column"}:
                    raise InvalidRequest(f"`{part}` is a list, or has `file` and perhaps `column`.")
                column = str(given["column"]) if given.get("column") else None
                holder[part] = read(folder / str(given["file"]), column)


def _require_ids(how: HowRead) -> None:
    """Refuses cases numbered by row if an ignored column may hold the ids that predictions use."""
    if how.ignored_columns and "text" in how.columns and "id" not in how.columns:
        raise InvalidRequest(
            "Predictions are joined to cases by id, and no column of the cases was taken as "
            "their id. Give the dataset an `id_column`."
        )


def read_variants(path: Path, column: str | None) -> list[Json]:
    if column is None and (saved := _saved_variants(path)):
        return saved
    with _opened(path) as source:
        return [one.model_dump(exclude_defaults=True) for one in read_instructions(source, column)]


def _read_predictions(path: Path, column: str | None) -> list[Json]:
    with _opened(path) as source:
        return [one.model_dump(exclude_defaults=True) for one in read_predictions(source, column)]


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    if path.is_dir():
        raise InvalidRequest(f"{path} is a folder, where one file is needed.")
    with _existing(path).open("rb") as file:
        yield Source(path.name, file)


def _saved_variants(path: Path) -> list[Json] | None:
    """Reads a file that `variants --json` wrote. The table reader would drop its `answers`."""
    if path.suffix.lower() != ".json":
        return None
    try:
        variants = read_document(path).get("variants")
    except InvalidRequest:
        return None  # It may yet be a table, whose reader names the fault.
    return variants if isinstance(variants, list) and variants else None


def upload_files(client: Client, given: Json, folder: Path) -> Dataset:
    options = dict(given)
    names = options.pop("files", None)
    if not names:
        raise InvalidRequest("`dataset` is an id or a name, or has `files`.")
    paths = [
        _existing(folder / str(one)) for one in (names if isinstance(names, list) else [names])
    ]
    with tempfile.TemporaryDirectory() as scratch:
        sent = [
            _zipped(path, Path(scratch, str(n))) if path.is_dir() else path
            for n, path in enumerate(paths)
        ]
        try:
            return Dataset.model_validate(client.upload("/datasets", sent, options))
        except InvalidRequest as error:
            raise InvalidRequest(_with_flag_hint(error.message)) from None


def _with_flag_hint(message: str) -> str:
    """Adds the `--read` flag to a message that names an upload option as the API spells it."""
    asked = re.search(r"\b[Ss]et `(\w+)`", message)
    if asked and asked[1] in UploadOptions.model_fields:
        return f"{message} (As a flag: --read {asked[1]}=...)"
    return message


def show_dataset(dataset: Dataset) -> None:
    how = dataset.how_read
    files = a_few(how.files) if how.n_files == len(how.files) else counted(how.n_files, "file")
    lines = [f"Read {counted(dataset.n_cases, 'case')} from {files}, as {how.format}."]
    if how.columns:
        lines.append("  " + "; ".join(f"{part} from {name}" for part, name in how.columns.items()))
    if how.ignored_columns:
        lines.append(f"  Ignored: {listed(how.ignored_columns)}")
    for line in (*lines, *(f"  {_with_flag_hint(note)}" for note in how.notes)):
        make_console(stderr=True).print(plain(line))


def _existing(path: Path) -> Path:
    if not path.exists():
        raise InvalidRequest(f"{path} cannot be read: there is no such file.")
    return path


def _zipped(folder: Path, scratch: Path) -> Path:
    """Zips a folder, since a corpus may have more files than a process can hold open."""
    scratch.mkdir()
    archive = scratch / f"{folder.resolve().name}.zip"
    with zipfile.ZipFile(archive, "w", strict_timestamps=False) as file:
        for path in sorted(folder.rglob("*")):
            if path.is_file():
                file.write(path, path.relative_to(folder))
    return archive
