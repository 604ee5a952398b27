"""Reads predictions that were made elsewhere."""

from collections.abc import Mapping, Sequence

from app.errors import InvalidRequest, listed, quoted
from app.schemas.exchange import Generation
from app.schemas.options import Options
from app.schemas.prediction import SuppliedPrediction
from app.schemas.task import Case, Task, Variant
from app.store.predictions import Cell, Result
from app.tasks.classification import Classifier, Outcome
from app.tasks.labels import Labels, wordings


def read_supplied(
    predictions: Sequence[SuppliedPrediction],
    task: Task,
    variants: Sequence[Variant],
    cases: Sequence[Case],
    options: Options,
) -> list[Result]:
    """Cells that are left out stay empty, and the report counts them as unsupplied."""
    case_positions = {str(case.id): position for position, case in enumerate(cases)}
    variant_positions = {variant.id: position for position, variant in enumerate(variants)}
    classifiers = [Classifier(task, wordings(task, variant)) for variant in variants]
    are_outputs = predictions[0].output is not None
    results: dict[Cell, Result] = {}
    for index, given in enumerate(predictions):
        field = f"predictions[{index}]"
        variant = given.variant or variants[0].id
        if given.variant is None and len(variants) > 1:
            raise InvalidRequest("Say which variant this is for.", field=f"{field}.variant")
        cell = Cell(
            _position(case_positions, given.case, "case", field),
            _position(variant_positions, variant, "variant", field),
            given.repeat,
        )
        if given.repeat >= options.repeats:
            raise InvalidRequest(
                f"Repeats count from 0, and options.repeats is {options.repeats}.",
                field=f"{field}.repeat",
            )
        if cell in results:
            raise InvalidRequest(
                f"A duplicate: case {quoted(given.case)} already has a prediction under "
                f"{quoted(variant)}.",
                field=field,
            )
        outcome = _outcome(given, task, classifiers[cell.variant_position], field)
        if (given.output is not None) != are_outputs:
            raise InvalidRequest(
                "Give scores for all predictions, or outputs for all.", field=field
            )
        results[cell] = Result(cell, outcome)
    return list(results.values())


def _position(positions: Mapping[str, int], name: str, kind: str, field: str) -> int:
    if name not in positions:
        raise InvalidRequest(
            f"There is no {kind} {quoted(name)}. The ids are: {listed(positions)}.",
            field=f"{field}.{kind}",
        )
    return positions[name]


def _outcome(given: SuppliedPrediction, task: Task, classifier: Classifier, field: str) -> Outcome:
    match given.score, given.scores, given.output:
        case None, None, str(output):
            return classifier.read(Generation(output))
        case float(score), None, None:
            if not task.is_binary:
                raise InvalidRequest(
                    "With more than two labels, give `scores` by label.", field=f"{field}.score"
                )
            return classifier.from_score(score)
        case None, dict(scores), None:
            by_label = Labels(task).rekey(scores, f"{field}.scores")
            if len(by_label) < len(task.labels) or not any(by_label.values()):
                raise InvalidRequest(
                    f"Give a score for each of {listed(task.labels)}, not all of them 0.",
                    field=f"{field}.scores",
                )
            return classifier.from_weights([by_label[label] for label in task.labels])
    raise InvalidRequest("Give exactly one of score, scores and output.", field=field)
