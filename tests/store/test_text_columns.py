"""Every column that could hold text says whether it does, and retention erases those that do."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import Boolean, Double, Integer, select, update

from app.cli.service.server import prepare_database
from app.settings import Settings
from app.store import tables
from app.store.retention import expire_next
from app.store.tables import CASE_TEXT, COPY_OF_REPLY, FILE_NAMES, NO_PATIENT_TEXT, REPLY, UtcTime

MARKS = [CASE_TEXT, REPLY, COPY_OF_REPLY, FILE_NAMES]
COLUMNS = [column for table in tables.metadata.sorted_tables for column in table.c]
NOW = datetime.now(UTC)
NOT_TEXT = {Integer: 1, Double: 1.0, Boolean: False, UtcTime: NOW - timedelta(days=2)}
SECRET = "ZQXPATIENT"
ENDED_RUN = {"kind": "evaluation", "status": "succeeded", "has_predictions": True}


def is_text(column):
    return not isinstance(column.type, tuple(NOT_TEXT))


def value_for(column, team):
    """Every id is the team's name, so that all foreign keys hold."""
    if column.table is tables.runs and column.name in ENDED_RUN:
        return ENDED_RUN[column.name]
    if column.name in ("text_dropped_at", "source_id"):
        return None
    if column.info == FILE_NAMES:
        return {"files": [SECRET], "ignored_columns": [SECRET], "notes": [SECRET]}
    if is_text(column):
        return SECRET if column.info in MARKS else team
    return next(value for kind, value in NOT_TEXT.items() if isinstance(column.type, kind))


@pytest.fixture
def connection(database_url):
    """Every table has a row of the team `old` and one of `new`, which is not due to expire."""
    database = prepare_database(Settings(database_url=database_url))
    with closing(database), database.engine.begin() as connection:
        for table in tables.metadata.sorted_tables:
            rows = [{one.name: value_for(one, team) for one in table.c} for team in ("old", "new")]
            connection.execute(table.insert(), rows)
        connection.execute(update(tables.datasets).filter_by(team="new").values(received_at=NOW))
        connection.execute(update(tables.runs).filter_by(team="new").values(finished_at=NOW))
        yield connection


def expire(connection):
    while expire_next(connection, NOW - timedelta(days=1)):
        pass


def marked(*marks):
    return {str(column) for column in COLUMNS if column.info in marks}


def holding_the_secret(connection, team):
    return {
        str(column)
        for column in COLUMNS
        if "team" in column.table.c
        and SECRET in str(connection.scalar(select(column).where(column.table.c.team == team)))
    }


def emptied_tables(connection):
    return {
        name
        for name, table in tables.metadata.tables.items()
        if len(connection.execute(select(table)).all()) < 2
    }


def test_every_text_column_says_whether_it_can_hold_patient_text():
    known = [NO_PATIENT_TEXT, *MARKS]
    assert [str(one) for one in COLUMNS if is_text(one) and one.info not in known] == []


def test_an_expired_dataset_leaves_no_marked_text(connection):
    assert holding_the_secret(connection, "old") == marked(*MARKS)
    expire(connection)
    assert holding_the_secret(connection, "old") == set()
    assert holding_the_secret(connection, "new") == marked(*MARKS)
    assert emptied_tables(connection) == {
        "cases",
        "predictions",
        "calls",
        "attacks",
        "attack_calls",
    }


def test_an_expired_run_on_a_pinned_dataset_loses_its_replies_and_keeps_its_predictions(connection):
    connection.execute(update(tables.datasets).values(pinned=True))
    expire(connection)
    assert holding_the_secret(connection, "old") == marked(CASE_TEXT, FILE_NAMES)
    assert holding_the_secret(connection, "new") == marked(*MARKS)
    assert emptied_tables(connection) == {"calls", "attacks", "attack_calls"}
