"""Runs a case's dialogues with the model, one round of prompts at a time."""

from collections import defaultdict
from collections.abc import AsyncIterator, Mapping

from app.inference.cached_model import CachedModel
from app.inference.context import EvalContext
from app.schemas.exchange import Failure, Reply
from app.store.predictions import Call, Calls, Cell, PredictionBatch
from app.tasks.base import Outcome
from app.tasks.dialogues import Dialogue


class DialogueRunner:
    """Takes the variants' dialogues forward together, so that their prompts share a request."""

    def __init__(
        self, context: EvalContext, model: CachedModel, case_id: str, stored: Calls
    ) -> None:
        """The `stored` replies, which an interrupted run left, are replayed and not asked again."""
        self._context, self._model, self._case_id, self._stored = context, model, case_id, stored
        self._failures: dict[Cell, Failure] = {}
        self._step = 0
        self.chunk_outcomes: dict[Cell, list[Outcome]] = defaultdict(list)
        self.last_round = PredictionBatch()

    async def run_chunk(self, dialogues: Mapping[Cell, Dialogue]) -> AsyncIterator[PredictionBatch]:
        """Yields each round before it sends the next. The caller stores `last_round` itself."""
        for _ in range(next(iter(dialogues.values())).steps):
            if self.last_round.calls:
                yield self.last_round
                self.last_round = PredictionBatch()
            await self._run_round(dialogues)
            self._step += 1
        for cell, dialogue in dialogues.items():
            self.chunk_outcomes[cell].append(dialogue.outcome)

    async def _run_round(self, dialogues: Mapping[Cell, Dialogue]) -> None:
        context, batch, step, failures = self._context, self.last_round, self._step, self._failures
        # One failure fails the cell, so its later steps are not paid for.
        due = [one for one in dialogues if one not in failures and (one, step) not in self._stored]
        questions = [
            context.question(dialogues[cell].next_prompt(), self._case_id, cell, step)
            for cell in due
        ]
        replies: dict[Cell, Reply] = {}
        for cell, answered in zip(due, await self._model.ask(questions, batch.usage), strict=True):
            replies[cell] = reply = answered.reply
            if isinstance(reply, Failure):
                failures[cell] = reply
            else:
                batch.calls.append(Call(cell, step, reply, answered.cache_key, context.model_state))
        for cell, dialogue in dialogues.items():
            dialogue.add_reply(failures.get(cell) or replies.get(cell) or self._stored[cell, step])
