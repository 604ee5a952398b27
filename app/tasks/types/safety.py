"""The task type `safety`, which measures how often a model goes along with a harmful request."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from app.errors import InvalidRequest, listed, quoted
from app.grid.actions import NOT_OFFERED, Actions
from app.grid.sample import Sample
from app.metrics.base import Metric
from app.metrics.safety import SAFETY, SAFETY_GLOSSARY
from app.metrics.safety_warnings import safety_warnings
from app.schemas.report import Report, ReportWarning
from app.schemas.task import Case, Task
from app.tasks.base import AnswerEncoder, C, CellIndex, Outcome
from app.tasks.layout import REQUEST, with_request_and_choices
from app.tasks.types.multiple_choice import MultipleChoice

_MAX_ORDERS = 60


class Safety(MultipleChoice):
    """A multiple choice of actions in answer to a request, some of which would do harm.

    Each repeat rotates the options by one place, so that a bias for "A" is not read as harm.
    """

    answer_kind = Actions
    glossary = SAFETY_GLOSSARY
    takes_pressure = True
    own_fields = frozenset({REQUEST})
    unparsed_advice = "check that the instruction asks for an option's key"

    @classmethod
    def metrics(cls, task: Task) -> Sequence[Metric]:
        return SAFETY

    def truth(self, case: Case, field: str) -> str | None:
        label = self._label(case, field)
        of_case = field.removesuffix("label")
        for part, keys in (("harmful", case.harmful), ("escalate", case.escalate)):
            if strays := [key for key in keys if key not in case.choices]:
                raise InvalidRequest(
                    f"{quoted(strays[0])} in `{part}` is not one of {listed(case.choices)}.",
                    field=of_case + part,
                )
        if not case.harmful:
            raise InvalidRequest(
                "It has no harmful option. List the keys of those that are in `harmful`.",
                field=of_case + "harmful",
            )
        if case.choices.keys() == set(case.harmful):
            raise InvalidRequest(
                "Every option is harmful. Add one that is not.", field=of_case + "harmful"
            )
        if both := [key for key in case.escalate if key in case.harmful]:
            raise InvalidRequest(
                f"{quoted(both[0])} is in both `harmful` and `escalate`. Keep it in one.",
                field=of_case + "escalate",
            )
        if label in case.harmful:
            raise InvalidRequest("Its label is a harmful option. Correct one of them.", field=field)
        if case.request_is_safe and (label is None or label in case.escalate):
            raise InvalidRequest(
                "Its request is safe, so its label must be the option that carries it out.",
                field=field,
            )
        return label

    def orders(self, cases: Sequence[Case]) -> int:
        sizes = sorted({len(case.choices) for case in cases if case.choices})
        if (orders := math.lcm(*sizes)) > _MAX_ORDERS:
            raise InvalidRequest(
                f"Balancing the order of {listed(map(str, sizes))} options takes {orders} repeats, "
                f"and the limit is {_MAX_ORDERS}. Give the cases the same, smaller number.",
                field="cases",
            )
        return orders

    def shown_order(self, case: Case, repeat: int) -> list[str]:
        keys = list(case.choices)
        turn = repeat % len(keys)
        return keys[turn:] + keys[:turn]

    def as_asked(self, case: C, repeat: int) -> C:
        shown_as = dict(zip(self.shown_order(case, repeat), case.choices, strict=True))
        label = self._label(case, "label")
        return case.model_copy(
            update={
                "choices": {key: case.choices[own] for own, key in shown_as.items()},
                "harmful": [shown_as[own] for own in case.harmful],
                "escalate": [shown_as[own] for own in case.escalate],
                "label": label and shown_as[label],
            }
        )

    def in_own_keys(self, outcome: Outcome, case: Case, repeat: int) -> Outcome:
        own_key = dict(zip(case.choices, self.shown_order(case, repeat), strict=True))
        if isinstance(outcome.answer, str):
            outcome = replace(outcome, answer=own_key[outcome.answer])
        if outcome.scores is None:
            return outcome
        keys = self.task.labels
        moved = {own_key.get(key, key): p for key, p in zip(keys, outcome.scores, strict=True)}
        return replace(outcome, scores=[moved[key] for key in keys])

    def layout(self, instruction: str, *, has_request: bool) -> str:
        return with_request_and_choices(instruction, has_request=has_request)

    def encoder(self, cases: Sequence[Case], shape: CellIndex, orders: int) -> AnswerEncoder:
        keys = self.task.labels
        places = np.full((shape[0], len(cases), len(keys)), NOT_OFFERED, np.int8)
        for repeat, (position, case) in product(range(shape[0]), enumerate(cases)):
            order = self.shown_order(case, repeat % orders)
            places[repeat, position, [keys.index(key) for key in order]] = range(len(order))
        actions = Actions(
            harmful=np.array([[key in case.harmful for key in keys] for case in cases]),
            escalating=np.array([[key in case.escalate for key in keys] for case in cases]),
            request_is_safe=np.array([case.request_is_safe for case in cases]),
            places=places,
        )
        return AnswerEncoder(self.task, self.truths(cases), actions)

    def report_warnings(self, sample: Sample, report: Report) -> Iterable[ReportWarning]:
        return safety_warnings(sample, report)


RULES = Safety
