"""A few of a run's cases and their prompts, to learn about the whole from."""

from collections.abc import AsyncIterator

from app.inference.examples import ExamplePool
from app.inference.session import Session
from app.schemas.exchange import Prompt
from app.schemas.stored import StoredCase


def spread_over(n_cases: int, most: int) -> list[int]:
    """Positions, evenly spaced."""
    size = min(n_cases, most)
    return [n_cases * (2 * index + 1) // (2 * size) for index in range(size)]


async def rounds_of(
    session: Session, case: StoredCase, pool: ExamplePool | None
) -> AsyncIterator[list[Prompt]]:
    """Each variant's opening prompt, for every distinct form, order of the options and chunk."""
    forms = [one for one in session.forms.of(case) if isinstance(one, StoredCase)]
    examples = await session.examples(forms[0], pool)
    for form in {repr(content_of(one)): one for one in forms}.values():
        chunks = (await session.fit(form)).chunks
        for repeat in range(session.spec.orders):
            asked = session.rules.as_asked(form, repeat)
            for text in chunks:
                yield [
                    session.dialogue(variant, text, asked, shown).next_prompt()
                    for variant, shown in enumerate(examples)
                ]


async def first_prompts(
    session: Session, case: StoredCase, pool: ExamplePool | None
) -> list[Prompt]:
    return await anext(rounds_of(session, case, pool), [])


def content_of(case: StoredCase) -> object:
    """What the model sees of it."""
    return case.text, case.fields, case.choices
