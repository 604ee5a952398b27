"""Uploads or reads the files that a request names by path, since the service cannot open them."""

from pathlib import Path
from typing import Self, TypeVar

from pydantic import FiniteFloat, ValidationError, model_validator

from app.cli.display.console import tell
from app.cli.request.request_file import few_shots
from app.cli.request.uploads import Uploads, opened, opened_cases
from app.cli.service.client import Json
from app.documents import read_document
from app.errors import Faults, InvalidRequest
from app.importers.instructions import read_instructions
from app.importers.predictions import Scale, read_predictions, require_ids, scores_of_cases
from app.importers.ratings import read_ratings
from app.schemas.base import Input, Key
from app.schemas.dataset import Dataset
from app.schemas.importing import WAYS_TO_TEXT

_I = TypeVar("_I", bound=Input)


class VariantsFile(Input):
    """Where a request's `variants` are to be read from."""

    file: Path
    column: Key | None = None
    row: Key | None = None
    factors: tuple[Key, ...] = ()


class _ScoresFile(Input):
    """A table with a row for each answer."""

    column: Key | None = None
    id_column: Key | None = None
    variant_column: Key | None = None
    invert: bool = False
    range: tuple[FiniteFloat, FiniteFloat] = (0, 1)

    @model_validator(mode="after")
    def _rises(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("its `range` goes from the lowest score to the highest")
        return self

    @property
    def scale(self) -> Scale:
        return Scale(*self.range, self.invert)


class PredictionsFile(_ScoresFile):
    """Where a request's `predictions` are to be read from. With no `file`, it is the dataset's."""

    file: Path | None = None
    output_column: Key | None = None
    score_column: Key | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if not (self.file or self.column):
            raise ValueError("it needs a `file`, or a `column` of the dataset's files")
        if not self.file and (self.variant_column or self.output_column or self.score_column):
            raise ValueError("it needs a `file` for the columns of variants, outputs and scores")
        return self


class RatingsFile(_ScoresFile):
    """Where people's ratings are to be read from."""

    file: Path

    def read(self, folder: Path, cases_id: str | None = None) -> list[Json]:
        with opened(folder / self.file) as source:
            given = self.column, self.id_column, self.scale
            found = read_ratings(
                source, *given, cases_id=cases_id, variant_column=self.variant_column, tell=tell
            )
        return [one.model_dump(exclude_defaults=True) for one in found]


def resolve_files(uploads: Uploads, requests: list[Json], folder: Path, faults: Faults) -> None:
    """Uploads each `dataset` that has `files`, and reads the other parts that name a file.

    A part with a fault stays as it is, so that the others can still be checked.
    """
    for holder in (*requests, *few_shots(requests)):
        table = dataset = None
        with faults.caught():
            if isinstance(given := holder.get("variants"), dict):
                holder["variants"] = read_variants(given, folder)
        with faults.caught():
            if isinstance(given := holder.get("predictions"), dict):
                table = described(PredictionsFile, "predictions", given)
        with faults.caught():
            if table and not table.file:
                _take_scores_from_cases(holder, table, folder)
                _upload(uploads, holder, folder, table.column)
            elif (dataset := _upload(uploads, holder, folder)) and "predictions" in holder:
                require_ids(dataset.how_read)
        cases_id = dataset.how_read.columns.get("id") if dataset else None
        if table and table.file:
            with faults.caught(), opened(folder / table.file) as source:
                columns = table.model_dump(
                    include={"variant_column", "output_column", "score_column"}
                )
                found = read_predictions(
                    source, table.column, table.id_column, table.scale, cases_id=cases_id, **columns
                )
                holder["predictions"] = [one.model_dump(exclude_defaults=True) for one in found]
        with faults.caught():
            if isinstance(given := holder.get("ratings"), dict):
                holder["ratings"] = described(RatingsFile, "ratings", given).read(folder, cases_id)


def described(shape: type[_I], part: str, given: Json) -> _I:
    try:
        return shape.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        cause = " ".join([*(f"`{name}`:" for name in first["loc"][:1]), first["msg"]])
        keys = ", ".join(f"`{name}`" for name in shape.model_fields)
        raise InvalidRequest(
            f"`{part}` is a list, or has some of {keys}. {cause.replace('Value error,', 'Here')}."
        ) from None


def _upload(
    uploads: Uploads, holder: Json, folder: Path, score_column: str | None = None
) -> Dataset | None:
    if not isinstance(given := holder.get("dataset"), dict):
        return None
    is_new = not uploads.has_sent(given)
    dataset = uploads.send(given, folder, score_column)
    if is_new and not (dataset.names or dataset.pinned):  # Otherwise someone means to keep it.
        tell(f"  They stay stored until: phrasegate delete dataset {dataset.id}")
    holder["dataset"] = dataset.id
    return dataset


def _take_scores_from_cases(request: Json, table: PredictionsFile, folder: Path) -> None:
    if not isinstance(given := request.get("dataset"), dict) or "sample" in given:
        raise InvalidRequest(
            "A column of scores is read from the files of cases, so give those, with no `sample`."
        )
    ignored = given.get("ignore_columns") or []
    given = given | {"ignore_columns": [*(ignored if isinstance(ignored, list) else [ignored])]}
    if given.keys().isdisjoint(WAYS_TO_TEXT):
        given["no_text"] = True
    if table.id_column:
        given["id_column"] = table.id_column
    with opened_cases(given, folder) as (files, options):
        found = scores_of_cases(files, options, str(table.column), table.scale)
    request["dataset"] = given | {"ignore_columns": [*given["ignore_columns"], table.column]}
    request["predictions"] = [one.model_dump(exclude_defaults=True) for one in found]


def read_variants(given: Json, folder: Path) -> list[Json]:
    table = described(VariantsFile, "variants", given)
    path = folder / table.file
    if table == VariantsFile(file=table.file) and (saved := _saved_variants(path)):
        return saved
    with opened(path) as source:
        found = read_instructions(source, table.column, table.row, table.factors)
    return [one.model_dump(exclude_defaults=True) for one in found]


def _saved_variants(path: Path) -> list[Json] | None:
    """Reads a file that `variants --json` wrote. The table reader would drop its `answers`."""
    if path.suffix.lower() != ".json":
        return None
    try:
        variants = read_document(path).get("variants")
    except InvalidRequest:
        return None  # It may yet be a table, whose reader names the fault.
    return variants if isinstance(variants, list) and variants else None
