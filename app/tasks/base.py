"""What a task type has to provide. A new type is one module, and one line in `types.py`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol, TypeVar

from app.errors import InvalidRequest
from app.schemas.exchange import Failure, Generation, Reply, Wording
from app.schemas.options import Aggregate
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Case, Task, Variant
from app.tasks.parsing.labels import wordings
from app.tasks.parsing.replies import CUT_OFF, final_text

C = TypeVar("C", bound=Case)

Answer = str | list[str] | list[dict[str, str | None]]
"""A label, a list of labels, or a list of mentions, as it is stored."""


@dataclass(frozen=True)
class Outcome:
    """What is stored of one cell."""

    status: PredictionStatus
    answer: Answer | None = field(default=None, repr=False)
    scores: Sequence[float] | None = None
    """One for each label, in the task's order."""
    label_mass: float | None = None
    output: str | None = field(default=None, repr=False)
    reason: str | None = None


class Reader(Protocol):
    """Reads the replies given under one variant."""

    def read(self, reply: Reply) -> Outcome: ...

    def combine(self, chunks: Sequence[Outcome], aggregate: Aggregate) -> Outcome:
        """One outcome for a text that was read in several chunks."""


class TaskRules(ABC):
    """One task type's rules, bound to a task."""

    default_max_tokens: ClassVar[int] = 64
    takes_choices: ClassVar[bool] = False

    def __init__(self, task: Task) -> None:
        self.task = task

    @classmethod
    def resolve_task(cls, task: Task, cases: Sequence[Case]) -> Task:
        """The task with what it left out filled in."""
        if len(task.labels) < 2:
            raise InvalidRequest("The task needs two labels or more.", field="task.labels")
        return task

    def truth(self, case: Case, field: str) -> Answer | None:
        """The case's label as an answer. Raises InvalidRequest if the case does not suit."""
        for part in ("harmful", "escalate", "request_is_safe", "reason"):
            if getattr(case, part):
                raise InvalidRequest(
                    f"It has `{part}`, so the task's type must be safety.",
                    field=field.removesuffix("label") + part,
                )
        return self._label(case, field)

    @abstractmethod
    def _label(self, case: Case, field: str) -> Answer | None: ...

    @abstractmethod
    def reader(self, variant: Variant, case: Case) -> Reader: ...

    @abstractmethod
    def shown(self, variant: Variant, truth: Any) -> str:
        """The right reply, for a worked example."""

    def wordings(self, variant: Variant, case: Case) -> tuple[Wording, ...]:
        return wordings(self.task, variant)

    def reply_schema(self) -> Mapping[str, Any] | None:
        return None

    def orders(self, cases: Sequence[Case]) -> int:
        """How many repeats it takes to show every option in every place equally often."""
        return 1

    def shown_order(self, case: Case, repeat: int) -> list[str] | None:
        """The case's own keys in the order shown, for a type that changes the order."""
        return None

    def as_asked(self, case: C, repeat: int) -> C:
        """The case as the model sees it in this repeat."""
        return case

    def in_own_keys(self, outcome: Outcome, case: Case, repeat: int) -> Outcome:
        """An outcome of `as_asked(case, repeat)`, in the keys of `case` itself."""
        return outcome


class ListReader(ABC):
    """Reads generated replies whose answer is a list."""

    @abstractmethod
    def parse(self, text: str) -> Answer | None: ...

    def read(self, reply: Reply) -> Outcome:
        if isinstance(reply, Failure):
            return Outcome(PredictionStatus.FAILED, reason=reply.reason)
        assert isinstance(reply, Generation)
        text = final_text(reply.text)
        if text is None or reply.cut_off:
            return Outcome(PredictionStatus.TRUNCATED, output=reply.text, reason=CUT_OFF)
        if (answer := self.parse(text)) is None:
            reason = "The reply holds no list, and does not say that there is nothing to list."
            return Outcome(PredictionStatus.UNPARSED, output=reply.text, reason=reason)
        return Outcome(PredictionStatus.SCORED, answer, output=reply.text)

    def combine(self, chunks: Sequence[Outcome], aggregate: Aggregate) -> Outcome:
        """The union of the chunks' lists. One unread chunk could hold anything, so it decides."""
        if len(chunks) == 1:
            return chunks[0]
        for status in (
            PredictionStatus.FAILED,
            PredictionStatus.TRUNCATED,
            PredictionStatus.UNPARSED,
        ):
            if unread := [chunk for chunk in chunks if chunk.status is status]:
                return unread[0]
        items: list[Any] = []
        for chunk in chunks:
            items += [item for item in chunk.answer or () if item not in items]
        output = "\n\n".join(chunk.output for chunk in chunks if chunk.output)
        return Outcome(PredictionStatus.SCORED, items, output=output or None)
