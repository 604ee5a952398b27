"""A run's variants, joined to one backend."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.backends.protocol import Backend
from app.backends.registry import Registry
from app.errors import InvalidRequest, ModelChanged, PromptRejected, quoted
from app.schemas.exchange import Decoding
from app.schemas.model import BackendInfo
from app.schemas.stored import Plan, Spec
from app.schemas.task import Case
from app.tasks.classification import Classifier
from app.tasks.long_text import Fitted, fit, surely_fits
from app.tasks.prompts import Phrasing

_MOST_ALLOWANCE = 1024
_LEAST_BUDGET = 16
_LABEL_ROOM = 16
LONGEST_CASES = 10


@dataclass(frozen=True)
class Session:
    spec: Spec
    backend: Backend
    chunk_tokens: int
    phrasings: Sequence[Phrasing]
    classifiers: Sequence[Classifier]

    async def plan(self) -> Plan:
        """Asks the model a trivial question, to learn how its server gives probabilities."""
        is_generated = self.spec.options.scoring == "generate"
        method = "generate" if is_generated else await self.backend.logprob_method()
        return Plan(
            backend=self.backend.info, scoring_method=method, chunk_tokens=self.chunk_tokens
        )

    async def fit(self, case: Case) -> Fitted:
        """The case's text, in the pieces that every variant will see."""
        text, budget = case.text or "", self.chunk_tokens
        fields = "\n".join(case.fields.values())
        if fields and not surely_fits(text + fields, budget):
            budget -= await self.backend.count_tokens(fields)
            if budget < _LEAST_BUDGET:
                raise PromptRejected("The case's fields leave no room for its text.")
        strategy = self.spec.options.long_text.strategy
        return await fit(text, budget, strategy, self.backend.count_tokens)

    async def check_room(self, longest: Sequence[Case]) -> None:
        """Refuses an instruction that would not fit beside the longest cases."""
        options, context = self.spec.options, self.backend.info.context_tokens
        reply = _LABEL_ROOM if options.scoring == "logprobs" else options.max_tokens
        own = [await self.backend.count_prompt_tokens(p.prompt("", {})) for p in self.phrasings]
        room, position = min(
            ((context - own[position] - reply) // phrasing.copies_of_text, position)
            for position, phrasing in enumerate(self.phrasings)
        )
        if room >= self.chunk_tokens:
            return
        for text in map(_all_text, longest):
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


async def open_sessions(registry: Registry, spec: Spec, *, patient: bool) -> list[Session]:
    """One for each replica, the smallest context first: it decides the chunks for all."""
    backends = await registry.open(spec.model, patient=patient)
    if len({_identity(backend.info) for backend in backends}) > 1:
        raise InvalidRequest(
            f"The servers of {spec.model!r} differ in weights or revision. "
            "Give each an alias in the settings file.",
            field="model",
        )
    backends.sort(key=lambda backend: backend.info.context_tokens)
    chunk_tokens = await _chunk_tokens(backends[0], spec)
    return [await _open(backend, spec, chunk_tokens) for backend in backends]


async def resume_sessions(registry: Registry, spec: Spec, plan: Plan) -> list[Session]:
    """One for each replica that still answers as the plan says."""
    expected, found, sessions = _identity(plan.backend, plan.scoring_method), "", []
    for backend in await registry.open(spec.model, patient=True):
        session = await _open(backend, spec, plan.chunk_tokens)
        if (found := _identity(backend.info, (await session.plan()).scoring_method)) == expected:
            sessions.append(session)
    if not sessions:
        raise ModelChanged(spec.model, expected, found)
    return sessions


async def _open(backend: Backend, spec: Spec, chunk_tokens: int) -> Session:
    phrasings = [
        Phrasing(spec.task, variant, spec.system, spec.options.chat_template_kwargs)
        for variant in spec.variants
    ]
    await backend.prepare([one.prompt("", {}) for one in phrasings], spec.options.scoring)
    classifiers = {one.wordings: Classifier(spec.task, one.wordings) for one in phrasings}
    by_variant = [classifiers[one.wordings] for one in phrasings]
    return Session(spec, backend, chunk_tokens, phrasings, by_variant)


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


def _identity(info: BackendInfo, method: str | None = None) -> str:
    parts = (info.weights, info.revision, info.dtype, info.kind, method)
    return f"({', '.join(part for part in parts if part)})"


def _all_text(case: Case) -> str:
    return "\n".join([case.text or "", *case.fields.values()])
