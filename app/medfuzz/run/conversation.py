"""Sends one attack's prompts to the models, and stores each reply so that none is asked twice."""

from collections.abc import Awaitable, Callable, Sequence

from app.concurrency import Drain, gather
from app.errors import InvalidRequest, PromptRejected
from app.hashing import digest
from app.medfuzz.attack.models import Role
from app.medfuzz.run.roles import ModelRoles
from app.schemas.exchange import Decoding, Failure, Generation, Prompt, Reply, TokenUsage
from app.store.attacks import Replies

Save = Callable[[Replies, TokenUsage, int], Awaitable[None]]
"""Stores new replies, with the tokens that they used and the number of prompts sent."""


class Conversation:
    """Implements `Models` for one attack or flip test, replaying stored replies after a restart."""

    def __init__(
        self, roles: ModelRoles, name: object, stored: Replies, save: Save, drain: Drain
    ) -> None:
        """`name` identifies this conversation in its run, whatever the order of the cases."""
        self._asked = 0
        self._roles, self._options = roles, roles.spec.options
        self._name, self._stored, self._save, self._drain = name, stored, save, drain

    async def write(
        self, role: Role, prompt: Prompt, extra_tokens: int = 0
    ) -> Generation | Failure:
        (reply,) = await self._ask(role, [prompt], self._options.max_tokens + extra_tokens)
        assert isinstance(reply, Generation | Failure)
        return reply

    async def choose(self, prompts: Sequence[Prompt]) -> list[Reply]:
        by_logprobs = self._options.scoring == "logprobs"
        return await self._ask("target", prompts, None if by_logprobs else self._options.max_tokens)

    async def count_tokens(self, role: Role, text: str) -> int:
        return await self._roles.backends[role].count_tokens(text)

    async def fits(self, role: Role, prompt: Prompt, extra_tokens: int = 0) -> bool:
        backend = self._roles.backends[role]
        tokens = await backend.count_prompt_tokens(self._roles.with_role_settings(role, prompt))
        return tokens + self._options.max_tokens + extra_tokens <= backend.info.context_tokens

    async def _ask(
        self, role: Role, prompts: Sequence[Prompt], max_tokens: int | None
    ) -> list[Reply]:
        """Gets replies, stored or new. With no `max_tokens`, it reads the labels' probabilities."""
        # The prompt is hashed too, since later prompts change if a failed call succeeds on retry.
        hashes = [
            digest([self._options.seed, self._name, self._asked + n, role, *_texts(prompt)])
            for n, prompt in enumerate(prompts)
        ]
        self._asked += len(prompts)
        due = {
            asked: self._roles.with_role_settings(role, prompt)
            for asked, prompt in zip(hashes, prompts, strict=True)
            if asked not in self._stored
        }
        new: dict[str, Reply] = {}
        if due:
            usage = TokenUsage()
            async with self._drain.unit():
                new = dict(zip(due, await self._send(role, due, max_tokens, usage), strict=True))
                answered = {k: reply for k, reply in new.items() if not isinstance(reply, Failure)}
                await self._save(answered, usage, len(due))
        return [new.get(asked) or self._stored[asked] for asked in hashes]

    async def _send(
        self, role: Role, due: dict[str, Prompt], max_tokens: int | None, usage: TokenUsage
    ) -> Sequence[Reply]:
        backend, options = self._roles.backends[role], self._options
        temperature = {"target": options.temperature, "attacker": options.attacker_temperature}

        async def generate(asked: str, prompt: Prompt) -> Generation | Failure:
            # Sent singly: a request takes one seed, and sharing it would correlate the replies.
            decoding = Decoding(max_tokens or 1, temperature.get(role, 0), seed=int(asked[:7], 16))
            return (await backend.generate([prompt], decoding, usage))[0]

        try:
            if max_tokens is None:
                return await backend.score(list(due.values()), usage)
            return await gather(generate(*one) for one in due.items())
        except PromptRejected as rejection:
            return [rejection.failure] * len(due)
        except InvalidRequest as refusal:
            if role == "attacker" and refusal.field == "options.temperature":
                field = "options.attacker_temperature"
                message = refusal.message.replace(refusal.field, field)
                raise InvalidRequest(message, field=field) from None
            raise


def _texts(prompt: Prompt) -> list[str]:
    """What can differ between an attack's prompts. A system prompt may hold the case."""
    return [prompt.user, prompt.system] if prompt.system else [prompt.user]
