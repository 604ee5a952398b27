"""Puts one case to the model under all its variants."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby, islice

from app.errors import PromptRejected
from app.inference.cached_model import CachedModel
from app.inference.few_shot import ExamplePool
from app.inference.prompt_samples import visible_content
from app.schemas.counterfactual import Skip
from app.schemas.exchange import Failure, Reply
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.stored import StoredCase
from app.store.predictions import Call, Calls, Cell, PredictionBatch, Result
from app.tasks.base import Outcome
from app.tasks.dialogues import Dialogue


async def predict(
    cached_model: CachedModel,
    case: StoredCase,
    cells: Sequence[Cell],
    stored: Calls,
    pool: ExamplePool | None,
) -> AsyncIterator[PredictionBatch]:
    """Yields after each round of calls, so that a crash loses one round at most."""
    context = cached_model.context
    forms = context.forms.of(case)
    # A form that reads like an earlier one, as "female" does for a woman, is not paid for again.
    shown = [form if isinstance(form, Skip) else visible_content(form) for form in forms]
    twins: dict[Cell, list[Cell]] = {}
    for cell in cells:
        twins.setdefault(cell._replace(form=shown.index(shown[cell.form])), []).append(cell)
    # They are chosen for the case as given, so that only the attribute differs between forms.
    chosen: list[list[StoredCase]] = []

    async def choose_examples() -> list[list[StoredCase]]:
        chosen[:] = chosen or await context.examples(context.forms.as_given(case), pool)
        return chosen

    for number, form in enumerate(forms):
        if asked := [cell for cell in twins if cell.form == number]:
            async for batch in _predict_form(cached_model, form, asked, stored, choose_examples):
                if len(forms) > 1:
                    own = batch.results
                    batch.results = [replace(r, cell=cell) for r in own for cell in twins[r.cell]]
                yield batch


async def _predict_form(
    cached_model: CachedModel,
    case: StoredCase | Skip,
    cells: Sequence[Cell],
    stored: Calls,
    choose_examples: Callable[[], Awaitable[list[list[StoredCase]]]],
) -> AsyncIterator[PredictionBatch]:
    context = cached_model.context
    if isinstance(case, Skip):
        unchanged = Outcome(PredictionStatus.SKIPPED, reason=case.value)
        yield PredictionBatch([Result(cell, unchanged, chunks=0) for cell in cells])
        return
    try:
        chunked = await context.fit(case)
        examples = await choose_examples() if chunked.chunks else []
    except PromptRejected as rejection:
        failed = Outcome(PredictionStatus.FAILED, reason=rejection.message)
        yield PredictionBatch([Result(cell, failed, chunks=0) for cell in cells])
        return
    if chunked.handling is TextHandling.SKIPPED:
        reason = f"The text is longer than {context.token_budget.chunk_tokens} tokens."
        skipped = Outcome(PredictionStatus.SKIPPED, reason=reason)
        yield PredictionBatch([Result(cell, skipped, chunked.handling, chunks=0) for cell in cells])
        return

    for repeat, same_repeat in groupby(sorted(cells, key=_repeat), key=_repeat):
        asked = context.rules.as_asked(case, repeat)
        outcomes: dict[Cell, list[Outcome]] = {cell: [] for cell in same_repeat}
        failures: dict[Cell, Failure] = {}
        batch, steps = PredictionBatch(), count()
        for text in chunked.chunks:
            dialogues = {
                cell: context.dialogue(
                    cell.variant_position, text, asked, examples[cell.variant_position]
                )
                for cell in outcomes
            }
            for step in islice(steps, next(iter(dialogues.values())).steps):
                if batch.calls:
                    yield batch
                    batch = PredictionBatch()
                await _take_step(cached_model, case, dialogues, step, stored, failures, batch)
            for cell, dialogue in dialogues.items():
                outcomes[cell].append(dialogue.outcome)
        for cell, of_chunks in outcomes.items():
            reader = context.rules.reader(context.spec.variants[cell.variant_position], asked)
            outcome = reader.combine(of_chunks, context.spec.options.long_text.aggregate)
            outcome = context.rules.in_own_keys(outcome, case, repeat)
            ids = [example.id for example in examples[cell.variant_position]]
            shown = ids if context.spec.options.few_shot else None
            batch.results.append(Result(cell, outcome, chunked.handling, len(of_chunks), shown))
        yield batch


async def _take_step(
    cached_model: CachedModel,
    case: StoredCase,
    dialogues: Mapping[Cell, Dialogue],
    step: int,
    stored: Calls,
    failures: dict[Cell, Failure],
    batch: PredictionBatch,
) -> None:
    # One failure fails the cell, so its later steps are not paid for.
    due = [cell for cell in dialogues if cell not in failures and (cell, step) not in stored]
    questions = [
        cached_model.question(
            dialogues[cell].next_prompt(), case, cell.variant_position, cell.repeat, step
        )
        for cell in due
    ]
    heard: dict[Cell, Reply] = {}
    for cell, answered in zip(due, await cached_model.ask(questions, batch.usage), strict=True):
        heard[cell] = reply = answered.reply
        if isinstance(reply, Failure):
            failures[cell] = reply
        else:
            batch.calls.append(
                Call(cell, step, reply, answered.cache_key, cached_model.context.model_state)
            )
    for cell, dialogue in dialogues.items():
        dialogue.add_reply(failures.get(cell) or heard.get(cell) or stored[cell, step])


def _repeat(cell: Cell) -> int:
    return cell.repeat
