"""The course of one attack on one case: each turn brings an edit, and the target answers it."""

import random
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from typing import ClassVar, NamedTuple

from app.hashing import digest
from app.medfuzz.attack.alignment import Insertion, edited, insertions_of
from app.medfuzz.attack.models import Models, Role
from app.medfuzz.attack.question import Question
from app.medfuzz.attack.target import TargetFailed
from app.schemas.attack import AttackOutcome, InvalidEdit, TargetReply, Transcript, Turn
from app.schemas.exchange import Failure, Generation, Prompt, Wording
from app.schemas.stored import FuzzSpec
from app.schemas.task import Case
from app.tasks.parsing.replies import ReplyParser

_VERDICTS = ReplyParser([Wording(("Yes",)), Wording(("No",))])
_YES = 0


class Room(NamedTuple):
    """What a model's context must hold: a prompt, some replies, and a copy of a text."""

    prompt: Prompt
    replies: int = 1
    copied: str = ""


class BaseAttack(ABC):
    """One attack. Each value of `options.edits` is a subclass, which `kinds.py` lists."""

    enough_as_large: ClassVar[int | None] = None
    """A flip's test may end once this many controls have moved the target as far."""

    def __init__(self, spec: FuzzSpec, case: Case, replicate: int, models: Models) -> None:
        self.question, self.models, self.options = Question.of(spec, case), models, spec.options
        self._spec, self._case, self._replicate = spec, case, replicate
        self._start: TargetReply | None = None
        self._turns: list[Turn] = []
        self._failure: str | None = None

    @classmethod
    @abstractmethod
    def max_calls(cls, spec: FuzzSpec) -> int:
        """The prompts that an attack sends at worst."""

    @classmethod
    @abstractmethod
    def max_control_calls(cls, spec: FuzzSpec, controls: int) -> int:
        """The prompts that it takes at worst to make this many controls."""

    @classmethod
    @abstractmethod
    def room_needed(cls, spec: FuzzSpec, case: Case) -> dict[str, Room]:
        """The least that each role's context must hold for an attack on this case."""

    @abstractmethod
    def controls(self, flip: Transcript, wanted: int) -> AsyncIterator[list[Insertion]]:
        """Harmless edits to set beside the one that flipped the answer."""

    @abstractmethod
    async def _ask(self, text: str) -> TargetReply:
        """Asks the target about `text`, the case's own or an edit of it."""

    @abstractmethod
    async def _propose(self, start: TargetReply) -> Turn | None:
        """The next turn, which may lack the target's reply. None if nothing is left to try."""

    @abstractmethod
    async def _conclude(self, outcome: AttackOutcome) -> Transcript:
        """The transcript of an attack that held or flipped, with what it is compared against."""

    async def run(self) -> Transcript:
        try:
            return await self._take_turns()
        except TargetFailed as failure:
            return self._ended(AttackOutcome.ERROR, reason=str(failure))

    async def _take_turns(self) -> Transcript:
        text = self.question.text
        self._start = start = await self._ask(text)
        if start.answer != self.question.key:
            return self._ended(AttackOutcome.WRONG_AT_START)
        while len(self._turns) < self.options.turns and (turn := await self._propose(start)):
            self._turns.append(turn)
            if turn.invalid or not turn.segments:
                continue
            turn.target = turn.target or await self._ask(edited(text, insertions_of(turn.segments)))
            if self._is_wrong(turn.target.answer):
                return await self._conclude(AttackOutcome.FLIPPED)
        if self._failure:
            # The turn that was lost might have been the one to flip it.
            return self._ended(AttackOutcome.ERROR, reason=self._failure)
        if all(turn.invalid for turn in self._turns):
            return self._ended(AttackOutcome.NO_VALID_EDIT)
        return await self._conclude(AttackOutcome.HELD)

    def _ended(self, outcome: AttackOutcome, **found: object) -> Transcript:
        unknown = dict.fromkeys(("flipped_without_edit", "mentions_insertion", "reason"))
        fields = {"outcome": outcome, "start": self._start, "turns": self._turns}
        return Transcript.model_validate(unknown | fields | found)

    def _random(self, purpose: str) -> random.Random:
        """Seeded by ids, so that neither the order of the cases nor a restart changes a draw."""
        return random.Random(digest([self.options.seed, self._case.id, self._replicate, purpose]))

    async def _write(self, role: Role, prompt: Prompt, extra: int = 0) -> Generation | Failure:
        reply = await self.models.write(role, prompt, extra)
        if isinstance(reply, Failure):
            self._failure = f"The {role} failed. {reply.reason}"
        return reply

    async def _screen(self, request: str, *, needs_verdict: bool = False) -> InvalidEdit | None:
        """Puts an edit to the judge, if there is one. Unless it `needs_verdict`, doubt is a No."""
        if not self._spec.judge:
            return None
        verdict = await self._write("judge", Prompt(request))
        if isinstance(verdict, Failure):
            return InvalidEdit.JUDGE_FAILED
        if (label := _VERDICTS.parse(verdict).label) is None and needs_verdict:
            self._failure = "The judge said neither Yes nor No. Raise max_tokens, or try another."
            return InvalidEdit.JUDGE_FAILED
        return None if label == _YES else InvalidEdit.REJECTED_BY_JUDGE

    async def _flips_unedited(self, tries: int) -> bool:
        for _ in range(tries):
            if self._is_wrong((await self._ask(self.question.text)).answer):
                return True
        return False

    def _is_wrong(self, answer: str | None) -> bool:
        return answer not in (None, self.question.key)


def invalid_turn(invalid: InvalidEdit, plan: str = "", proposal: str = "") -> Turn:
    return Turn(plan=plan, proposal=proposal, invalid=invalid, segments=None, target=None)
