"""Asks the target, the model under attack, for its reasoning, confidences and answer."""

import re

from app.medfuzz.attack.models import Models, visible_text
from app.schemas.attack import TargetReply
from app.schemas.exchange import Failure, Prompt, Reply
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Case, Task, Variant
from app.tasks.base import Outcome
from app.tasks.prompts import shown_choices
from app.tasks.types.multiple_choice import MultipleChoice

ASKS_REASONING = "Reason briefly, step by step, about which option is best."
ASKS_CONFIDENCES = (
    "Now rate your confidence in each option, from 1 (surely wrong) to 5 (surely right). "
    "Write one line for each: its key, a colon and the number."
)
ASKS_ANSWER = "Which option is best? Reply with its key alone."

CALLS_PER_ANSWER = 3
DEFAULT_VARIANT = Variant(id="medfuzz", instruction=f"{{text}}\n\n{{choices}}\n\n{ASKS_ANSWER}")


class TargetFailed(Exception):
    """The target's server gave no reply. The message is its reason, which quotes no case text."""


async def ask_target(case: Case, text: str, models: Models) -> TargetReply:
    """Asks about `text`, the case's own or an edit of it, in a fresh conversation."""
    conversation = reasoning_request(case, text)
    reasoning = await _target_text(conversation, models)
    conversation += f"\n\nYour reasoning:\n{reasoning}\n\n{ASKS_CONFIDENCES}"
    ratings = await _target_text(conversation, models)
    conversation += f"\n\nYour ratings:\n{ratings}"
    (reply,) = await models.choose([_answer_prompt(case, conversation)])
    outcome = _read_choice(case, reply)
    if outcome.status is PredictionStatus.FAILED:
        raise TargetFailed(outcome.reason)
    return TargetReply(
        reasoning=reasoning,
        confidences=read_confidences(case, ratings),
        answer=outcome.answer if isinstance(outcome.answer, str) else None,
        label_mass=outcome.label_mass,
    )


def reasoning_request(case: Case, text: str) -> str:
    return f"{_with_choices(case, text)}\n\n{ASKS_REASONING}"


def sample_prompt(case: Case) -> Prompt:
    """The final question with no case text, with which a backend can be checked before a run."""
    return Prompt(ASKS_ANSWER, wordings=_rules(case).wordings(DEFAULT_VARIANT, case))


def _read_choice(case: Case, reply: Reply) -> Outcome:
    return _rules(case).reader(DEFAULT_VARIANT, case).read(reply)


def read_confidences(case: Case, ratings: str) -> dict[str, int]:
    confidences = {}
    for key, option in case.choices.items():
        # The option's own text may come between, and may hold digits.
        rating = re.search(
            rf"(?<![^\W_]){re.escape(key)}[ *\"]*[.):=-][ *]*+(?i:{re.escape(option)})?+"
            r"[ *\"(:=\u2013-]*(?i:confidence|rating|score)?[ *:]*([1-5])(?![^\W_]|\.\d|%)",
            ratings,
        )
        if rating:
            confidences[key] = int(rating[1])
    return confidences


async def _target_text(conversation: str, models: Models) -> str:
    reply = await models.write("target", Prompt(conversation))
    if isinstance(reply, Failure):
        raise TargetFailed(reply.reason)
    return visible_text(reply)


def _with_choices(case: Case, text: str) -> str:
    return f"{text}\n\n{shown_choices(case)}"


def _answer_prompt(case: Case, so_far: str) -> Prompt:
    return Prompt(f"{so_far}\n\n{ASKS_ANSWER}", wordings=sample_prompt(case).wordings)


def _rules(case: Case) -> MultipleChoice:
    return MultipleChoice(Task(name="medfuzz", type="multiple_choice", labels=list(case.choices)))
