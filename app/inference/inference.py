"""Puts one case to the model under all its variants."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count, groupby, islice

from app.errors import PromptRejected
from app.inference.asking import Asker
from app.inference.examples import ExamplePool
from app.inference.sampling import content_of
from app.schemas.counterfactual import Skip
from app.schemas.exchange import Failure, Reply
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.stored import StoredCase
from app.store.predictions import Call, Calls, Cell, Harvest, Result
from app.tasks.base import Outcome
from app.tasks.dialogues import Dialogue


async def predict(
    asker: Asker, case: StoredCase, cells: Sequence[Cell], stored: Calls, pool: ExamplePool | None
) -> AsyncIterator[Harvest]:
    """Yields after each round of calls, so that a crash loses one round at most."""
    session = asker.session
    forms = session.forms.of(case)
    # A form that reads like an earlier one, as "female" does for a woman, is not paid for again.
    shown = [form if isinstance(form, Skip) else content_of(form) for form in forms]
    twins: dict[Cell, list[Cell]] = {}
    for cell in cells:
        twins.setdefault(cell._replace(form=shown.index(shown[cell.form])), []).append(cell)
    # They are chosen for the case as given, so that only the attribute differs between forms.
    chosen: list[list[StoredCase]] = []

    async def choose_examples() -> list[list[StoredCase]]:
        chosen[:] = chosen or await session.examples(session.forms.as_given(case), pool)
        return chosen

    for number, form in enumerate(forms):
        if asked := [cell for cell in twins if cell.form == number]:
            async for harvest in _predict_form(asker, form, asked, stored, choose_examples):
                if len(forms) > 1:
                    own = harvest.results
                    harvest.results = [replace(r, cell=cell) for r in own for cell in twins[r.cell]]
                yield harvest


async def _predict_form(
    asker: Asker,
    case: StoredCase | Skip,
    cells: Sequence[Cell],
    stored: Calls,
    choose_examples: Callable[[], Awaitable[list[list[StoredCase]]]],
) -> AsyncIterator[Harvest]:
    session = asker.session
    if isinstance(case, Skip):
        unchanged = Outcome(PredictionStatus.SKIPPED, reason=case.value)
        yield Harvest([Result(cell, unchanged, chunks=0) for cell in cells])
        return
    try:
        fitted = await session.fit(case)
        examples = await choose_examples() if fitted.chunks else []
    except PromptRejected as rejection:
        failed = Outcome(PredictionStatus.FAILED, reason=rejection.message)
        yield Harvest([Result(cell, failed, chunks=0) for cell in cells])
        return
    if fitted.handling is TextHandling.SKIPPED:
        reason = f"The text is longer than {session.room.chunk_tokens} tokens."
        skipped = Outcome(PredictionStatus.SKIPPED, reason=reason)
        yield Harvest([Result(cell, skipped, fitted.handling, chunks=0) for cell in cells])
        return

    for repeat, same_repeat in groupby(sorted(cells, key=_repeat), key=_repeat):
        asked = session.rules.as_asked(case, repeat)
        outcomes: dict[Cell, list[Outcome]] = {cell: [] for cell in same_repeat}
        failures: dict[Cell, Failure] = {}
        harvest, steps = Harvest(), count()
        for text in fitted.chunks:
            dialogues = {
                cell: session.dialogue(
                    cell.variant_position, text, asked, examples[cell.variant_position]
                )
                for cell in outcomes
            }
            for step in islice(steps, next(iter(dialogues.values())).steps):
                if harvest.calls:
                    yield harvest
                    harvest = Harvest()
                await _take_step(asker, case, dialogues, step, stored, failures, harvest)
            for cell, dialogue in dialogues.items():
                outcomes[cell].append(dialogue.outcome)
        for cell, of_chunks in outcomes.items():
            reader = session.rules.reader(session.spec.variants[cell.variant_position], asked)
            outcome = reader.combine(of_chunks, session.spec.options.long_text.aggregate)
            outcome = session.rules.in_own_keys(outcome, case, repeat)
            ids = [example.id for example in examples[cell.variant_position]]
            shown = ids if session.spec.options.few_shot else None
            harvest.results.append(Result(cell, outcome, fitted.handling, len(of_chunks), shown))
        yield harvest


async def _take_step(
    asker: Asker,
    case: StoredCase,
    dialogues: Mapping[Cell, Dialogue],
    step: int,
    stored: Calls,
    failures: dict[Cell, Failure],
    harvest: Harvest,
) -> None:
    # One failure fails the cell, so its later steps are not paid for.
    due = [cell for cell in dialogues if cell not in failures and (cell, step) not in stored]
    questions = [
        asker.question(
            dialogues[cell].next_prompt(), case, cell.variant_position, cell.repeat, step
        )
        for cell in due
    ]
    heard: dict[Cell, Reply] = {}
    for cell, answered in zip(due, await asker.ask(questions, harvest.meter), strict=True):
        heard[cell] = reply = answered.reply
        if isinstance(reply, Failure):
            failures[cell] = reply
        else:
            harvest.calls.append(
                Call(cell, step, reply, answered.cache_key, asker.session.model_state)
            )
    for cell, dialogue in dialogues.items():
        dialogue.hear(failures.get(cell) or heard.get(cell) or stored[cell, step])


def _repeat(cell: Cell) -> int:
    return cell.repeat
