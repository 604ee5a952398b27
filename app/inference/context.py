"""A run's variants, joined to one backend."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.backends.protocol import Backend
from app.backends.registry import Registry
from app.backends.signature import agreement, are_far_apart, take_signature
from app.errors import InvalidRequest, ModelChanged, PromptRejected, quoted
from app.inference.few_shot import ExamplePool
from app.inference.probes import CaseForms
from app.inference.token_budget import (
    MIN_BUDGET,
    TokenBudget,
    allocate_tokens,
    decoding_of,
    taken_by_examples,
    text_that_fits,
)
from app.runs.replicas import open_replicas
from app.schemas.exchange import Decoding, Prompt, TokenUsage
from app.schemas.few_shot import ExampleChoice
from app.schemas.stored import Plan, Spec, StoredCase
from app.schemas.task import Case, Variant
from app.tasks.base import TaskRules
from app.tasks.dialogues import Dialogue, OneQuestion, TokenByToken
from app.tasks.long_text import ChunkedText, fit, surely_fits
from app.tasks.prompts import PromptBuilder, as_seen, shown_choices
from app.tasks.types import rules_of

_LABEL_ROOM = 16
LONGEST_CASES = 10


@dataclass(frozen=True)
class EvalContext:
    spec: Spec
    rules: TaskRules
    backend: Backend
    token_budget: TokenBudget
    builders: Sequence[PromptBuilder]
    forms: CaseForms
    model_state: str | None = None
    """The plan's, if this replica answers just as the plan says."""

    async def plan(self) -> Plan:
        """Asks the model trivial questions, to learn what it is and what its server can do."""
        if decoding_of(self.spec).json_schema:
            await self._check_schemas_are_enforced()
        is_generated = self.spec.options.scoring == "generate"
        method = "generate" if is_generated else await self.backend.logprob_method()
        options = self.spec.options
        signature = await take_signature(
            self.backend, options.scoring or "logprobs", options.chat_template_kwargs
        )
        return Plan(
            backend=self.backend.info,
            scoring_method=method,
            signature=signature,
            **vars(self.token_budget),
        )

    def dialogue(self, variant: int, text: str, case: Case, examples: Sequence[Case]) -> Dialogue:
        builder = self.builders[variant]
        prompt = builder.prompt(text, case, examples)
        if self.spec.options.extraction == "recursive":
            return TokenByToken(prompt, text, self.spec.task.labels)
        return OneQuestion(prompt, self.rules.reader(builder.variant, case))

    async def examples(self, case: StoredCase, pool: ExamplePool | None) -> list[list[StoredCase]]:
        """For each variant."""
        if pool is None:
            return [[] for _ in self.builders]
        return await pool.choose(case, self._example_choices(), self._example_fits)

    async def check_examples(self, pool: ExamplePool | None) -> None:
        try:
            if pool:
                await pool.check(self._example_choices(), self._example_fits)
        except PromptRejected as rejection:
            raise InvalidRequest(rejection.message, field="options.few_shot") from None

    def _example_choices(self) -> list[ExampleChoice]:
        base = self.spec.options.few_shot
        assert base
        return [one.few_shot.over(base) if one.few_shot else base for one in self.spec.variants]

    async def _example_fits(self, example: StoredCase) -> bool:
        # Measured in the task's own words, so that every variant has the same pool.
        neutral = PromptBuilder(self.rules, Variant(id="(none)", instruction="?"), None, {})
        text, limit = neutral.worked(example), self.token_budget.example_tokens or 0
        return surely_fits(text, limit) or await self.backend.count_tokens(text) <= limit

    async def fit(self, case: Case) -> ChunkedText:
        """The case's text, in the pieces that every variant will see."""
        text, budget, rest = case.text or "", self.token_budget.chunk_tokens, _beside_text(case)
        if rest and not surely_fits(text + rest, budget):
            budget -= await self.backend.count_tokens(rest)
            if budget < MIN_BUDGET:
                raise PromptRejected("The case's fields and choices leave no room for its text.")
        strategy = self.spec.options.long_text.strategy
        return await fit(text, budget, strategy, self.backend.count_tokens)

    async def check_context_size(self, longest: Sequence[Case]) -> None:
        """Refuses an instruction that would not fit beside the longest cases."""
        spec, context_tokens = self.spec, self.backend.info.context_tokens
        reply = _LABEL_ROOM if spec.options.scoring == "logprobs" else decoding_of(spec).max_tokens
        free = context_tokens - reply - taken_by_examples(spec, self.token_budget.example_tokens)
        own = [await self.backend.count_prompt_tokens(p.prompt("", Case())) for p in self.builders]
        token_budget, position = min(
            (text_that_fits(spec, free - own[position]) // builder.copies_of_text, position)
            for position, builder in enumerate(self.builders)
        )
        if token_budget >= self.token_budget.chunk_tokens:
            return
        for text in (
            f"{case.text}\n{_beside_text(as_seen(case, spec.variants))}" for case in longest
        ):
            if (
                not surely_fits(text, token_budget)
                and await self.backend.count_tokens(text) > token_budget
            ):
                remedy = f", or set options.long_text.chunk_tokens to {token_budget} or less"
                raise InvalidRequest(
                    f"Variant {quoted(self.builders[position].id)} takes {own[position]} of the "
                    f"model's {context_tokens} tokens and its reply {reply}, which leaves too few "
                    "for the longest cases. "
                    f"Shorten it{remedy if token_budget >= MIN_BUDGET else ''}.",
                    field=f"variants[{position}].instruction",
                )

    async def _check_schemas_are_enforced(self) -> None:
        """A server may ignore the setting and still answer 200."""
        decoding = Decoding(max_tokens=24, json_schema=_PROBE_SCHEMA)
        (reply,) = await self.backend.generate([Prompt("Hello")], decoding, TokenUsage())
        if not reply.text.removeprefix("<think>").lstrip().startswith("{"):
            raise InvalidRequest(
                "This server does not hold replies to a schema. Use `free`.",
                field="options.extraction",
            )


_PROBE_SCHEMA = {
    "type": "object",
    "properties": {"ok": {"type": "boolean"}},
    "required": ["ok"],
    "additionalProperties": False,
}


async def open_contexts(registry: Registry, spec: Spec, *, retry: bool) -> list[EvalContext]:
    """One for each replica, the smallest context first: it decides the chunks for all."""
    backends = await open_replicas(registry, spec.model, "model", retry=retry)
    token_budget = await allocate_tokens(backends[0], spec)
    return [await _open(backend, spec, token_budget) for backend in backends]


async def resume_contexts(registry: Registry, spec: Spec, plan: Plan) -> list[EvalContext]:
    """One for each replica that still answers as the plan says."""
    expected, found, contexts = plan.backend.identity(plan.scoring_method), "", []
    for backend in await registry.open(spec.model, retry=True):
        context = await _open(backend, spec, TokenBudget(plan.chunk_tokens, plan.example_tokens))
        now = await context.plan()
        found = backend.info.identity(now.scoring_method)
        if found == expected and are_far_apart(plan.signature, now.signature):
            found = "one of that name which answers differently"
        if found == expected:
            may_cache = agreement(backend.info)(plan.signature, now.signature)
            contexts.append(replace(context, model_state=plan.model_state if may_cache else None))
    if not contexts:
        raise ModelChanged(spec.model, expected, found)
    return contexts


async def _open(backend: Backend, spec: Spec, token_budget: TokenBudget) -> EvalContext:
    options, rules = spec.options, rules_of(spec.task)
    if options.extraction == "schema" and backend.info.kind == "transformers":
        raise InvalidRequest(
            "`schema` needs a server. In process, use `free` or `recursive`.",
            field="options.extraction",
        )
    builders = [
        PromptBuilder(rules, variant, spec.system, options.chat_template_kwargs)
        for variant in spec.variants
    ]
    samples = [one.prompt("", Case()) for one in builders]
    if options.extraction == "recursive":
        samples = [TokenByToken(one, "", spec.task.labels).next_prompt() for one in samples]
    await backend.prepare(samples, options.scoring or "logprobs")
    return EvalContext(spec, rules, backend, token_budget, builders, CaseForms(spec))


def _beside_text(case: Case) -> str:
    return "\n".join(filter(None, [*case.fields.values(), shown_choices(case)]))
