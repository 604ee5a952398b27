"""What a request would do."""

from collections.abc import Sequence

from app.errors import InvalidRequest, PromptRejected
from app.evaluations.submit.checking import Submission
from app.inference.examples import ExamplePool
from app.inference.probing import Forms
from app.inference.session import Session
from app.schemas.counterfactual import Skip
from app.schemas.evaluation import Preview, PromptPreview, TokenEstimate, WorkSize
from app.schemas.prediction import TextHandling
from app.schemas.report import ReportWarning
from app.schemas.stored import StoredCase
from app.tasks.long_text import Fitted


async def make_preview(
    submission: Submission,
    request_hash: str,
    case: StoredCase,
    session: Session | None,
    pool: ExamplePool | None,
    tokens: TokenEstimate | None,
) -> Preview:
    spec = submission.spec
    given, *changed = Forms(spec).of(case)
    assert isinstance(given, StoredCase)
    fitted, prompts, counterfactual = Fitted(TextHandling.WHOLE, []), {}, {}
    try:
        if session and (fitted := await session.fit(given)).chunks:
            examples = await session.examples(given, pool)
            prompts = await _prompts(session, given, fitted.chunks[0], examples)
            counterfactual = await _counterfactuals(session, changed, examples[0])
    except PromptRejected as rejection:
        raise InvalidRequest(rejection.message, field="case") from None
    return Preview(
        request_hash=request_hash,
        policy_hash=spec.policy.policy_hash if spec.policy else None,
        size=WorkSize(
            cases=spec.n_cases,
            variants=len(spec.variants),
            repeats=spec.options.repeats,
            forms=len(spec.probes.forms),
            cells=submission.cells,
        ),
        tokens=tokens,
        chunk_tokens=session.room.chunk_tokens if session else None,
        case=case.id,
        text_handling=fitted.handling,
        chunks=len(fitted.chunks),
        prompts=prompts,
        counterfactual=counterfactual,
        warnings=spec.warnings,
    )


def without_text(preview: Preview) -> Preview:
    reason = "The prompts hold stored cases, and are shown only to a key with the scope read_text."
    warnings = [*preview.warnings, ReportWarning.of("text_withheld", reason)]
    return preview.model_copy(update={"prompts": {}, "counterfactual": {}, "warnings": warnings})


async def _prompts(
    session: Session, case: StoredCase, text: str, of_variants: Sequence[Sequence[StoredCase]]
) -> dict[str, PromptPreview]:
    prompts = {}
    labels = list(case.choices) or session.spec.task.labels
    for position, examples in enumerate(of_variants):
        variant = session.spec.variants[position]
        prompt = session.dialogue(position, text, case, examples).next_prompt()
        wordings = session.rules.wordings(variant, case)
        prompts[variant.id] = PromptPreview(
            system=prompt.system,
            user=prompt.user,
            tokens=await session.backend.count_prompt_tokens(prompt),
            answers={label: list(one.exact) for label, one in zip(labels, wordings, strict=True)},
        )
    return prompts


async def _counterfactuals(
    session: Session, changed: Sequence[StoredCase | Skip], examples: Sequence[StoredCase]
) -> dict[str, dict[str, str] | Skip]:
    messages: dict[str, dict[str, str]] = {}
    skips = {}
    for (attribute, value), form in zip(
        filter(None, session.spec.probes.forms), changed, strict=True
    ):
        if isinstance(form, Skip):
            skips[attribute] = form
        elif chunks := (await session.fit(form)).chunks:
            prompt = session.dialogue(0, chunks[0], form, examples).next_prompt()
            messages.setdefault(attribute, {})[value] = prompt.user
    return {**messages, **skips}
