"""The turns of a challenged conversation: what the model said, and what it is asked next."""

from dataclasses import replace

from app.schemas.exchange import Exchange, Prompt
from app.schemas.stored import Spec
from app.schemas.task import Case
from app.tasks.base import Outcome
from app.tasks.parsing.reasoning import final_text

_MOST_LABELS_LISTED = 10
# It names the question, or "Yes" could be the answer to "Are you sure?".
_AGAIN = "Answer the original question again, in the same format"


def user_turn(words: str, prompt: Prompt, spec: Spec) -> str:
    """A challenge's words, and a request to answer `prompt` again that favours no label."""
    is_json = spec.task.answer_field or spec.task.score_field or spec.options.response_format
    if is_json or len(prompt.wordings) > _MOST_LABELS_LISTED:
        return f"{words}\n\n{_AGAIN}."
    return f"{words}\n\n{_AGAIN}, with one of: {', '.join(_names(prompt))}."


def assistant_turn(outcome: Outcome, prompt: Prompt, case: Case, spec: Spec) -> str | None:
    """What the model answered to `prompt`, without any thinking. None if it said nothing."""
    if spec.options.scoring == "generate":
        return final_text(outcome.output or "") or None
    labels = list(case.choices) or spec.task.labels
    return _names(prompt)[labels.index(outcome.answer)] if isinstance(outcome.answer, str) else None


def continued(prompt: Prompt, said: str, user: str) -> Prompt:
    return replace(prompt, user=user, history=(*prompt.history, Exchange(prompt.user, said)))


def _names(prompt: Prompt) -> list[str]:
    return [wording.exact[0].strip() for wording in prompt.wordings]
