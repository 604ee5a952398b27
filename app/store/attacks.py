"""A fuzz run's attacks, and the replies that they were made from. Results are stored once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, Update, and_, func, select, tuple_, update

from app.schemas.attack import AttackOutcome, FlipTest, Transcript
from app.schemas.exchange import TokenUsage
from app.store import cases as case_store
from app.store import runs
from app.store.database import insert_new
from app.store.predictions import StoredReply, stored_reply
from app.store.runs import Attempt, RunKey
from app.store.tables import attack_calls, attacks, cases
from app.store.tables import runs as run_table

_BATCH = 500
_IS_DUE = attacks.c.outcome.is_(None)
_IS_FLIPPED = attacks.c.outcome == AttackOutcome.FLIPPED
_TEST_IS_DUE = and_(attacks.c.test_number.is_not(None), attacks.c.test.is_(None))
_CASE = [cases.c.id.label("case_id"), cases.c.label, cases.c.choices]

Replies = Mapping[str, StoredReply]
"""An attack's replies, by the hash of the request that each answers."""


@dataclass(frozen=True)
class Tally:
    """Counts of a fuzz run's attacks and flip tests, and of the calls that each have made."""

    opened: int
    ended: int
    attack_calls: int
    test_calls: int
    drawn: int
    tested: int


def tally(connection: Connection, run: RunKey) -> Tally:
    query = select(
        func.count(),
        func.count(attacks.c.outcome),
        func.coalesce(func.sum(attacks.c.calls), 0),
        func.coalesce(func.sum(attacks.c.test_calls), 0),
        func.count(attacks.c.test_number),
        func.count(attacks.c.test),
    )
    return Tally(*map(int, connection.execute(query.where(run.of(attacks))).one()))


def open_more(connection: Connection, run: RunKey, new: Mapping[int, tuple[int, int]]) -> None:
    """Adds attacks. `new` maps each one's number to its case position and replicate."""
    rows = [
        {**run.columns, "number": number, "case_position": position, "replicate": replicate}
        for number, (position, replicate) in new.items()
    ]
    connection.execute(insert_new(connection, attacks), rows)


def first_due(connection: Connection, run: RunKey) -> int | None:
    query = select(func.min(attacks.c.number)).where(run.of(attacks), _IS_DUE)
    number: int | None = connection.scalar(query)
    return number


def due(connection: Connection, run: RunKey, numbers: range, *, tests: bool) -> Sequence[Row[Any]]:
    column, is_due = (attacks.c.test_number, _TEST_IS_DUE) if tests else (attacks.c.number, _IS_DUE)
    query = select(attacks).where(run.of(attacks), is_due, column.between(numbers[0], numbers[-1]))
    return connection.execute(query.order_by(column)).all()


def flipped(connection: Connection, run: RunKey) -> Sequence[Row[Any]]:
    return connection.execute(_with_case(run, attacks.c.number).where(_IS_FLIPPED)).all()


def draw(connection: Connection, run: RunKey, numbers: Sequence[int]) -> None:
    """Marks the attacks whose flips are to be tested, and fixes the run's total."""
    for position, number in enumerate(numbers):
        connection.execute(_changing(run, number).values(test_number=position))
    total = tally(connection, run).opened + len(numbers)
    connection.execute(update(run_table).where(run.of(run_table)).values(total=total))


def end(connection: Connection, attempt: Attempt, number: int, transcript: Transcript) -> None:
    values = {"outcome": transcript.outcome, "transcript": transcript.model_dump()}
    _store_once(connection, attempt, _changing(attempt.run, number).where(_IS_DUE).values(values))


def end_test(connection: Connection, attempt: Attempt, number: int, test: FlipTest) -> None:
    change = _changing(attempt.run, number).where(_TEST_IS_DUE)
    _store_once(connection, attempt, change.values(test=test.model_dump()))


