"""What a caller can do to an evaluation."""

import asyncio
import heapq
import time
from dataclasses import replace
from typing import Protocol

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from app.backends.registry import Registry
from app.errors import BackendUnavailable, Conflict, InvalidRequest, PromptRejected, quoted
from app.evaluations import views
from app.evaluations.checking import Submission, check
from app.evaluations.gating import with_policy
from app.evaluations.session import LONGEST_CASES, Session, open_sessions
from app.hashing import digest
from app.schemas.evaluation import Evaluation, Preview, PromptPreview, RunStatus, WorkSize
from app.schemas.exchange import Meter
from app.schemas.prediction import TextHandling
from app.schemas.request import EvaluationRequest
from app.schemas.task import Case
from app.settings import Settings
from app.store import cases, predictions, runs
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
            await self._try_model(submission)
        except BackendUnavailable:
            # A known model's server may be restarting. The run waits for it.
            if not self._registry.has_seen(request.model):
                raise

        def store(connection: Connection) -> None:
            cases.add_dataset(connection, team, run.id, submission.cases)
            runs.add(
                connection,
                run,
                submission.spec,
                request.metadata,
                dataset_id=run.id,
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
            raise
        self._queue.wake()
        return run

    async def preview(self, team: str, request: EvaluationRequest, case_id: str | None) -> Preview:
        submission = await self._check(team, request)
        spec = submission.spec
        case = next((one for one in submission.cases if case_id in (None, one.id)), None)
        if case is None:
            raise InvalidRequest(f"The request has no case {quoted(str(case_id))}.", field="case")
        preview = Preview(
            request_hash=await asyncio.to_thread(_fingerprint, request),
            size=WorkSize(
                cases=spec.n_cases,
                variants=len(spec.variants),
                repeats=spec.options.repeats,
                cells=submission.cells,
            ),
            chunk_tokens=None,
            case=str(case.id),
            text_handling=TextHandling.WHOLE,
            chunks=0,
            prompts={},
            warnings=spec.warnings,
        )
        session = await self._try_model(submission)
        return await _with_prompts(preview, session, case) if session else preview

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
        submission = await asyncio.to_thread(check, request, self._settings)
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

    async def _try_model(self, submission: Submission) -> Session | None:
        """Refuses now what would otherwise fail in the queue."""
        if submission.spec.is_supplied:
            return None
        session, *_ = await open_sessions(self._registry, submission.spec, patient=False)
        longest = await asyncio.to_thread(heapq.nlargest, LONGEST_CASES, submission.cases, _length)
        await session.check_room(longest)
        return session


def _length(case: Case) -> int:
    return len(case.text or "") + sum(map(len, case.fields.values()))


def _fingerprint(request: EvaluationRequest) -> str:
    return digest(
        [
            request.model_dump(exclude={"cases", "predictions"}, exclude_defaults=True),
            [digest(item.model_dump(exclude_defaults=True)) for item in request.cases],
            [digest(item.model_dump(exclude_defaults=True)) for item in request.predictions or ()],
        ]
    )


async def _with_prompts(preview: Preview, session: Session, case: Case) -> Preview:
    try:
        fitted = await session.fit(case)
    except PromptRejected as rejection:
        raise InvalidRequest(rejection.message, field="case") from None
    prompts = {}
    for phrasing in session.phrasings if fitted.chunks else ():
        prompt = phrasing.prompt(fitted.chunks[0], case.fields)
        prompts[phrasing.id] = PromptPreview(
            system=prompt.system,
            user=prompt.user,
            tokens=await session.backend.count_prompt_tokens(prompt),
            answers={
                label: list(wording.exact)
                for label, wording in zip(session.spec.task.labels, prompt.wordings, strict=True)
            },
        )
    return preview.model_copy(
        update={
            "chunk_tokens": session.chunk_tokens,
            "text_handling": fitted.handling,
            "chunks": len(fitted.chunks),
            "prompts": prompts,
        }
    )
