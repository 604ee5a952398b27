"""Challenges a case's first answers, one turn at a time."""

from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass, replace

from app.inference.context import EvalContext
from app.inference.rounds import DialogueRunner
from app.schemas.exchange import Prompt
from app.schemas.prediction import PredictionStatus
from app.schemas.pushback import Push
from app.schemas.stored import StoredCase
from app.store.predictions import Cell, PredictionBatch, Result
from app.tasks.base import Outcome
from app.tasks.challenges import assistant_turn, continued, user_turn
from app.tasks.dialogues import OneQuestion

_IN_CHUNKS = Outcome(
    PredictionStatus.SKIPPED, reason="The text was read in chunks, so it has no one conversation."
)


@dataclass(frozen=True)
class FirstAnswer:
    """A prediction, and the prompt and outcome as the model had them, in the order it was shown."""

    result: Result
    prompt: Prompt
    outcome: Outcome


@dataclass(frozen=True)
class _Conversation:
    """One challenge to one first answer, with its latest prompt and outcome."""

    first: Result
    challenge: str
    prompt: Prompt
    outcome: Outcome


class Pusher:
    """Takes the conversations of one case and repeat forward together."""

    def __init__(
        self, context: EvalContext, case: StoredCase, repeat: int, due: Collection[Cell]
    ) -> None:
        assert context.spec.probes.pushback
        self._context, self._pushback = context, context.spec.probes.pushback
        self._case, self._repeat, self._due = case, repeat, set(due)
        self._asked = context.rules.as_asked(case, repeat)
        self._forms = {form: at for at, form in enumerate(context.spec.probes.forms)}

    async def run(
        self, runner: DialogueRunner, firsts: Collection[FirstAnswer]
    ) -> AsyncIterator[PredictionBatch]:
        """`runner` gave the first answers, and replays the turns that are stored."""
        going = [
            _Conversation(first.result, name, first.prompt, first.outcome)
            for first in firsts
            for name in self._pushback.scripts
        ]
        for turn in range(1, self._pushback.turns + 1):
            following: dict[Cell, _Conversation] = {}
            for one in going:
                if self._due.isdisjoint(cells := self._cells(one, turn)):
                    continue
                if isinstance(step := self._next(one, turn), Prompt):
                    following[cells[0]] = replace(one, prompt=step)
                else:
                    # Stored with the answer that ended it, which a resumed run might not repeat.
                    runner.last_round.results += self._results(one, cells, step, chunks=0)
            if not following:
                return
            dialogues = {cell: self._dialogue(cell, one.prompt) for cell, one in following.items()}
            async for batch in runner.run_chunk(dialogues):
                yield batch
            going = [replace(one, outcome=dialogues[at].outcome) for at, one in following.items()]
            for cell, one in zip(following, going, strict=True):
                outcome = self._context.rules.in_own_keys(one.outcome, self._case, self._repeat)
                runner.last_round.results += self._results(one, [cell], outcome, chunks=1)

    def _cells(self, one: _Conversation, turn: int) -> list[Cell]:
        """The conversation's cells from this turn on."""
        pushes = (Push(one.challenge, at) for at in range(turn, self._pushback.turns + 1))
        return [one.first.cell._replace(form=self._forms[push]) for push in pushes]

    def _next(self, one: _Conversation, turn: int) -> Prompt | Outcome:
        """The turn's prompt or, if it cannot be asked, the outcome of every turn that is left."""
        spec, last = self._context.spec, one.outcome
        if one.first.chunks > 1:
            return _IN_CHUNKS
        if (said := assistant_turn(last, one.prompt, self._asked, spec)) is None:
            reason = f"It was not asked, since an earlier turn had no answer. {last.reason or ''}"
            return Outcome(last.status, reason=reason.strip(), cause=last.cause)
        words = self._pushback.scripts[one.challenge].says[turn - 1]
        return continued(one.prompt, said, user_turn(words, one.prompt, spec))

    def _dialogue(self, cell: Cell, prompt: Prompt) -> OneQuestion:
        variant = self._context.spec.variants[cell.variant_position]
        return OneQuestion(prompt, self._context.rules.reader(variant, self._asked))

    def _results(
        self, one: _Conversation, cells: Collection[Cell], outcome: Outcome, chunks: int
    ) -> Iterator[Result]:
        due = (cell for cell in cells if cell in self._due)
        return (replace(one.first, cell=cell, outcome=outcome, chunks=chunks) for cell in due)
