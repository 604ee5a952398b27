"""Any number of the task's labels."""

import json
from collections.abc import Sequence

from app.errors import InvalidRequest
from app.schemas.exchange import Failure, Generation, Reply, Wording
from app.schemas.options import Aggregate
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Case, Task, Variant
from app.tasks.base import Outcome, TaskRules, unite
from app.tasks.labels import Labels, wordings
from app.tasks.lists import find_json, says_nothing
from app.tasks.replies import CUT_OFF, ReplyParser, final_text


class Multilabel(TaskRules):
    default_max_tokens = 128

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._labels = Labels(task)

    def truth(self, case: Case, field: str) -> list[str] | None:
        if case.label in (None, ""):
            return None
        given = case.label if isinstance(case.label, list) else [str(case.label)]
        names = [item for item in given if isinstance(item, str)]
        if len(names) < len(given):
            raise InvalidRequest("Give a list of labels, not of mentions.", field=field)
        chosen = {self._labels.named(name, field) for name in names if name}
        return [label for label in self.task.labels if label in chosen]

    def reader(self, variant: Variant, case: Case) -> "_LabelListReader":
        return _LabelListReader(self.task, wordings(self.task, variant))

    def shown(self, variant: Variant, truth: list[str]) -> str:
        named = zip(self.task.labels, wordings(self.task, variant), strict=True)
        return "; ".join(wording.exact[0] for label, wording in named if label in truth) or "None"


class _LabelListReader:
    def __init__(self, task: Task, wordings: Sequence[Wording]) -> None:
        self._labels = task.labels
        self._parser = ReplyParser(wordings)

    def read(self, reply: Reply) -> Outcome:
        if isinstance(reply, Failure):
            return Outcome(PredictionStatus.FAILED, reason=reply.reason)
        assert isinstance(reply, Generation)
        text = final_text(reply.text)
        if text is None or reply.cut_off:
            return Outcome(PredictionStatus.TRUNCATED, output=reply.text, reason=CUT_OFF)
        data = find_json(text)
        chosen, is_about_labels = self._parser.all_labels(
            text if data is None else json.dumps(data, ensure_ascii=False, default=str)
        )
        is_empty = data == [] or (isinstance(data, dict) and [] in data.values())
        if not (is_about_labels or is_empty or says_nothing(text)):
            reason = "The reply names no label, and does not say that none applies."
            return Outcome(PredictionStatus.UNPARSED, output=reply.text, reason=reason)
        answer = [self._labels[index] for index in sorted(chosen)]
        return Outcome(PredictionStatus.SCORED, answer, output=reply.text)

    def combine(self, chunks: Sequence[Outcome], aggregate: Aggregate) -> Outcome:
        return unite(chunks)
