"""Refuses, before the run, a case that is too long for the context of one of the models."""

from collections.abc import Sequence

from app.errors import InvalidRequest, quoted
from app.medfuzz.attack import shortest_prompts
from app.medfuzz.run.roles import ModelRoles
from app.schemas.stored import StoredCase

LONGEST_CASES = 5


async def check_context_size(roles: ModelRoles, longest: Sequence[StoredCase]) -> None:
    max_tokens = roles.spec.options.max_tokens
    for case in longest:
        prompts = shortest_prompts(case)
        for role, backend in roles.backends.items():
            needed = await backend.count_prompt_tokens(
                roles.with_role_settings(role, prompts[role])
            )
            needed += max_tokens * (2 if role == "target" else 1)
            if role == "attacker":
                needed += await backend.count_tokens(case.text or "")
            if needed > (context := backend.info.context_tokens):
                raise InvalidRequest(
                    f"Case {quoted(case.id)} and the replies to it need {needed:,} tokens, and the "
                    f"{role} has a context of {context:,}. Shorten the case or leave it out, lower "
                    "max_tokens, or use a model with a longer context.",
                    field="dataset" if roles.spec.dataset else "cases",
                )
