"""Puts one case to the model under all its variants."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from app.backends.server import Refused
from app.concurrency import gather
from app.errors import PromptRejected
from app.evaluations.session import Session, decoding_of
from app.hashing import digest
from app.schemas.exchange import Failure, Generation, Meter, Prompt, Reading, Reply
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.task import Case
from app.store.predictions import Calls, Cell, Result
from app.tasks.classification import Outcome


@dataclass
class Harvest:
    """What to store after one round of calls."""

    results: list[Result] = field(default_factory=list)
    calls: dict[tuple[Cell, int], Reading | Generation] = field(default_factory=dict)
    meter: Meter = field(default_factory=Meter)


async def predict(
    session: Session, case: Case, cells: Sequence[Cell], stored: Calls
) -> AsyncIterator[Harvest]:
    """Yields after each chunk and repeat, so that a crash loses one round at most."""
    try:
        fitted = await session.fit(case)
    except PromptRejected as rejection:
        failed = Outcome(PredictionStatus.FAILED, reason=rejection.message)
        yield Harvest([Result(cell, failed, chunks=0) for cell in cells])
        return
    if fitted.handling is TextHandling.SKIPPED:
        reason = f"The text is longer than {session.chunk_tokens} tokens."
        skipped = Outcome(PredictionStatus.SKIPPED, reason=reason)
        yield Harvest([Result(cell, skipped, fitted.handling, chunks=0) for cell in cells])
        return

    replies: dict[tuple[Cell, int], Reply] = dict(stored)
    n_chunks = len(fitted.chunks)
    by_repeat = sorted(cells, key=lambda cell: cell.repeat)
    rounds = [list(same) for _, same in groupby(by_repeat, key=lambda cell: cell.repeat)]
    for chunk, text in enumerate(fitted.chunks):
        for together in rounds:
            harvest = Harvest()
            for cell in together:
                # One failed chunk fails the cell, so its other chunks are not paid for.
                if isinstance(earlier := replies.get((cell, chunk - 1)), Failure):
                    replies[cell, chunk] = earlier
            due = [cell for cell in together if (cell, chunk) not in replies]
            answered = await _ask_for(session, case, text, due, harvest.meter) if due else []
            for cell, reply in zip(due, answered, strict=True):
                replies[cell, chunk] = reply
                if not isinstance(reply, Failure):
                    harvest.calls[cell, chunk] = reply
            for cell in together if chunk == n_chunks - 1 else ():
                classifier = session.classifiers[cell.variant_position]
                outcomes = [classifier.read(replies[cell, index]) for index in range(n_chunks)]
                outcome = classifier.combine(outcomes, session.spec.options.long_text.aggregate)
                harvest.results.append(Result(cell, outcome, fitted.handling, n_chunks))
            if harvest.calls or harvest.results:
                yield harvest


async def _ask_for(
    session: Session, case: Case, text: str, cells: Sequence[Cell], meter: Meter
) -> list[Reply]:
    prompts = [session.phrasings[cell.variant_position].prompt(text, case.fields) for cell in cells]
    if decoding_of(session.spec).temperature == 0:
        return await _ask(session, prompts, meter)
    # A batch has one seed. Sharing it would give every prompt the same luck.
    seeds = [_seed(session, case, text, cell) for cell in cells]
    singly = await gather(
        _ask(session, [prompt], meter, seed) for prompt, seed in zip(prompts, seeds, strict=True)
    )
    return [reply for (reply,) in singly]


async def _ask(
    session: Session, prompts: Sequence[Prompt], meter: Meter, seed: int = 0
) -> list[Reply]:
    try:
        if session.spec.options.scoring == "logprobs":
            return list(await session.backend.score(prompts, meter))
        decoding = replace(decoding_of(session.spec), seed=seed)
        return list(await session.backend.generate(prompts, decoding, meter))
    except PromptRejected as rejection:
        if len(prompts) == 1 or not isinstance(rejection, Refused):
            return [Failure(rejection.message)] * len(prompts)
    # One prompt that is too long gets its whole batch refused.
    singly = await gather(_ask(session, [prompt], meter, seed) for prompt in prompts)
    return [reply for (reply,) in singly]


def _seed(session: Session, case: Case, text: str, cell: Cell) -> int:
    """The same whatever the order of the cases and variants."""
    variant = session.phrasings[cell.variant_position].id
    return int(digest([session.spec.options.seed, case.id, text, variant, cell.repeat])[:7], 16)
