"""Decides which cached replies a run may use, so that old answers never stand for new weights."""

from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress

from app.backends.signature import agreement
from app.errors import PromptRejected
from app.inference.cached_model import CachedModel, Question
from app.inference.context import EvalContext
from app.inference.few_shot import ExamplePool
from app.inference.prompt_samples import evenly_spaced, rounds_of
from app.schemas.exchange import TokenUsage
from app.schemas.stored import Plan, StoredCase
from app.store import cache
from app.store.database import Database
from app.store.predictions import Cell

_FIRST_CASES, _OTHER_CASES = 4, 20
_MAX_VARIANTS = 200
_MORE_CASES = 2


def cases_to_check(n_cases: int) -> list[int]:
    """Positions spread over the cases, and the first few, which a trial run has often cached."""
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
    """Returns the plan with the model state that its replies are cached under.

    An earlier state is reused only if the model still gives that state's answers, both to the
    signature's fixed questions and to some of this run's own prompts.
    """
    agree = agreement(plan.backend)
    model = context.cached_model(plan)
    by_case = [await _questions_by_key(context, model, case, pool) for case in sample]
    states = await database.run(cache.states_with, team, [key for one in by_case for key in one])
    if state := next((one for one in states if agree(one.signature, plan.signature)), None):
        hits = filter(None, (sorted(one.keys() & state.hits.keys()) for one in by_case))
        fullest, *others = sorted(hits, key=len, reverse=True)
        # Every variant of one case, since new weights may differ under a single wording.
        keys = [*fullest, *(one[0] for one in others[:_MORE_CASES])]
        questions = ChainMap(*by_case)
        now = await model.ask_model([questions[key] for key in keys], usage)
        if agree([state.hits[key] for key in keys], now):
            return plan.model_copy(update={"model_state": state.id, "has_earlier_answers": True})
    new = await database.run(cache.add_state, team, plan.signature)
    return plan.model_copy(update={"model_state": new})


async def _questions_by_key(
    context: EvalContext, model: CachedModel, case: StoredCase, pool: ExamplePool | None
) -> dict[str, Question]:
    with suppress(PromptRejected):
        prompts = (await anext(rounds_of(context, case, pool), []))[:_MAX_VARIANTS]
        asked = (context.question(one, case.id, Cell(0, n, 0), 0) for n, one in enumerate(prompts))
        return {model.key(one): one for one in asked}
    return {}
