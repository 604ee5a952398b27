"""Reads predictions that were made elsewhere, from a table of their own or from the cases'."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from app.errors import InvalidRequest, quoted
from app.importers.dataset import ImportedCases
from app.importers.source import Source, fault, validated
from app.importers.tables import names
from app.importers.tables.answer_table import AnswerTable, keys_of
from app.importers.tables.cells import BadCell, as_text, cell
from app.importers.tables.kinds import TABLES
from app.importers.tables.missing import SOMETIMES_MISSING
from app.importers.tables.names import normalised
from app.schemas.importing import HowRead, ReadOptions
from app.schemas.prediction import SuppliedPrediction

_NO_SCORE = SOMETIMES_MISSING | {"", "#N/A", "?", "-", "."}
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass(frozen=True)
class Scale:
    """What a file's scores run between, and whether a high one means the negative or the worse."""

    low: float = 0
    high: float = 1
    invert: bool = False

    def probability(self, score: float) -> float:
        share = (score - self.low) / (self.high - self.low)
        return 1 - share if self.invert else share

    def read(self, value: Any) -> float | None:
        """A cell's score, from 0 to 1. None if it is blank."""
        if (text := as_text(value).strip()) in _NO_SCORE or text == "null":
            return None
        if self.high >= 1000 and _THOUSANDS.fullmatch(text):
            raise BadCell("has a comma that could mark thousands. Write the numbers without.")
        try:
            score = float(text.replace(",", ".").removesuffix("%"))
        except ValueError:
            raise BadCell("must hold a number, or be blank.") from None
        if text.endswith("%") and self.high == 1:
            score /= 100
        if not self.low <= score <= self.high:
            raise BadCell(
                f"holds a score that is not from {self.low:g} to {self.high:g}. Give the scale as "
                "`range`, or as --score-range LOW,HIGH."
            )
        return self.probability(score)

    def check_fits(self, file: str, scores: Sequence[float]) -> None:
        """Refuses a file with no scores, or whose scores were from 0 to 1 before rescaling."""
        if not scores:
            raise fault(file, "every score is blank. Save it again with its scores.")
        ends = sorted(map(self.probability, (0, 1)))
        if self.low < 1 and self.high >= 10 and all(ends[0] <= one <= ends[1] for one in scores):
            raise fault(file, "every score is from 0 to 1. Leave out `range`, or --score-range.")


def read_predictions(
    source: Source,
    column: str | None = None,
    id_column: str | None = None,
    scale: Scale = Scale(),
    *,
    cases_id: str | None = None,
    variant_column: str | None = None,
    output_column: str | None = None,
    score_column: str | None = None,
) -> list[SuppliedPrediction]:
    """The predictions in a table. A row with a blank score and no output gives none.

    `column` holds outputs if it has a usual name for them or `score_column` is given, and otherwise
    scores. `cases_id` is the cases' own id column.
    """
    header = [id_column or "case", cases_id, column or "score", "output"]
    header += [variant_column, output_column, score_column]
    # A reply of `null` is the model's own word.
    table = AnswerTable.read(source, "prediction", header, real_values=["null"])
    outputs, scores = _value_columns(table, column, output_column, score_column)
    keys = table.case_and_variant(id_column, variant_column, cases_id)
    keys["repeat"] = table.only(names.CELL["repeat"], "Keep only the one that names the repeat.")
    if not keys["case"]:
        raise table.refusal("it needs a column `case`, or the `id_column` of the cases' ids.")
    if not (outputs or scores):
        raise table.refusal(
            "it needs a column `score` or `output`, or the scores' `column`, or an `output_column`."
        )
    if not scores and scale != Scale():
        raise fault(
            source.name,
            "`invert` and `range` are for scores, and it holds replies. If it has their scores "
            "too, set `score_column`.",
        )
    found = []
    for row in table.rows:
        score = cell(row, scores, scale.read)
        output = cell(row, outputs, as_text) if outputs else None
        if outputs or score is not None:
            parts = keys_of(row, keys) | {"score": score, "output": output}
            found.append(validated(SuppliedPrediction, row.place, **parts))
    if scores:
        scale.check_fits(source.name, [one.score for one in found if one.score is not None])
    return found


def scores_of_cases(
    files: Sequence[Source], options: ReadOptions, column: str, scale: Scale
) -> list[SuppliedPrediction]:
    """The scores in one column of the cases' own files, under the ids that an upload gives them."""
    imported = ImportedCases(
        files, options.model_copy(update={"field_columns": [f"score={column}"]})
    )
    found = {}
    try:
        for case in imported.cases:
            try:
                score = scale.read(case.fields["score"])
            except BadCell as problem:
                cause = f"the column {quoted(column)} {problem}"
                raise fault(f"{files[0].name}, case {quoted(str(case.id))}", cause) from None
            if score is not None:
                found[str(case.id)] = score
    except InvalidRequest as error:
        raise InvalidRequest(
            error.message.replace("`field_columns`", "the scores' `column`")
        ) from None
    scale.check_fits(files[0].name, list(found.values()))
    return [SuppliedPrediction(case=case, score=score) for case, score in found.items()]


def require_ids(how: HowRead) -> None:
    """Refuses cases numbered by row if an ignored column may hold the ids that predictions use."""
    is_table = how.format in TABLES or "text" in how.columns
    if how.ignored_columns and is_table and "id" not in how.columns:
        raise InvalidRequest(
            "Predictions are joined to cases by id, and no column of the cases was taken as "
            "their id. Give the dataset an `id_column`."
        )


def guess_score_column(source: Source) -> str:
    """The one column of a table that has a usual name for scores."""
    table = AnswerTable.read(source, "case", ["score"])
    if not (column := table.column("score_column", None, names.SCORES)):
        raise table.refusal("set `score_column`.")
    return column


def _value_columns(
    table: AnswerTable, column: str | None, output_column: str | None, score_column: str | None
) -> tuple[str | None, str | None]:
    """The columns of outputs and of scores. Only `score_column` gives a prediction both."""
    if column and output_column:
        raise table.refusal("`column` and `output_column` exclude each other. Keep one.")
    if not (output_column or score_column):
        found = table.column("column", column, names.SCORES | names.OUTPUTS)
        return (found, None) if normalised(found or "") in names.OUTPUTS else (None, found)
    scores = table.named("score_column", score_column) if score_column else None
    option = "column" if column else "output_column"
    outputs = table.column(option, column or output_column, names.OUTPUTS)
    if outputs in (None, scores):
        raise table.refusal("`score_column` scores the outputs. Name theirs as `output_column`.")
    return outputs, scores
