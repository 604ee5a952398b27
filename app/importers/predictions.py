"""Reads predictions that were made elsewhere from a table."""

from typing import Any

from pydantic import ValidationError

from app.importers.reading import Reading
from app.importers.source import Source, fault, invalid
from app.importers.tables import kinds, names
from app.importers.tables.cases import cell
from app.importers.tables.cells import BadCell, as_text, as_value
from app.importers.tables.columns import Chooser
from app.importers.tables.rows import Row
from app.schemas.importing import ReadOptions
from app.schemas.prediction import SuppliedPrediction


def read_predictions(source: Source, score_column: str | None = None) -> list[SuppliedPrediction]:
    # The header is found by the names that the options give.
    usual = {"id_column": "case", "label_column": score_column or "score", "text_column": "output"}
    reading = Reading(ReadOptions().model_copy(update=usual))
    rows = list(kinds.read_rows(source, reading))
    if not rows:
        raise fault(source.name, "it holds no rows. It needs a header and one row a prediction.")
    columns = _columns(Chooser(source.name, rows, reading), score_column)
    return [_prediction(row, columns) for row in rows]


def _columns(chooser: Chooser, score_column: str | None) -> dict[str, str]:
    score = (
        chooser.named("column", score_column)
        if score_column
        else chooser.guess("column", names.SCORE)
    )
    found = {
        "score": score,
        "output": None if score else chooser.guess("column", names.OUTPUT),
        "case": chooser.guess("case", names.CASE),
        "variant": chooser.guess("variant", names.VARIANT),
        "repeat": chooser.guess("repeat", names.REPEAT),
    }
    if not found["case"]:
        raise chooser.refusal("it needs a column `case`, which holds the cases' ids.")
    if not (score or found["output"]):
        raise chooser.refusal("it needs a column `score` or `output`, or the scores' `column`.")
    return {part: column for part, column in found.items() if column}


def _prediction(row: Row, columns: dict[str, str]) -> SuppliedPrediction:
    readers = {"score": _as_score, "output": as_text}
    values = {
        part: cell(row, column, readers.get(part, as_value)) for part, column in columns.items()
    }
    try:
        return SuppliedPrediction.model_validate(values)
    except ValidationError as error:
        raise invalid(row.place, error) from None


def _as_score(value: Any) -> float:
    # A probability has no thousands, so a comma can only be the decimal mark.
    text = as_value(value).strip().replace(",", ".")
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise BadCell("must hold a probability. Remove the rows that have none.") from None