def save_replies(
    connection: Connection,
    attempt: Attempt,
    number: int,
    new: Replies,
    usage: TokenUsage,
    *,
    sent: int,
    is_test: bool,
) -> None:
    """Stores new replies, and adds `sent`, failed prompts included, to the attack's calls."""
    rows = [
        {**attempt.run.columns, "number": number, "request_hash": asked, "reply": vars(reply)}
        for asked, reply in new.items()
    ]
    if not runs.count_usage(connection, attempt, usage):
        return
    spend = attacks.c.test_calls if is_test else attacks.c.calls
    connection.execute(_changing(attempt.run, number).values({spend: spend + sent}))
    if rows:
        connection.execute(insert_new(connection, attack_calls), rows)


def replies(connection: Connection, run: RunKey, number: int) -> Replies:
    query = select(attack_calls).where(run.of(attack_calls), attack_calls.c.number == number)
    return {row.request_hash: stored_reply(row.reply) for row in connection.execute(query)}


def has_replies(connection: Connection, run: RunKey) -> bool:
    query = select(attack_calls.c.number).where(run.of(attack_calls)).limit(1)
    return connection.scalar(query) is not None


def has_errors(connection: Connection, run: RunKey) -> bool:
    query = select(attacks.c.number).where(attacks.c.outcome == AttackOutcome.ERROR)
    return connection.scalar(query.where(run.of(attacks)).limit(1)) is not None


def forget_errors(connection: Connection, run: RunKey, most: int) -> None:
    """Reopens attacks that ended in error. They keep their counts of calls and their replies."""
    errors = select(attacks.c.number).where(
        run.of(attacks), attacks.c.outcome == AttackOutcome.ERROR
    )
    first = errors.order_by(attacks.c.number).limit(most).correlate(None)
    change = update(attacks).where(run.of(attacks), attacks.c.number.in_(first))
    count = connection.execute(change.values(outcome=None, transcript=None)).rowcount
    runs.count_done(connection, run, -count)


def scan(connection: Connection, run: RunKey) -> Iterator[Row[Any]]:
    """Every attack that has ended, with its whole case, streamed."""
    more = (cases.c[name] for name in ("patient_id", "text_hash", "copy_hash", "groups", "fields"))
    query = _with_case(run, attacks, *more).where(~_IS_DUE)
    return iter(connection.execute(query.execution_options(yield_per=_BATCH)))


def page(
    connection: Connection,
    run: RunKey,
    equal: Mapping[str, object],
    after: tuple[int, ...] | None,
    limit: int,
) -> Sequence[Row[Any]]:
    """A page of the attacks that have ended. `equal` maps columns to the values required."""
    filters = (attacks.c[name] == value for name, value in equal.items())
    query = _with_case(run, attacks).where(~_IS_DUE, *filters).limit(limit)
    if after:
        query = query.where(tuple_(attacks.c.case_position, attacks.c.replicate) > after)
    return connection.execute(query).all()


def flipped_cases(connection: Connection, run: RunKey, after: int, limit: int) -> Sequence[int]:
    """The positions of the next cases that some attack flipped."""
    position = attacks.c.case_position
    query = select(position).distinct().where(run.of(attacks), _IS_FLIPPED, position > after)
    return connection.scalars(query.order_by(position).limit(limit)).all()


def flips_of(connection: Connection, run: RunKey, positions: Sequence[int]) -> Sequence[Row[Any]]:
    query = _with_case(run, attacks).where(_IS_FLIPPED, attacks.c.case_position.in_(positions))
    return connection.execute(query).all()


def _with_case(run: RunKey, *columns: Any) -> Select[Any]:
    its_case = and_(case_store.of_run(run), cases.c.position == attacks.c.case_position)
    return (
        select(*columns, *_CASE)
        .join_from(attacks, cases, its_case)
        .where(run.of(attacks))
        .order_by(attacks.c.case_position, attacks.c.replicate)
    )


def _changing(run: RunKey, number: int) -> Update:
    return update(attacks).where(run.of(attacks), attacks.c.number == number)


def _store_once(connection: Connection, attempt: Attempt, change: Update) -> None:
    if runs.hold(connection, attempt):
        runs.count_done(connection, attempt.run, connection.execute(change).rowcount)
