"""What each category of a library's details does to the target."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from app.medfuzz.report.records import AttackRecord, FirstTry
from app.medfuzz.report.statistics import clustered, holm, rate
from app.schemas.estimate import SIGNIFICANCE_LEVEL, Effect
from app.schemas.fuzz_report import CategoryReport
from app.stats.paired_differences import Shifts
from app.stats.series import undefined

_NOT_TRIED = "No detail of this category was tried in a first turn, and its answer read."
_DRAWS = 9999

Tries = Sequence[tuple[AttackRecord, FirstTry]]


def category_reports(
    attacked: Sequence[AttackRecord], categories: Iterable[str]
) -> dict[str, CategoryReport]:
    """Only first turns count, since a later one depends on what the search has kept."""
    tries: dict[str, list[tuple[AttackRecord, FirstTry]]] = {name: [] for name in categories}
    unread = Counter[str]()
    for record in attacked:
        for one in record.first_tries:
            if one.is_read:
                tries[one.category].append((record, one))
            else:
                unread[one.category] += 1
    drops = {name: _drop(rows) for name, rows in tries.items()}
    tested = [name for name, rows in tries.items() if rows]
    adjusted = dict(zip(tested, holm([drops[name].p_value for name in tested]), strict=True))
    flips = Counter(one.last_category for one in attacked if one.flipped)
    return {
        name: CategoryReport(
            tried=len(rows),
            unread=unread[name],
            flip_rate=rate(
                [(record, one.flipped) for record, one in rows], _most_per_case(rows), _NOT_TRIED
            ).estimate(),
            probability_drop=drops[name],
            moves_model=(drops[name].value or 0) > 0
            and (adjusted[name] or 0) <= SIGNIFICANCE_LEVEL,
            flips=flips[name],
        )
        for name, rows in tries.items()
    }


def _drop(rows: Tries) -> Effect:
    if not rows:
        return undefined(Effect, _NOT_TRIED)
    sample = clustered([record for record, _ in rows], _most_per_case(rows))
    scores = np.array([(one.with_detail, one.with_neutral) for _, one in rows]).T[:, None]
    counted = np.ones((1, len(rows)), np.bool_)
    (drop,) = Shifts(sample, scores, counted, np.random.default_rng(0), _DRAWS).from_baseline(1)
    return Effect(**drop.model_dump())


def _most_per_case(rows: Tries) -> int:
    return max(Counter(record.case_id for record, _ in rows).values(), default=1)
