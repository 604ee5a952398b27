"""Mentions taken from the text, typed or untyped. They are compared as sets of distinct texts."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from app.errors import InvalidRequest
from app.schemas.exchange import Failure, Generation, Reply, Wording
from app.schemas.options import Aggregate
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Case, Mention, Task, Variant
from app.tasks.base import Outcome, TaskRules, unite
from app.tasks.labels import Labels, fold
from app.tasks.lists import Item, parse_list
from app.tasks.replies import CUT_OFF, final_text

Mentions = list[dict[str, str | None]]

_SPACE_BY_PUNCTUATION = re.compile(r" ?([^\w ]) ?")
_SHORTEST_PART_OF_WORD = 3


def mention_key(text: str) -> str:
    """Equal for `Ataxia-telangiectasia` and a tokenised `ataxia - telangiectasia`."""
    return _SPACE_BY_PUNCTUATION.sub(r"\1", fold(text))


def as_mentions(items: Iterable[Item], types: Sequence[str]) -> Mentions:
    """Without repeats. With one type, or none, the type goes without saying."""
    distinct: dict[tuple[str, str | None], dict[str, str | None]] = {}
    for text, kind in items:
        kind = kind if len(types) > 1 else next(iter(types), None)
        distinct.setdefault((mention_key(text), kind), {"text": text, "type": kind})
    return list(distinct.values())


def lenient_matches(true: Collection[str], predicted: Collection[str]) -> int:
    """The most pairs in which one holds the other. A mention is used once, so that naming the
    whole note does not find them all."""
    from scipy.optimize import linear_sum_assignment  # Slow to import.

    if not (true and predicted):
        return 0
    overlaps = np.array([[_overlap(one, other) for other in predicted] for one in true])
    return int(overlaps[linear_sum_assignment(overlaps, maximize=True)].sum())


def _overlap(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    if len(short) >= _SHORTEST_PART_OF_WORD:
        return short in long
    return short == long or short in re.split(r"\W", long)  # "CT" is not in "infarction".


class Extraction(TaskRules):
    default_max_tokens = 256

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._types = Labels(task)

    @classmethod
    def settle(cls, task: Task, cases: Sequence[Case]) -> Task:
        return task

    def truth(self, case: Case, field: str) -> Mentions | None:
        if case.label in (None, ""):
            return None
        if not isinstance(case.label, list):
            raise InvalidRequest(
                "Give a list of mentions. For a table's cell, set label_separator.", field=field
            )
        items = []
        for given in case.label:
            text, kind = (given.text, given.type) if isinstance(given, Mention) else (given, None)
            if kind is None and len(self.task.labels) > 1:
                raise InvalidRequest("With several types, each mention needs its own.", field=field)
            kind = self._types.named(kind, field) if kind and self.task.labels else None
            items += [Item(text, kind)] if text else []
        return as_mentions(items, self.task.labels)

    def reader(self, variant: Variant, case: Case) -> "_MentionReader":
        return _MentionReader(self.task.labels, case.text or "")

    def shown(self, variant: Variant, truth: Mentions) -> str:
        is_typed = len(self.task.labels) > 1
        lines = (
            f"- {one['type']}: {one['text']}" if is_typed else f"- {one['text']}" for one in truth
        )
        return "\n" + "\n".join(lines) if truth else "None"

    def wordings(self, variant: Variant, case: Case) -> tuple[Wording, ...]:
        return tuple(Wording((label,)) for label in self.task.labels)

    def reply_schema(self) -> Mapping[str, Any]:
        item: dict[str, Any] = {"type": "string"}
        if len(self.task.labels) > 1:
            item = _object(text=item, type={"enum": self.task.labels})
        return _object(mentions={"type": "array", "items": item})


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


class _MentionReader:
    def __init__(self, types: Sequence[str], note: str) -> None:
        self._types, self._note = types, note

    def read(self, reply: Reply) -> Outcome:
        if isinstance(reply, Failure):
            return Outcome(PredictionStatus.FAILED, reason=reply.reason)
        assert isinstance(reply, Generation)
        text = final_text(reply.text)
        if text is None or reply.cut_off:
            return Outcome(PredictionStatus.TRUNCATED, output=reply.text, reason=CUT_OFF)
        items = parse_list(text, self._types, self._note)
        if items is None:
            reason = "The reply holds no list, and does not say that there is nothing."
            return Outcome(PredictionStatus.UNPARSED, output=reply.text, reason=reason)
        return Outcome(PredictionStatus.SCORED, as_mentions(items, self._types), output=reply.text)

    def combine(self, chunks: Sequence[Outcome], aggregate: Aggregate) -> Outcome:
        return unite(chunks)
