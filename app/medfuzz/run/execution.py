"""The stages of a fuzz run."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Row

from app.backends.registry import Registry
from app.concurrency import Drain, gather
from app.medfuzz import attack as medfuzz
from app.medfuzz.run import rounds
from app.medfuzz.run.cast import Cast, open_casts
from app.medfuzz.run.conversation import Conversation
from app.runs.replicas import Replicas
from app.runs.stages import Round, Shard
from app.schemas.attack import Transcript
from app.schemas.exchange import Meter
from app.schemas.stored import FuzzPlan, FuzzSpec
from app.store import attacks, cases, runs
from app.store.database import Database
from app.store.runs import Attempt
from app.tasks.types import rules_of
from app.telemetry import count_tokens


class FuzzExecution:
    def __init__(self, database: Database, registry: Registry, drain: Drain) -> None:
        self._database = database
        self._registry = registry
        self._drain = drain
        self._replicas = Replicas[Cast]()

    async def advance(self, attempt: Attempt, number: int) -> Round | None:
        spec, plan = await self._database.run(runs.documents, attempt.run, FuzzSpec, FuzzPlan)
        if number == 0:
            # Once a reply is stored, the rest must come from the same models.
            if not await self._database.run(attacks.has_replies, attempt.run):
                registry = self._registry.for_team(attempt.run.team)
                cast, *_ = await open_casts(registry, spec, None, patient=True)
                plan = cast.plan
            await self._database.run(runs.start, attempt, plan)
        if opened := await self._database.run(rounds.next_round, attempt, spec):
            return opened
        await self._database.run(rounds.finish, attempt, spec)
        return None

    async def run_shard(self, attempt: Attempt, shard: Shard) -> bool:
        spec, plan = await self._database.run(runs.documents, attempt.run, FuzzSpec, FuzzPlan)
        tests = shard.round.phase == rounds.TESTS

        async def find_due() -> Sequence[Row[Any]]:
            return await self._database.run(attacks.due, attempt.run, shard.units, tests=tests)

        async def work_on(cast: Cast) -> None:
            await gather(self._run(attempt, cast, row, shard.round) for row in await find_due())

        if await find_due():
            reopen = partial(
                open_casts, self._registry.for_team(attempt.run.team), spec, plan, patient=True
            )
            await self._replicas.run(attempt, shard.number, reopen, work_on)
        tally = await self._database.run(attacks.tally, attempt.run)
        return (tally.tested if tests else tally.ended) >= shard.round.stop

    async def close(self) -> None:
        await self._replicas.close()

    async def _run(self, attempt: Attempt, cast: Cast, row: Row[Any], of_round: Round) -> None:
        """One attack, or the test of its flip."""
        run, spec, database = attempt.run, cast.spec, self._database
        found = await database.patiently(cases.at, cases.of_run(run), [row.case_position])
        case = found[row.case_position]
        key = str(rules_of(spec.task).truth(case, "label"))

        async def save(new: attacks.Replies, meter: Meter, sent: int) -> None:
            store = partial(attacks.save_replies, sent=sent, is_test=of_round.phase == rounds.TESTS)
            await database.patiently(store, attempt, row.number, new, meter)
            count_tokens(meter)

        stored = await database.patiently(attacks.replies, run, row.number)
        models = Conversation(
            cast, [of_round.phase, case.id, row.replicate], stored, save, self._drain
        )
        if of_round.phase == rounds.ATTACKS:
            has_judge = spec.judge is not None
            transcript = await medfuzz.attack(case, key, models, spec.options, has_judge=has_judge)
            await database.patiently(attacks.end, attempt, row.number, transcript)
        else:
            segments = Transcript(**row.transcript).turns[-1].segments or []
            controls = medfuzz.controls_wanted(spec.options, of_round.stop)
            test = await medfuzz.weigh_flip(case, key, segments, controls, models, spec.options)
            await database.patiently(attacks.end_test, attempt, row.number, test)
