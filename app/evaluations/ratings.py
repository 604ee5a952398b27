"""Draws the answers for people to rate, and finds the answers that ratings are for."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from app.errors import InvalidRequest, listed, quoted
from app.evaluations.results.finished import FinishedEvaluation, load_finished
from app.hashing import digest
from app.inference.probes import CaseForms
from app.schemas.rating import CellToRate, Rating, RatingSample
from app.schemas.stored import Spec
from app.selection.shuffling import rating_order
from app.store import cases, predictions, ratings, runs, selections
from app.store.runs import RunKey
from app.tasks.judge_questions import as_shown
from app.tasks.types import rules_of
from app.tasks.types.free_text import answer_in
from app.text import without_point_zero


def draw(connection: Connection, finished: FinishedEvaluation) -> list[int]:
    """The positions of the cases that can be rated, in the order in which they are drawn.

    The draw is fixed, so a larger sample extends a smaller one and none can be drawn again.
    """
    run, spec = finished.key, finished.spec
    ids = cases.ids(connection, cases.of_run(run))
    used = selections.get(connection, run, spec).first(finished.report.cases.total).positions
    answered = predictions.first_answers(connection, run, spec)
    in_order = (used[turn] for turn in rating_order([ids[at] for at in used], spec))
    variants = range(len(spec.variants))
    return [at for at in in_order if all((at, one) in answered for one in variants)]


def rating_sample(connection: Connection, run: RunKey, n_cases: int) -> RatingSample:
    finished = load_with_texts(connection, run)
    spec, drawn = finished.spec, draw(connection, finished)[:n_cases]
    found, forms = cases.at(connection, cases.of_run(run), drawn), CaseForms(spec)
    texts = {at: as_shown(forms.as_given(case)) or None for at, case in found.items()}
    first = {"case_position": drawn, "repeat": 0, "form": 0}
    items: dict[int, list[CellToRate]] = {position: [] for position in drawn}
    for row in predictions.page(connection, run, spec, first, None, n_cases * len(spec.variants)):
        case = found[position := row["case_position"]]
        cell = CellToRate(
            cell=_code(run.id, position, row["variant_position"]),
            case=case.id,
            text=texts[position],
            reference=case.reference,
            criteria=case.criteria or [],
            output=answer_in(spec.task, row["output"]) or "",
        )
        items[position].append(cell)
    shuffled = (sorted(own, key=lambda one: one.cell) for own in items.values())
    return RatingSample(items=[one for own in shuffled for one in own])


def store_ratings(connection: Connection, run: RunKey, spec: Spec, given: Sequence[Rating]) -> None:
    ids = cases.ids(connection, cases.of_run(run))
    answered = predictions.first_answers(connection, run, spec)
    ratings.add(connection, run, locate(given, spec, ids, answered, run.id))


def locate(
    given: Sequence[Rating],
    spec: Spec,
    case_ids: Sequence[str],
    answered: Collection[tuple[int, int]],
    run_id: str = "",
) -> ratings.Scores:
    """Refuses them all if any is for no answer, or for the same answer as another."""
    by_case = {name: at for at, name in enumerate(case_ids)}
    by_variant = {one.id: at for at, one in enumerate(spec.variants)}
    has_codes = run_id and any(one.cell for one in given)
    by_code = {_code(run_id, *cell): cell for cell in answered} if has_codes else {}
    scores: dict[tuple[int, int], float] = {}
    for index, one in enumerate(given):
        field = f"ratings[{index}]"
        if one.cell:
            if (cell := by_code.get(one.cell)) is None:
                cause = f"The cell {quoted(one.cell)} is not in this evaluation's rating sample."
                raise InvalidRequest(cause, field=f"{field}.cell")
        else:
            name = one.case if one.case in by_case else without_point_zero(one.case or "")
            variant = one.variant or (spec.variants[0].id if len(by_variant) == 1 else "")
            if name not in by_case:
                cause = f"There is no case {quoted(name)}." if name else "Give `case` or `cell`."
                raise InvalidRequest(cause, field=f"{field}.case")
            if variant not in by_variant:
                cause = f"The variant must be one of: {listed(by_variant)}."
                raise InvalidRequest(cause, field=f"{field}.variant")
            if (cell := (by_case[name], by_variant[variant])) not in answered:
                cause = f"Case {quoted(name)} has no answer under {quoted(variant)} to rate."
                raise InvalidRequest(cause, field=field)
        if cell in scores:
            cause = "It rates the same answer as an earlier one. Give the mean of several raters."
            raise InvalidRequest(cause, field=field)
        scores[cell] = one.score
    return scores


def load_with_texts(connection: Connection, run: RunKey) -> FinishedEvaluation:
    """A finished free-text evaluation whose answers are still stored."""
    finished = load_finished(connection, run)
    if not rules_of(finished.spec.task).answer_kind.is_text:
        raise InvalidRequest(
            f"It is for free text, and this evaluation's task is {finished.spec.task.type}."
        )
    runs.require_text(connection, run)
    return finished


def _code(run_id: str, case: int, variant: int) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"r{digest([run_id, case, variant])[:12]}"
