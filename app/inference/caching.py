"""Decides which earlier answers a run may use. Old answers must never stand for new weights."""

from collections import ChainMap
from collections.abc import Sequence
from contextlib import suppress

from app.backends.signature import agreement
from app.errors import PromptRejected
from app.inference.asking import Asker, Question
from app.inference.examples import ExamplePool
from app.inference.sampling import first_prompts, spread_over
from app.inference.session import Session
from app.schemas.exchange import Meter
from app.schemas.stored import Plan, StoredCase
from app.store import cache
from app.store.database import Database

_FIRST_CASES, _OTHER_CASES = 4, 20
_MOST_VARIANTS = 200
_MORE_CASES = 2


def cases_to_check(n_cases: int) -> list[int]:
    """The first ones too, since a trial run was often on those."""
    return sorted({*range(min(n_cases, _FIRST_CASES)), *spread_over(n_cases, _OTHER_CASES)})


async def with_cache(
    database: Database,
    team: str,
    session: Session,
    plan: Plan,
    sample: Sequence[StoredCase],
    pool: ExamplePool | None,
    meter: Meter,
) -> Plan:
    """The plan, with the state of the model that its answers are cached under.

    An earlier state is taken only if the model still gives its answers: to the fixed questions,
    and to some of this run's own prompts.
    """
    agree = agreement(plan.backend)
    asker = Asker(session, plan, None)
    by_case = [await _questions(asker, case, pool) for case in sample]
    states = await database.run(cache.states_with, team, [key for one in by_case for key in one])
    if state := next((one for one in states if agree(one.signature, plan.signature)), None):
        hits = filter(None, (sorted(one.keys() & state.hits.keys()) for one in by_case))
        fullest, *others = sorted(hits, key=len, reverse=True)
        # Every variant of one case, since new weights may differ under a single wording.
        keys = [*fullest, *(one[0] for one in others[:_MORE_CASES])]
        questions = ChainMap(*by_case)
        now = await asker.ask_model([questions[key] for key in keys], meter)
        if agree([state.hits[key] for key in keys], now):
            return plan.model_copy(update={"model_state": state.id, "has_earlier_answers": True})
    new = await database.run(cache.add_state, team, plan.signature)
    return plan.model_copy(update={"model_state": new})


async def _questions(
    asker: Asker, case: StoredCase, pool: ExamplePool | None
) -> dict[str, Question]:
    """By cache key."""
    with suppress(PromptRejected):
        prompts = (await first_prompts(asker.session, case, pool))[:_MOST_VARIANTS]
        asked = (asker.question(one, case, variant, 0, 0) for variant, one in enumerate(prompts))
        return {asker.key(one): one for one in asked}
    return {}
