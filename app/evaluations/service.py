"""What a caller can do to an evaluation."""

import asyncio
import heapq
import time
from dataclasses import replace
from typing import Protocol

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from app.backends.registry import Registry
from app.errors import BackendUnavailable, Conflict, InvalidRequest, quoted
from app.evaluations import views
from app.evaluations.checking import Submission, check
from app.evaluations.examples import open_pool
from app.evaluations.gating import with_policy
from app.evaluations.preview import make_preview
from app.evaluations.session import LONGEST_CASES, Session, open_sessions
from app.evaluations.sources import gather_sources
from app.hashing import digest
from app.schemas.evaluation import Evaluation, Preview, RunStatus
from app.schemas.exchange import Meter
from app.schemas.request import EvaluationRequest
from app.schemas.task import Case
from app.settings import Settings
from app.store import cases, datasets, predictions, runs
from app.store.database import Database
from app.store.runs import Attempt, RunKey

_POLL_SECONDS = 0.1


class Queue(Protocol):
    @property
    def private_worker(self) -> str | None: ...

    def enqueue(self, connection: Connection, attempt: Attempt) -> None:
        """In the caller's transaction, so that a run is never stored without its job."""

    def wake(self) -> None: ...


class Evaluations:
    def __init__(
        self, settings: Settings, database: Database, registry: Registry, queue: Queue
    ) -> None:
        self._settings = settings
        self._database = database
        self._registry = registry
        self._queue = queue

    async def create(self, team: str, request: EvaluationRequest, key: str | None) -> RunKey:
        fingerprint = await asyncio.to_thread(_fingerprint, request)
        if earlier := await self._earlier(team, key, fingerprint):
            return earlier
        submission = await self._check(team, request)
        try:
            await self._try_model(team, submission)
        except BackendUnavailable:
            # A known model's server may be restarting. The run waits for it.
            if not self._registry.has_seen(request.model):
                raise

        def store(connection: Connection) -> None:
            spec, few_shot = submission.spec, submission.spec.options.few_shot
            if spec.dataset is None:
                datasets.add(connection, team, run.id, spec.n_cases, None)
                cases.add(connection, team, run.id, submission.cases)
            runs.add(
                connection,
                run,
                submission.spec,
                request.metadata,
                dataset_id=spec.dataset or run.id,
                pool_id=few_shot.dataset if few_shot else None,
                monitor=request.monitor,
                total=submission.cells,
                idempotency_key=key,
                request_hash=fingerprint,
                private_worker=self._queue.private_worker,
            )
            predictions.save(connection, Attempt(run, 1), submission.supplied, {}, Meter())
            self._queue.enqueue(connection, Attempt(run, 1))

        run = RunKey(team, runs.new_id())
        try:
            await self._database.run(store)
        except IntegrityError:
            if earlier := await self._earlier(team, key, fingerprint):
                return earlier
            raise Conflict("A dataset of this request has just been deleted.") from None
        self._queue.wake()
        return run

    async def preview(self, team: str, request: EvaluationRequest, case_id: str | None) -> Preview:
        submission = await self._check(team, request)
        spec = submission.spec
        ids = [case.id for case in submission.cases]
        if case_id and case_id not in ids:
            raise InvalidRequest(f"The request has no case {quoted(case_id)}.", field="case")
        position = ids.index(case_id) if case_id else 0
        case = submission.cases[position]
        if spec.dataset:
            which = cases.of_dataset(team, spec.dataset)
            case = (await self._database.run(cases.at, which, [position]))[position]
        return await make_preview(
            submission,
            await asyncio.to_thread(_fingerprint, request),
            case,
            await self._try_model(team, submission),
            await open_pool(self._database, self._registry, team, spec),
        )

    async def get(self, run: RunKey, wait: float = 0) -> Evaluation:
        deadline = time.monotonic() + wait
        while (left := deadline - time.monotonic()) > 0:
            if (await self._status(run)).has_ended:
                break
            await asyncio.sleep(min(left, _POLL_SECONDS))
        return await self._database.run(views.evaluation, run)

    async def cancel(self, run: RunKey) -> None:
        await self._database.run(runs.cancel, run)
        if (status := await self._status(run)) in (RunStatus.SUCCEEDED, RunStatus.FAILED):
            raise Conflict(f"The evaluation has already {status}, so there is nothing to cancel.")

    async def retry(self, run: RunKey) -> None:
        def reopen(connection: Connection) -> None:
            attempt = runs.reopen(connection, run, self._queue.private_worker)
            if attempt is None:
                raise Conflict(
                    "Only an evaluation that failed, was cancelled or has failed cells can be "
                    f"retried. This one's status is {runs.get(connection, run)['status']}."
                )
            predictions.forget_unanswered(connection, run)
            self._queue.enqueue(connection, attempt)

        await self._database.run(reopen)
        self._queue.wake()

    async def _check(self, team: str, request: EvaluationRequest) -> Submission:
        sources = await self._database.run(gather_sources, team, request)
        submission = await asyncio.to_thread(check, request, sources, self._settings)
        if request.policy is None:
            return submission
        spec = await self._database.run(with_policy, team, submission, request.policy)
        return replace(submission, spec=spec)

    async def _status(self, run: RunKey) -> RunStatus:
        return RunStatus((await self._database.run(runs.get, run))["status"])

    async def _earlier(self, team: str, key: str | None, fingerprint: str) -> RunKey | None:
        row = await self._database.run(runs.by_idempotency_key, team, key) if key else None
        if row and row["request_hash"] != fingerprint:
            raise Conflict(
                f"This Idempotency-Key was used for evaluation {row['id']}, with another body. "
                "Use a new key for a new request."
            )
        return RunKey(team, row["id"]) if row else None

    async def _try_model(self, team: str, submission: Submission) -> Session | None:
        """Refuses now what would otherwise fail in the queue."""
        spec = submission.spec
        if spec.is_supplied:
            return None
        session, *_ = await open_sessions(self._registry, spec, patient=False)
        if spec.dataset:
            which = cases.of_dataset(team, spec.dataset)
            longest = await self._database.run(cases.longest, which, LONGEST_CASES)
        else:
            longest = heapq.nlargest(LONGEST_CASES, submission.cases, _length)
        await session.check_room(longest)
        await session.check_examples(await open_pool(self._database, self._registry, team, spec))
        return session


def _length(case: Case) -> int:
    return len(case.text or "") + sum(map(len, case.fields.values()))


def _fingerprint(request: EvaluationRequest) -> str:
    return digest(
        [
            request.model_dump(exclude={"cases", "predictions"}, exclude_defaults=True),
            [digest(item.model_dump(exclude_defaults=True)) for item in request.cases or ()],
            [digest(item.model_dump(exclude_defaults=True)) for item in request.predictions or ()],
        ]
    )
