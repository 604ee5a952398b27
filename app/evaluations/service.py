"""The operations on evaluations that the API offers."""

import asyncio
import heapq
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from app.errors import BackendError, Conflict, Faults, InvalidRequest, quoted
from app.evaluations.model_check import check_model
from app.evaluations.ratings import load_with_texts, store_ratings
from app.evaluations.results import views
from app.evaluations.submit.policy import check_policy_alone, with_policy
from app.evaluations.submit.preview import make_preview, without_text
from app.evaluations.submit.scoring import check_without_scores
from app.evaluations.submit.sources import gather_sources
from app.evaluations.submit.token_estimate import SAMPLED_CASES, estimate_tokens
from app.evaluations.submit.validation import Submission, check
from app.inference.context import LONGEST_CASES, EvalContext
from app.inference.few_shot import ExamplePool, open_pool
from app.inference.judge_model import check_judge
from app.inference.model_defaults import check_sampling, open_settled, unset_options
from app.inference.probes import check_counterfactuals
from app.inference.prompt_samples import evenly_spaced
from app.inference.reader_model import check_reader
from app.runs.service import NewRun, RunService, fingerprint
from app.schemas.access import Action, Caller, Scope
from app.schemas.evaluation import Evaluation, Preview
from app.schemas.model_check import ModelCheck, ModelCheckRequest
from app.schemas.rating import Rating
from app.schemas.report import ReportWarning
from app.schemas.request import EvaluationRequest
from app.schemas.run import RunKind
from app.schemas.stored import Spec, StoredCase
from app.schemas.task import Case
from app.store import audit, cases, datasets, predictions, ratings, runs, selections
from app.store.predictions import PredictionBatch
from app.store.runs import Attempt, RunKey

_PROBE_SECONDS = 15


