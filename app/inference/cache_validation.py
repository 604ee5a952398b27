"""Decides which earlier answers a run may use. Old answers must never stand for new weights."""

from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress

from app.backends.signature import agreement
from app.errors import PromptRejected
from app.inference.cached_model import CachedModel, Question
from app.inference.context import EvalContext
from app.inference.few_shot import ExamplePool
from app.inference.prompt_samples import evenly_spaced, opening_prompts
from app.schemas.exchange import TokenUsage
from app.schemas.stored import Plan, StoredCase
from app.store import cache
from app.store.database import Database

_FIRST_CASES, _OTHER_CASES = 4, 20
_MAX_VARIANTS = 200
_MORE_CASES = 2


def cases_to_check(n_cases: int) -> list[int]:
    """The first ones too, since a trial run was often on those."""
    return sorted({*range(min(n_cases, _FIRST_CASES)), *evenly_spaced(n_cases, _OTHER_CASES)})


async def with_cache(
    database: Database,
    team: str,
    context: EvalContext,
    plan: Plan,
    sample: Sequence[StoredCase],
    pool: ExamplePool | None,
    usage: TokenUsage,
) -> Plan:
    """The plan, with the state of the model that its answers are cached under.

    An earlier state is taken only if the model still gives its answers: to the fixed questions,
    and to some of this run's own prompts.
    """
    agree = agreement(plan.backend)
    cached_model = CachedModel(context, plan, None)
    by_case = [await _questions(cached_model, case, pool) for case in sample]
    states = await database.run(cache.states_with, team, [key for one in by_case for key in one])
    if state := next((one for one in states if agree(one.signature, plan.signature)), None):
        hits = filter(None, (sorted(one.keys() & state.hits.keys()) for one in by_case))
        fullest, *others = sorted(hits, key=len, reverse=True)
        # Every variant of one case, since new weights may differ under a single wording.
        keys = [*fullest, *(one[0] for one in others[:_MORE_CASES])]
        questions = ChainMap(*by_case)
        now = await cached_model.ask_model([questions[key] for key in keys], usage)
        if agree([state.hits[key] for key in keys], now):
            return plan.model_copy(update={"model_state": state.id, "has_earlier_answers": True})
    new = await database.run(cache.add_state, team, plan.signature)
    return plan.model_copy(update={"model_state": new})


async def _questions(
    cached_model: CachedModel, case: StoredCase, pool: ExamplePool | None
) -> dict[str, Question]:
    """By cache key."""
    with suppress(PromptRejected):
        prompts = (await opening_prompts(cached_model.context, case, pool))[:_MAX_VARIANTS]
        asked = (
            cached_model.question(one, case, variant, 0, 0) for variant, one in enumerate(prompts)
        )
        return {cached_model.key(one): one for one in asked}
    return {}
