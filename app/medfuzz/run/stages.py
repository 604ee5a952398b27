"""Does a fuzz run's work on a worker."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sqlalchemy import Row

from app.backends.registry import Registry
from app.concurrency import Drain, gather
from app.medfuzz.attack.flip_test import controls_wanted, run_flip_test
from app.medfuzz.attack.kinds import attack_of
from app.medfuzz.run import rounds
from app.medfuzz.run.conversation import Conversation
from app.medfuzz.run.roles import ModelRoles, open_roles
from app.runs.replicas import Replicas
from app.runs.stages import Round, Shard
from app.schemas.attack import Transcript
from app.schemas.exchange import TokenUsage
from app.schemas.stored import FuzzPlan, FuzzSpec
from app.store import attacks, cases, runs
from app.store.database import Database
from app.store.runs import Attempt
from app.telemetry import count_tokens


class FuzzStages:
    """The steps that a fuzz run's workflow calls: open each round, and run each of its shards."""

    def __init__(self, database: Database, registry: Registry, drain: Drain) -> None:
        self._database = database
        self._registry = registry
        self._drain = drain
        self._replicas = Replicas[ModelRoles]()

    async def advance(self, attempt: Attempt, number: int) -> Round | None:
        spec, plan = await self._database.run(runs.documents, attempt.run, FuzzSpec, FuzzPlan)
        if number == 0:
            # Once a reply is stored, the rest must come from the same models.
            if not await self._database.run(attacks.has_replies, attempt.run):
                registry = self._registry.for_team(attempt.run.team)
                roles, *_ = await open_roles(registry, spec, None, retry=True)
                plan = await roles.plan()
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

        async def work_on(roles: ModelRoles) -> None:
            await gather(self._run(attempt, roles, row, shard.round) for row in await find_due())

        if await find_due():
            reopen = partial(
                open_roles, self._registry.for_team(attempt.run.team), spec, plan, retry=True
            )
            await self._replicas.run(attempt, shard.number, reopen, work_on)
        tally = await self._database.run(attacks.tally, attempt.run)
        return (tally.tested if tests else tally.ended) >= shard.round.stop

    async def close(self) -> None:
        await self._replicas.close()

    async def _run(
        self, attempt: Attempt, roles: ModelRoles, row: Row[Any], of_round: Round
    ) -> None:
        """Runs one attack, or the test of its flip, and stores the result."""
        run, spec, database = attempt.run, roles.spec, self._database
        found = await database.run_with_retry(cases.at, cases.of_run(run), [row.case_position])
        case = found[row.case_position]

        async def save(new: attacks.Replies, usage: TokenUsage, sent: int) -> None:
            store = partial(attacks.save_replies, sent=sent, is_test=of_round.phase == rounds.TESTS)
            await database.run_with_retry(store, attempt, row.number, new, usage)
            count_tokens(usage)

        stored = await database.run_with_retry(attacks.replies, run, row.number)
        models = Conversation(
            roles, [of_round.phase, case.id, row.replicate], stored, save, self._drain
        )
        attack = attack_of(spec)(spec, case, row.replicate, models)
        if of_round.phase == rounds.ATTACKS:
            await database.run_with_retry(attacks.end, attempt, row.number, await attack.run())
        else:
            controls = controls_wanted(spec.options, of_round.stop)
            test = await run_flip_test(attack, Transcript(**row.transcript), controls)
            await database.run_with_retry(attacks.end_test, attempt, row.number, test)
