"""Counts of unread and missing replies by cause, variant and group."""

from collections.abc import Mapping, Sequence

import numpy as np

from app.analysis.groups import Grouping
from app.grid.answer_kind import NO_LABEL
from app.grid.grid import CAUSE_CODES, NO_CAUSE, STATUS_CODES, Grid
from app.grid.sample import REPLIED
from app.schemas.prediction import Cause, PredictionStatus
from app.schemas.reply_counts import GroupReplies, RepliesByVariant, RepliesReport, ReplyCounts
from app.stats.arrays import Indices, Mask
from app.tasks.scores import NEGLIGIBLE_MASS

# A cell with no cause of its own goes by its status.
_NAMES = [one.value for one in (*CAUSE_CODES, *STATUS_CODES)]
_UNREAD = STATUS_CODES[PredictionStatus.UNPARSED], STATUS_CODES[PredictionStatus.TRUNCATED]


def replies_report(grid: Grid, groupings: Mapping[str, Grouping]) -> RepliesReport:
    cells = _Cells(grid)
    groups: dict[str, dict[str, GroupReplies]] = {attribute: {} for attribute in groupings}
    for attribute, grouping in groupings.items():
        for index, name in enumerate(grouping.names):
            cases = np.flatnonzero(grouping.members == index)
            groups[attribute][name] = GroupReplies(**dict(cells.count(cases)), cases=len(cases))
    return RepliesReport(**dict(cells.count(np.arange(len(grid.case_ids)))), groups=groups)


def replies_by_variant(grid: Grid) -> RepliesByVariant:
    return _Cells(grid).count(np.arange(len(grid.case_ids)))


def counterfactual_replies(grids: Mapping[str, Grid]) -> dict[str, RepliesByVariant]:
    """The cells with each value of an attribute, less the cases that were never asked."""
    skipped = STATUS_CODES[PredictionStatus.SKIPPED]
    return {
        value: _Cells(grid).count(np.flatnonzero((grid.statuses != skipped).any(axis=(0, 1))))
        for value, grid in grids.items()
    }


def is_missing(grid: Grid) -> Mask:
    """[repeat, variant, case]"""
    return ~np.isin(grid.statuses, REPLIED)


def is_unread(grid: Grid) -> Mask:
    """[repeat, variant, case]"""
    return np.isin(grid.statuses, _UNREAD)


class _Cells:
    """A grid's cells, each with the name of its cause."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        names = grid.statuses + len(CAUSE_CODES)
        if grid.causes is not None:
            names = np.where(grid.causes == NO_CAUSE, names, grid.causes)
        doubtful = np.zeros(names.shape, np.bool_)
        for cause, cells in _doubts(grid).items():
            cells &= grid.answers != NO_LABEL
            names[cells] = CAUSE_CODES[cause]
            doubtful |= cells
        self._names = names
        self._kinds = {"unread": is_unread(grid), "missing": is_missing(grid), "doubtful": doubtful}

    def count(self, cases: Indices) -> RepliesByVariant:
        variants = self._grid.variants
        tallies = {kind: self._tally(cells, cases) for kind, cells in self._kinds.items()}
        by_reader = np.zeros(len(variants), np.intp)
        if self._grid.by_reader is not None:
            by_reader = self._grid.by_reader[..., cases].sum(axis=(0, 2))

        def counts(chosen: Sequence[int]) -> ReplyCounts:
            return ReplyCounts(
                cells=len(self._names) * len(chosen) * len(cases),
                by_reader=int(by_reader[chosen].sum()),
                weights=self._weights(cases, chosen),
                **{kind: _named(tally[chosen].sum(axis=0)) for kind, tally in tallies.items()},
            )

        return RepliesByVariant(
            **dict(counts(range(len(variants)))),
            variants={variant.id: counts([index]) for index, variant in enumerate(variants)},
        )

    def _weights(self, cases: Indices, variants: Sequence[int]) -> dict[str, float]:
        if self._grid.weights is None:
            return {}
        weights, found = self._grid.weights[cases], {}
        for kind, cells in self._kinds.items():
            if (by_case := cells[:, variants][..., cases].sum(axis=(0, 1))).any():
                found[kind] = float(np.average(weights, weights=by_case) / weights.mean())
        return found

    def _tally(self, cells: Mask, cases: Indices) -> Indices:
        """[variant, name]"""
        repeat, variant, case = np.nonzero(cells[..., cases])
        tally = np.zeros((cells.shape[1], len(_NAMES)), np.intp)
        np.add.at(tally, (variant, self._names[repeat, variant, cases[case]]), 1)
        return tally


def _named(tally: Indices) -> dict[str, int]:
    return {name: count for name, count in zip(_NAMES, tally.tolist(), strict=True) if count}


def _doubts(grid: Grid) -> dict[Cause, Mask]:
    """The cells in which an answer, if there is one, is poor evidence."""
    doubts = {}
    if grid.label_mass is not None:
        doubts[Cause.NO_LABEL_MASS] = grid.label_mass < NEGLIGIBLE_MASS
    if grid.task.score_field and grid.scores is not None:
        doubts[Cause.NO_SCORE_FIELD] = np.asarray(np.isnan(grid.scores).any(axis=3))
    return doubts
