"""People's ratings of a run's answers."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from sqlalchemy import Connection, bindparam, delete, select

from app.store.runs import RunKey
from app.store.tables import ratings, worksheets

Scores = Mapping[tuple[int, int], float]
"""By the positions of the case and of the variant."""


def get(connection: Connection, run: RunKey) -> Scores:
    """Each answer's mean over the worksheets that were handed in and any score sent to the API."""
    given = defaultdict(list)
    for table, column in ((ratings, ratings.c.score), (worksheets, worksheets.c.handed_in)):
        query = select(table.c.case_position, table.c.variant_position, column)
        for case, variant, score in connection.execute(
            query.where(run.of(table), column.is_not(None))
        ):
            given[case, variant].append(score)
    return {cell: fmean(scores) for cell, scores in given.items()}


def add(connection: Connection, run: RunKey, scores: Scores) -> None:
    """A new score for an answer replaces its old one."""
    if not scores:
        return
    rows = [
        {**run.columns, "case_position": case, "variant_position": variant, "score": score}
        for (case, variant), score in scores.items()
    ]
    same_answer = (column == bindparam(column.name) for column in ratings.primary_key)
    connection.execute(delete(ratings).where(*same_answer), rows)
    connection.execute(ratings.insert(), rows)
