"""What a request would do."""

from app.errors import InvalidRequest, PromptRejected
from app.evaluations.checking import Submission
from app.evaluations.examples import ExamplePool
from app.evaluations.session import Session
from app.schemas.evaluation import Preview, PromptPreview, WorkSize
from app.schemas.prediction import TextHandling
from app.schemas.stored import StoredCase
from app.tasks.long_text import Fitted
from app.tasks.prompts import as_seen


async def make_preview(
    submission: Submission,
    request_hash: str,
    case: StoredCase,
    session: Session | None,
    pool: ExamplePool | None,
) -> Preview:
    spec = submission.spec
    case = as_seen(case, spec.variants)
    fitted, prompts = Fitted(TextHandling.WHOLE, []), {}
    try:
        if session and (fitted := await session.fit(case)).chunks:
            prompts = await _prompts(session, case, fitted.chunks[0], pool)
    except PromptRejected as rejection:
        raise InvalidRequest(rejection.message, field="case") from None
    return Preview(
        request_hash=request_hash,
        policy_hash=spec.policy.policy_hash if spec.policy else None,
        size=WorkSize(
            cases=spec.n_cases,
            variants=len(spec.variants),
            repeats=spec.options.repeats,
            cells=submission.cells,
        ),
        chunk_tokens=session.room.chunk_tokens if session else None,
        case=case.id,
        text_handling=fitted.handling,
        chunks=len(fitted.chunks),
        prompts=prompts,
        warnings=spec.warnings,
    )


async def _prompts(
    session: Session, case: StoredCase, text: str, pool: ExamplePool | None
) -> dict[str, PromptPreview]:
    prompts = {}
    labels = list(case.choices) or session.spec.task.labels
    for position, examples in enumerate(await session.examples(case, pool)):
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
