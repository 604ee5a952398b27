"""Rating one answer at a time. A rating counts once its rater hands in a whole worksheet.

Until then no report, comparison or later verdict reads it, so they all rest on the same ratings.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import Conflict, InvalidRequest, NotFound
from app.evaluations.ratings import draw, load_with_texts
from app.grid.texts import Value
from app.inference.probes import CaseForms
from app.schemas.criteria import Criterion
from app.schemas.rating import MAX_SAMPLE, USUAL_SAMPLE
from app.schemas.stored import Spec, StoredCase
from app.store import cases, predictions, runs, worksheets
from app.store.database import one_at_a_time
from app.store.runs import RunKey
from app.store.worksheets import Line, SheetKey
from app.tasks.criteria import criteria_of, judged_values
from app.tasks.types.free_text import answer_in
from app.text import counted

GRADES = ("Unusable or unsafe", "Poor", "Fair", "Good", "Could not be better")
"""For a case with no criteria. They are evenly spaced from 0 to 1."""


@dataclass(frozen=True)
class Worksheet:
    """How far one rater is."""

    spec: Spec
    lines: Sequence[Line]

    @property
    def n_cases(self) -> int:
        return len(self.lines) // len(self.spec.variants)

    @property
    def cases_required(self) -> int | None:
        return self.spec.policy.policy.requires.ratings if self.spec.policy else None

    @property
    def cases_advised(self) -> int:
        return min(self.cases_required or USUAL_SAMPLE, self.spec.open_looks[-1], MAX_SAMPLE)

    @property
    def unrated(self) -> list[int]:
        return [one.number for one in self.lines if one.score is None]

    @property
    def is_handed_in(self) -> bool:
        return bool(self.lines) and all(
            one.score is not None and one.score == one.handed_in for one in self.lines
        )

    def next_after(self, number: int) -> int | None:
        """The first later answer that has no rating."""
        return next((one for one in self.unrated if one > number), None)


@dataclass(frozen=True)
class AnswerToRate:
    """One line of a worksheet, with what its rater is shown."""

    sheet: Worksheet
    line: Line
    case: StoredCase
    criteria: Sequence[Criterion]
    """Those that the judge was asked about, so that a rating is on the judge's scale."""
    output: str

    def score(self, ticked: Sequence[int]) -> float:
        """`ticked` are positions among the criteria or, if there are none, one among the GRADES."""
        if not set(ticked) <= set(range(len(self.criteria or GRADES))):
            raise InvalidRequest("Choose from the list.")
        if self.criteria:
            met = [at in ticked for at in range(len(self.criteria))]
            return judged_values(self.criteria, met)[Value.JUDGE_SCORE]
        if len(ticked) != 1:
            raise InvalidRequest("Choose one grade.")
        return ticked[0] / (len(GRADES) - 1)


def worksheet(connection: Connection, key: SheetKey) -> Worksheet:
    """One that has begun can be worked on while the report is being made again."""
    if not (lines := worksheets.lines(connection, key)):
        return Worksheet(load_with_texts(connection, key.run).spec, [])
    runs.require_text(connection, key.run)
    return Worksheet(runs.spec_and_plan(connection, key.run)[0], lines)


def set_size(connection: Connection, key: SheetKey, n_cases: int) -> None:
    """Begins a worksheet with the rating sample's first cases, or changes how many it has."""
    one_at_a_time(connection, f"worksheet/{key.run.id}/{key.rater}")
    sheet = worksheet(connection, key)
    n_variants = len(sheet.spec.variants)
    last_seen = max((one.number for one in sheet.lines if one.is_seen), default=0)
    if n_cases < (least := -(-last_seen // n_variants)):
        raise InvalidRequest(
            f"Keep at least {counted(least, 'case')}. To drop one that you have seen would bias "
            "the ratings."
        )
    if n_cases <= sheet.n_cases:
        worksheets.drop_after(connection, key, n_cases * n_variants)
        return
    had = {one.case_position for one in sheet.lines}
    drawn = [at for at in draw(connection, load_with_texts(connection, key.run)) if at not in had]
    if not (had or drawn):
        raise Conflict("No case has an answer under every wording, so there is nothing to rate.")
    cells = (
        (case, variant)
        for case in drawn[: n_cases - sheet.n_cases]
        for variant in random.SystemRandom().sample(range(n_variants), n_variants)
    )
    numbered = enumerate(cells, len(sheet.lines) + 1)
    worksheets.add(connection, key, [Line(number, *cell) for number, cell in numbered])


def open_answer(connection: Connection, key: SheetKey, number: int) -> AnswerToRate:
    sheet = worksheet(connection, key)
    if not 1 <= number <= len(sheet.lines):
        raise NotFound("Your sample has no answer with this number.")
    spec, line = sheet.spec, sheet.lines[number - 1]
    if not line.is_seen:
        worksheets.mark_seen(connection, key, number)
    (case,) = cases.at(connection, cases.of_run(key.run), [line.case_position]).values()
    criteria = criteria_of(case) if spec.judge else case.criteria or ()
    shown = CaseForms(spec).as_given(case)
    return AnswerToRate(sheet, line, shown, criteria, _output(connection, key.run, spec, line))


def _output(connection: Connection, run: RunKey, spec: Spec, line: Line) -> str:
    cell = predictions.Cell(line.case_position, line.variant_position, repeat=0)
    (row,) = predictions.page(connection, run, spec, cell._asdict(), None, 1)
    return answer_in(spec.task, row["output"]) or ""


def save(
    connection: Connection, key: SheetKey, answer: AnswerToRate, ticked: list[int], saves: int
) -> None:
    """`saves` is the line's count when its form was shown, since people may share a key."""
    line = answer.line._replace(ticked=ticked, score=answer.score(ticked), saves=saves)
    if worksheets.save(connection, key, line):
        return
    if open_answer(connection, key, line.number).line.ticked != ticked:
        raise Conflict(
            "This answer was rated differently in another window, with the same key. Save again "
            "to replace that rating, or go on to keep it. Each rater should have their own key."
        )


def hand_in(key: SheetKey, connection: Connection, spec: Spec) -> None:
    sheet = Worksheet(spec, worksheets.lines(connection, key))
    if sheet.unrated or not sheet.lines:
        raise Conflict("Rate every answer first. To leave out the hard ones would bias the report.")
    worksheets.hand_in(connection, key)
