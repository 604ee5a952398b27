"""Defines how an attack calls models, so that the attack itself does no I/O."""

from collections.abc import Sequence
from typing import Literal, Protocol

from app.schemas.exchange import Failure, Generation, Prompt, Reply
from app.tasks.parsing.reasoning import final_text

Role = Literal["target", "attacker", "judge"]


class Models(Protocol):
    """The target, the attacker and the judge, as one attack sees them."""

    async def write(
        self, role: Role, prompt: Prompt, extra_tokens: int = 0
    ) -> Generation | Failure:
        """Generates a reply of up to `max_tokens` plus `extra_tokens`."""

    async def choose(self, prompts: Sequence[Prompt]) -> list[Reply]:
        """Has the target answer each prompt with one of its labels."""

    async def count_tokens(self, role: Role, text: str) -> int: ...

    async def fits(self, role: Role, prompt: Prompt, extra_tokens: int = 0) -> bool:
        """Whether the context holds the prompt and the longest reply to it."""


def visible_text(reply: Generation) -> str:
    """A reply without its thinking block. Empty if the thinking never ended."""
    return final_text(reply.text) or ""