class Evaluations(RunService[EvaluationRequest, Evaluation]):
    """Previews and accepts evaluations. `RunService` has the life cycle that follows."""

    kind = RunKind.EVALUATION
    _view = staticmethod(views.evaluation)
    _has_failures = staticmethod(predictions.has_failed)
    _forget_failures = staticmethod(predictions.forget_unanswered)

    async def preview(
        self,
        caller: Caller,
        request: EvaluationRequest,
        case_id: str | None,
        *,
        with_prompts: bool,
        with_tokens: bool,
    ) -> Preview:
        team = caller.team
        submission = await self._check(team, request)
        spec, first = submission.spec, submission.first_positions
        ids = [case.id for case in submission.cases]
        if case_id and case_id not in ids:
            raise InvalidRequest(f"The request has no case {quoted(case_id)}.", field="case")
        position = ids.index(case_id) if case_id else first[0]
        positions = [position, *(first[one] for one in evenly_spaced(len(first), SAMPLED_CASES))]
        found: Sequence[StoredCase] | Mapping[int, StoredCase] = submission.cases
        if spec.dataset:
            found = await self._database.run(
                cases.at, cases.of_dataset(team, spec.dataset), positions
            )
        case, *sample = (found[one] for one in positions)
        request_hash = await asyncio.to_thread(fingerprint, request)
        context = examples = tokens = None
        if with_prompts or with_tokens:
            submission = await self._try_second_model(team, submission)
            submission, context, examples = await self._try_model(team, submission)
        if context and with_tokens:
            tokens = await estimate_tokens(context, sample, examples)
        preview = await make_preview(submission, request_hash, case, context, examples, tokens)
        if not with_prompts:
            return preview.model_copy(update={"prompts": {}, "counterfactual": {}, "pushback": {}})
        pool = spec.options.few_shot.dataset if spec.options.few_shot else None
        for stored in filter(None, (spec.dataset, pool)) if preview.prompts else ():
            if not caller.may(Scope.READ_TEXT):
                return without_text(preview)
            target = datasets.target(stored)
            await self._database.run(audit.record, caller, Action.READ_TEXT, target)
        return preview

    async def rate(self, caller: Caller, run: RunKey, given: Sequence[Rating]) -> None:
        await self.report_with(caller, run, lambda c, spec: store_ratings(c, run, spec, given))

    async def report_with(
        self, caller: Caller, run: RunKey, add_ratings: Callable[[Connection, Spec], None]
    ) -> None:
        """The run's next attempt finds all else done, and makes its report and verdict again."""

        def store(connection: Connection) -> None:
            finished = load_with_texts(connection, run)
            attempt = runs.reopen(connection, run, self._queue.private_worker, if_succeeded=True)
            if attempt is None:
                raise Conflict("The evaluation is taking other ratings. Send these once it ends.")
            add_ratings(connection, finished.spec)
            if selection := finished.spec.selection:
                selection.last_look = finished.report.cases.total
                runs.revise(connection, attempt, "spec", finished.spec)
            self._enqueue(connection, caller, Action.RATE, attempt)

        await self._database.run(store)
        self._queue.wake()

    async def check_model(self, team: str, request: ModelCheckRequest) -> ModelCheck:
        return await check_model(self._registry.for_team(team), request, self._settings)

    async def _accept(self, team: str, request: EvaluationRequest) -> NewRun:
        submission = await self._check(team, request)
        with self._unless_restarting(request.options.reader or request.judge or request.model):
            submission = await self._try_second_model(team, submission)
        with self._unless_restarting(request.model):
            submission, *_ = await self._try_model(team, submission)
        few_shot = submission.spec.options.few_shot

        def fill(connection: Connection, attempt: Attempt) -> None:
            if submission.spec.selection:
                selections.add(connection, attempt.run, submission.selection)
            predictions.save(connection, attempt, [PredictionBatch(submission.supplied)])
            ratings.add(connection, attempt.run, submission.ratings)

        return NewRun(
            submission.spec,
            submission.cases,
            submission.cells,
            pool_id=few_shot.dataset if few_shot else None,
            fill=fill,
        )

    async def _check(self, team: str, request: EvaluationRequest) -> Submission:
        faults, sources = Faults(), None
        with faults.caught():
            sources = await self._database.run(gather_sources, team, request)
            submission = await asyncio.to_thread(check, request, sources, self._settings)
            submission = await self._with_probes_and_policy(team, request, submission)
        if faults.found:
            # The caller should learn now of what would refuse the next attempt.
            with faults.caught():
                if sources and request.policy is not None:
                    await self._database.run(check_policy_alone, team, sources, request.policy)
            with faults.caught(), suppress(BackendError):
                if not request.predictions:
                    await self._registry.for_team(team).require(request.model)
            faults.raise_any()
        return submission

    async def _with_probes_and_policy(
        self, team: str, request: EvaluationRequest, submission: Submission
    ) -> Submission:
        submission.spec.unset_options = unset_options(request.options)
        if submission.spec.probes.counterfactual:
            submission.spec.warnings += await self._database.run(_probe, team, submission)
        if request.policy is None:
            return submission
        spec = await self._database.run(with_policy, team, submission, request.policy)
        return replace(submission, spec=spec)

    async def _try_second_model(self, team: str, submission: Submission) -> Submission:
        """Tries the reader or the judge, if there is one."""
        spec, registry = submission.spec, self._registry.for_team(team)
        if not (spec.options.reader or spec.judge):
            return submission
        warnings = await (check_judge if spec.judge else check_reader)(registry, spec)
        return replace(submission, spec=spec.with_warnings(warnings))

    async def _try_model(
        self, team: str, submission: Submission
    ) -> tuple[Submission, EvalContext | None, ExamplePool | None]:
        """Refuses what the model cannot do, and settles the options that depend on it."""
        if submission.spec.is_supplied:
            check_sampling(submission.spec.options)
            return submission, None, None
        registry = self._registry.for_team(team)
        context = await open_settled(registry, submission.spec, retry=False, seconds=_PROBE_SECONDS)
        spec = context.spec
        check_without_scores(submission.spec, spec)
        first = submission.first_positions
        if spec.dataset:
            which = cases.of_dataset(team, spec.dataset)
            which = cases.among(which, first) if spec.selection else which
            longest = await self._database.run(cases.longest, which, LONGEST_CASES)
        else:
            longest = heapq.nlargest(LONGEST_CASES, (submission.cases[at] for at in first), _length)
        await context.check_context_size(longest)
        pool = await open_pool(self._database, self._registry, team, spec)
        await context.check_examples(pool)
        return replace(submission, spec=spec), context, pool


def _probe(connection: Connection, team: str, submission: Submission) -> list[ReportWarning]:
    spec = submission.spec
    stored = spec.dataset and cases.scan(connection, cases.of_dataset(team, spec.dataset))
    return list(check_counterfactuals(spec, stored or submission.cases))


def _length(case: Case) -> int:
    return len(case.transcript or "") + sum(map(len, case.fields.values()))
