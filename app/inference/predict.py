"""Gets one case's predictions, under every variant, repeat and form.

It takes four steps: merge the forms that read alike, run the dialogues for each chunk of the
text (`rounds.py`), combine the chunks' outcomes into one, and challenge that (`pushing.py`).
"""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from app.errors import PromptRejected
from app.inference.cached_model import CachedModel
from app.inference.context import EvalContext
from app.inference.few_shot import ExamplePool
from app.inference.prompt_samples import visible_content
from app.inference.pushing import FirstAnswer, Pusher
from app.inference.rounds import DialogueRunner
from app.schemas.counterfactual import Skip
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.pushback import Push
from app.schemas.stored import StoredCase
from app.store.predictions import Calls, Cell, PredictionBatch, Result
from app.tasks.base import Outcome
from app.tasks.long_text import ChunkedText

Merged = dict[Cell, list[Cell]]
"""Each cell that is put to the model, with the cells that take its answer or challenge it."""
_repeat = attrgetter("repeat")


async def predict(
    context: EvalContext,
    model: CachedModel,
    case: StoredCase,
    cells: Sequence[Cell],
    stored: Calls,
    pool: ExamplePool | None,
) -> AsyncIterator[PredictionBatch]:
    """Yields after each round of calls, so that a crash loses one round at most."""
    examples: list[list[StoredCase]] = []
    for form, merged in _merge_identical_forms(context.forms.of(case), cells):
        if isinstance(form, Skip):
            yield _unasked(merged, Outcome(PredictionStatus.SKIPPED, reason=form.value))
            continue
        try:
            chunked = await context.fit(form)
            if chunked.chunks and not examples:
                # Chosen for the case as given, so that forms differ in the attribute alone.
                examples = await context.examples(context.forms.as_given(case), pool)
        except PromptRejected as rejection:
            yield _unasked(merged, Outcome.of_failure(rejection.failure))
            continue
        if chunked.handling is TextHandling.SKIPPED:
            what = "conversation" if form.messages else "text"
            why = f"The {what} is longer than {context.token_budget.chunk_tokens} tokens."
            yield _unasked(merged, Outcome(PredictionStatus.SKIPPED, reason=why), chunked.handling)
            continue
        async for batch in _predict_form(context, model, form, chunked, examples, merged, stored):
            yield batch


def first_alike(forms: Sequence[StoredCase | Skip]) -> list[int]:
    """For each form, the position of the first that the model could not tell from it."""
    shown = [form if isinstance(form, Skip) else visible_content(form) for form in forms]
    return [shown.index(one) for one in shown]


def _merge_identical_forms(
    forms: Sequence[StoredCase | Skip], cells: Sequence[Cell]
) -> list[tuple[StoredCase | Skip, Merged]]:
    """Groups the cells of forms that read alike, as "female" does for a woman, to ask once."""
    asked_as = first_alike(forms)
    by_form: list[Merged] = [{} for _ in forms]
    for cell in cells:
        first = asked_as[cell.form]
        asked = cell if first == cell.form else cell._replace(form=first)
        by_form[first].setdefault(asked, []).append(cell)
    return [(form, merged) for form, merged in zip(forms, by_form, strict=True) if merged]


async def _predict_form(
    context: EvalContext,
    model: CachedModel,
    form: StoredCase,
    chunked: ChunkedText,
    examples: Sequence[Sequence[StoredCase]],
    merged: Merged,
    stored: Calls,
) -> AsyncIterator[PredictionBatch]:
    is_push = [isinstance(one, Push) for one in context.spec.probes.forms]
    for repeat, group in groupby(sorted(merged, key=_repeat), key=_repeat):
        asked = context.rules.as_asked(form, repeat)
        variants = {cell: cell.variant_position for cell in group}
        runner = DialogueRunner(context, model, form.id, stored)
        for text in chunked.chunks:
            dialogues = {
                cell: context.dialogue(variant, text, asked, examples[variant])
                for cell, variant in variants.items()
            }
            async for batch in runner.run_chunk(dialogues):
                yield batch
        firsts, pushes = [], []
        for cell, variant in variants.items():
            as_asked = _combine_chunks(context, variant, asked, runner.chunk_outcomes[cell])
            outcome = context.rules.in_own_keys(as_asked, form, repeat)
            ids = [one.id for one in examples[variant]] if context.spec.options.few_shot else None
            result = Result(cell, outcome, chunked.handling, len(chunked.chunks), ids)
            runner.last_round.results += (
                result if one == cell else replace(result, cell=one)
                for one in merged[cell]
                if not is_push[one.form]
            )
            if own := [one for one in merged[cell] if is_push[one.form]]:
                firsts.append(FirstAnswer(result, dialogues[cell].next_prompt(), as_asked))
                pushes += own
        if pushes:
            async for batch in Pusher(context, form, repeat, pushes).run(runner, firsts):
                yield batch
        yield runner.last_round


def _combine_chunks(
    context: EvalContext, variant: int, case: StoredCase, chunks: Sequence[Outcome]
) -> Outcome:
    reader = context.rules.reader(context.spec.variants[variant], case)
    return reader.combine(chunks, context.spec.options.long_text.aggregate)


def _unasked(
    merged: Merged, outcome: Outcome, handling: TextHandling = TextHandling.WHOLE
) -> PredictionBatch:
    cells = (cell for alike in merged.values() for cell in alike)
    return PredictionBatch([Result(cell, outcome, handling, chunks=0) for cell in cells])
