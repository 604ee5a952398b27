"""A run's variants, joined to one backend."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass

from app.backends.protocol import Backend
from app.backends.registry import Registry
from app.errors import InvalidRequest, ModelChanged, PromptRejected, quoted
from app.schemas.exchange import Decoding
from app.schemas.stored import Plan, Spec
from app.schemas.task import Case
from app.tasks.classification import Classifier
from app.tasks.long_text import Fitted, fit, surely_fits
from app.tasks.prompts import Phrasing

_MOST_ALLOWANCE = 1024
_LEAST_BUDGET = 16
_LABEL_ROOM = 16
_LONGEST_CASES_CHECKED = 10


@dataclass(frozen=True)
class Session:
    spec: Spec
    plan: Plan
    backend: Backend
    phrasings: Sequence[Phrasing]
    classifiers: Sequence[Classifier]

    async def fit(self, case: Case) -> Fitted:
        """The case's text, in the pieces that every variant will see."""
        text, budget = case.text or "", self.plan.chunk_tokens
        fields = "\n".join(case.fields.values())
        if fields and not surely_fits(text + fields, budget):
            budget -= await self.backend.count_tokens(fields)
            if budget < _LEAST_BUDGET:
                raise PromptRejected("The case's fields leave no room for its text.")
        strategy = self.spec.options.long_text.strategy
        return await fit(text, budget, strategy, self.backend.count_tokens)

    async def check_room(self, cases: Sequence[Case]) -> None:
        """Refuses an instruction that would not fit beside the longest cases."""
        options, context = self.spec.options, self.plan.backend.context_tokens
        reply = _LABEL_ROOM if options.scoring == "logprobs" else options.max_tokens
        own = [await self.backend.count_prompt_tokens(p.prompt("", {})) for p in self.phrasings]
        room, position = min(
            ((context - own[position] - reply) // phrasing.copies_of_text, position)
            for position, phrasing in enumerate(self.phrasings)
        )
        if room >= self.plan.chunk_tokens:
            return
        for text in heapq.nlargest(_LONGEST_CASES_CHECKED, map(_all_text, cases), key=len):
            if not surely_fits(text, room) and await self.backend.count_tokens(text) > room:
                remedy = f", or set options.long_text.chunk_tokens to {room} or less"
                raise InvalidRequest(
                    f"Variant {quoted(self.phrasings[position].id)} takes {own[position]} of the "
                    f"model's {context} tokens and its reply {reply}, which leaves too few for the "
                    f"longest cases. Shorten it{remedy if room >= _LEAST_BUDGET else ''}.",
                    field=f"variants[{position}].instruction",
                )


def decoding_of(spec: Spec) -> Decoding:
    options = spec.options
    if options.scoring == "logprobs":
        return Decoding(max_tokens=1)
    return Decoding(options.max_tokens, options.temperature, options.top_p, options.seed)


async def open_sessions(
    registry: Registry, spec: Spec, plan: Plan | None, *, patient: bool
) -> list[Session]:
    """One for each replica. Given a plan, only replicas that still match it."""
    backends = await registry.open(spec.model, patient=patient)
    sessions = [await _open(backend, spec, plan) for backend in backends]
    expected = _identity(plan or sessions[0].plan)
    matching = [session for session in sessions if _identity(session.plan) == expected]
    if plan is None and len(matching) < len(sessions):
        raise InvalidRequest(
            f"The servers of {spec.model!r} differ in weights, revision or scoring method. "
            "Give each an alias in the settings file.",
            field="model",
        )
    if not matching:
        raise ModelChanged(
            f"The model {spec.model!r} was {expected} when this run began, and is now "
            f"{_identity(sessions[0].plan)}. Restore it and retry, or submit a new evaluation."
        )
    return matching


async def _open(backend: Backend, spec: Spec, plan: Plan | None) -> Session:
    phrasings = [
        Phrasing(spec.task, variant, spec.system, spec.options.chat_template_kwargs)
        for variant in spec.variants
    ]
    method = await backend.prepare([one.prompt("", {}) for one in phrasings], spec.options.scoring)
    chunk_tokens = plan.chunk_tokens if plan else await _chunk_tokens(backend, spec)
    classifiers = {one.wordings: Classifier(spec.task, one.wordings) for one in phrasings}
    return Session(
        spec,
        Plan(backend=backend.info, scoring_method=method, chunk_tokens=chunk_tokens),
        backend,
        phrasings,
        [classifiers[one.wordings] for one in phrasings],
    )


async def _chunk_tokens(backend: Backend, spec: Spec) -> int:
    """The allowance for the instruction is fixed, so that adding a variant moves no boundary."""
    if spec.options.long_text.chunk_tokens:
        return spec.options.long_text.chunk_tokens
    context = backend.info.context_tokens
    reply = spec.options.max_tokens if spec.options.scoring == "generate" else 0
    system = await backend.count_tokens(spec.system) if spec.system else 0
    budget = context - min(context // 4, _MOST_ALLOWANCE) - reply - system
    if budget < _LEAST_BUDGET:
        field = "options.max_tokens" if reply > system else "system"
        raise InvalidRequest(
            f"This takes {max(reply, system)} of the model's {context} tokens, which leaves no "
            "room for a case.",
            field=field,
        )
    return budget


def _identity(plan: Plan) -> str:
    info = plan.backend
    parts = (info.weights, info.revision, info.dtype, info.kind, plan.scoring_method)
    return f"({', '.join(part for part in parts if part)})"


def _all_text(case: Case) -> str:
    return "\n".join([case.text or "", *case.fields.values()])
