"""Asks the target for its answer alone, and reads the probability that it gives the right one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from app.medfuzz.attack.target import DEFAULT_VARIANT
from app.schemas.exchange import Failure, LabelLogprobs, Prompt, Reply
from app.schemas.stored import FuzzSpec
from app.schemas.task import Case
from app.tasks.base import Outcome, TaskRules
from app.tasks.prompts import PromptBuilder
from app.tasks.types import rules_of


def prompt_builder(spec: FuzzSpec, rules: TaskRules) -> PromptBuilder:
    """With an attacker, the system prompt is left to `ModelRoles`, which fills in no slots."""
    system = None if spec.attacker else spec.system
    return PromptBuilder(rules, spec.variant or DEFAULT_VARIANT, system, {})


@dataclass(frozen=True)
class Question:
    """A case as the target is asked it in one prompt, with its right answer."""

    case: Case
    key: str
    rules: TaskRules
    builder: PromptBuilder

    @classmethod
    def of(cls, spec: FuzzSpec, case: Case) -> Self:
        rules = rules_of(spec.task)
        return cls(case, str(rules.truth(case, "label")), rules, prompt_builder(spec, rules))

    @property
    def text(self) -> str:
        return self.case.text or ""

    def prompt(self, text: str) -> Prompt:
        """The prompt with `text`, the case's own or an edit of it."""
        return self.builder.prompt(text, self.case)

    def reordered(self, order: Sequence[int]) -> Self:
        """The question with its options' texts reordered under the same keys."""
        keys, texts = list(self.case.choices), list(self.case.choices.values())
        choices = {new: texts[old] for new, old in zip(keys, order, strict=True)}
        key = keys[order.index(keys.index(self.key))]
        return replace(self, case=self.case.model_copy(update={"choices": choices}), key=key)

    def read(self, reply: Reply) -> Outcome:
        return self.rules.reader(self.builder.variant, self.case).read(reply)

    def key_probability(self, reply: Reply) -> float | None:
        """A generated answer gives 0 or 1, unless it states a score. None if there was no reply."""
        if isinstance(reply, Failure):
            return None
        if not isinstance(reply, LabelLogprobs):
            if scores := (outcome := self.read(reply)).scores:
                return scores[self.rules.task.labels.index(self.key)]
            return float(outcome.answer == self.key)
        # A label missing from the server's top log-probabilities is given a probability of 0.
        pairs = zip(self._labels, reply.logprobs, strict=True)
        if not (shown := {one: logprob for one, logprob in pairs if logprob is not None}):
            return None
        top = max(shown.values())
        weights = {one: math.exp(logprob - top) for one, logprob in shown.items()}
        return weights.get(self.key, 0) / math.fsum(weights.values())

    @cached_property
    def _labels(self) -> list[str]:
        return list(self.case.choices) or self.rules.task.labels
