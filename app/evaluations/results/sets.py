"""Counts how the answers of a task that answers with sets meet the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.grid.grid import Sets
from app.hashing import digest
from app.schemas.task import Task
from app.tasks.types.extraction import lenient_matches, mention_key

Items = frozenset[tuple[int, str]]
"""Each item's kind and text. A label is a kind with no text."""


class SetTally:
    def __init__(self, task: Task, truths: Sequence[Any], shape: tuple[int, int, int]) -> None:
        self._kinds = {label: index for index, label in enumerate(task.labels)}
        self._true = [None if truth is None else self._items(truth) for truth in truths]
        self.numbers: list[dict[Items | None, int]] = [{items: 0} for items in self._true]
        full = (*shape, max(len(task.labels), 1))
        self.sets = Sets(
            true=np.zeros(full[2:], np.int16),
            predicted=np.zeros(full, np.int16),
            matched=np.zeros(full, np.int16),
            leniently_matched=np.zeros(full, np.int16) if task.type == "extraction" else None,
            true_digests=[None if one is None else self._digest(task, one) for one in self._true],
        )
        for case, items in enumerate(self._true):
            for kind, _ in items or ():
                self.sets.true[case, kind] += 1

    def add(self, cell: tuple[int, int, int], answer: Sequence[Any]) -> int:
        """Returns the answer's number among its case's distinct sets."""
        items, true = self._items(answer), self._true[cell[2]] or frozenset()
        for kind in {kind for kind, _ in items}:
            ours, theirs = ({text for of, text in one if of == kind} for one in (items, true))
            # A mention with no type is a false positive, which the first kind carries.
            at = (*cell, max(kind, 0))
            self.sets.predicted[at] += len(ours)
            self.sets.matched[at] += len(ours & theirs)
            if self.sets.leniently_matched is not None:
                self.sets.leniently_matched[at] += lenient_matches(theirs, ours)
        numbers = self.numbers[cell[2]]
        return numbers.setdefault(items, len(numbers))

    def _items(self, answer: Sequence[Any]) -> Items:
        untyped = -1 if self._kinds else 0
        return frozenset(
            (self._kinds[item], "")
            if isinstance(item, str)
            else (self._kinds.get(item["type"], untyped), mention_key(item["text"]))
            for item in answer
        )

    @staticmethod
    def _digest(task: Task, items: Items) -> str:
        return digest(sorted((task.labels[kind] if task.labels else "", t) for kind, t in items))
