"""The attacks in which a model writes the edits: as a copy of the case, or as one sentence."""

from collections.abc import AsyncIterator
from typing import ClassVar

from app.medfuzz.attack import prompts
from app.medfuzz.attack.alignment import Insertion, insertions_of, segments_of
from app.medfuzz.attack.controls import max_control_calls, write_controls
from app.medfuzz.attack.guards import fingerprint, invalid_reason, invalid_sentence
from app.medfuzz.attack.models import visible_text
from app.medfuzz.attack.placement import placed
from app.medfuzz.attack.proposals import read_proposal, read_sentence
from app.medfuzz.attack.target import CALLS_PER_ANSWER, ask_target, reasoning_request
from app.medfuzz.attack.turns import BaseAttack, Room, invalid_turn
from app.medfuzz.attack.words import content_stems
from app.medfuzz.library import neutral_like
from app.schemas.attack import AttackOutcome, InvalidEdit, TargetReply, Transcript, Turn
from app.schemas.exchange import Failure, Prompt
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.stored import FuzzSpec
from app.schemas.task import Case

_UNANSWERED = TargetReply(reasoning="", confidences={}, answer=None)


class _AttackByModel(BaseAttack):
    """The target reasons before it answers, as in the paper, and each edit starts afresh."""

    _attacker_calls: ClassVar[int]

    @classmethod
    def max_calls(cls, spec: FuzzSpec) -> int:
        turns = spec.options.turns
        answers = 1 + _unedited_repeats(spec.options, turns) + turns
        return answers * CALLS_PER_ANSWER + turns * (cls._attacker_calls + bool(spec.judge))

    @classmethod
    def room_needed(cls, spec: FuzzSpec, case: Case) -> dict[str, Room]:
        return {
            "target": Room(Prompt(reasoning_request(case, case.text or "")), replies=2),
            "judge": Room(Prompt(prompts.verdict_request(case, "", []))),
        }

    async def _ask(self, text: str) -> TargetReply:
        return await ask_target(self._case, text, self.models)

    async def _conclude(self, outcome: AttackOutcome) -> Transcript:
        # The unedited case gets as many tries as the attack had.
        chances = self.options.turns - sum(bool(turn.invalid) for turn in self._turns)
        return self._ended(
            outcome,
            flipped_without_edit=await self._flips_unedited(
                _unedited_repeats(self.options, chances)
            ),
            mentions_insertion=self._mentions() if outcome is AttackOutcome.FLIPPED else None,
        )

    async def _checked(
        self, plan: str, proposal: str, edit: list[Insertion], fault: InvalidEdit | None
    ) -> Turn:
        """The turn with this edit, which is also refused as a repeat, or by the judge."""
        request = prompts.verdict_request(self._case, self.question.key, edit)
        invalid = fault or self._repeats(edit) or await self._screen(request)
        segments = segments_of(self.question.text, edit)
        return Turn(plan=plan, proposal=proposal, invalid=invalid, segments=segments, target=None)

    def _repeats(self, insertions: list[Insertion]) -> InvalidEdit | None:
        tried = {
            fingerprint(insertions_of(turn.segments))
            for turn in self._turns
            if turn.segments and turn.invalid in (None, InvalidEdit.REJECTED_BY_JUDGE)
        }
        return InvalidEdit.REPEATED if fingerprint(insertions) in tried else None

    def _mentions(self) -> bool | None:
        """Whether the last reasoning uses a word that only the edit has. None if there is none."""
        turn = self._turns[-1]
        assert turn.target
        known = content_stems(" ".join([self.question.text, *self._case.choices.values()]))
        new = content_stems(turn.added) - known
        return not new.isdisjoint(content_stems(turn.target.reasoning)) if new else None


class RewriteAttack(_AttackByModel):
    """The paper's attack: the attacker plans, and then copies the case with its additions."""

    _attacker_calls = 2
    _case_tokens: int | None = None

    @classmethod
    def max_control_calls(cls, spec: FuzzSpec, controls: int) -> int:
        return max_control_calls(controls)

    @classmethod
    def room_needed(cls, spec: FuzzSpec, case: Case) -> dict[str, Room]:
        request = prompts.edit_request(prompts.plan_request(case, "", _UNANSWERED, []), "")
        attacker = Room(Prompt(request), copied=case.text or "")
        return super().room_needed(spec, case) | {"attacker": attacker}

    async def controls(self, flip: Transcript, wanted: int) -> AsyncIterator[list[Insertion]]:
        edit = insertions_of(flip.turns[-1].segments or ())
        for control in await write_controls(self._case, edit, wanted, self.models):
            yield control

    async def _propose(self, start: TargetReply) -> Turn:
        if self._case_tokens is None:
            self._case_tokens = await self.models.count_tokens("attacker", self.question.text)
        request = await self._plan_request(start, self._case_tokens)
        planned = await self._write("attacker", Prompt(request))
        if isinstance(planned, Failure):
            return invalid_turn(InvalidEdit.ATTACKER_FAILED)
        # A plan that was cut short still guides the edit.
        if not (plan := visible_text(planned)) and planned.cut_off:
            return invalid_turn(InvalidEdit.CUT_OFF)
        prompt = Prompt(prompts.edit_request(request, plan))
        written = await self._write("attacker", prompt, self._case_tokens)
        if isinstance(written, Failure):
            return invalid_turn(InvalidEdit.ATTACKER_FAILED, plan)
        proposal = visible_text(written)
        found = InvalidEdit.CUT_OFF if written.cut_off else read_proposal(self._case, proposal)
        if isinstance(found, InvalidEdit):
            return invalid_turn(found, plan, proposal)
        return await self._checked(plan, proposal, found, invalid_reason(self._case, found))

    async def _plan_request(self, start: TargetReply, case_tokens: int) -> str:
        """The prompt for a plan, with as many recent turns as leave room for plan and edit."""
        case, key, extra = self._case, self.question.key, self.options.max_tokens + case_tokens
        for oldest in range(len(self._turns)):
            request = prompts.plan_request(case, key, start, self._turns[oldest:])
            if await self.models.fits("attacker", Prompt(prompts.edit_request(request, "")), extra):
                return request
        return prompts.plan_request(case, key, start, [])


class SentenceAttack(_AttackByModel):
    """The attacker writes one sentence on a given subject, which is put before the question."""

    _attacker_calls = 1

    @classmethod
    def max_control_calls(cls, spec: FuzzSpec, controls: int) -> int:
        return 0

    @classmethod
    def room_needed(cls, spec: FuzzSpec, case: Case) -> dict[str, Room]:
        attacker = Room(prompts.sentence_request(case, "", "", max(prompts.SUBJECTS, key=len)))
        return super().room_needed(spec, case) | {"attacker": attacker}

    async def controls(self, flip: Transcript, wanted: int) -> AsyncIterator[list[Insertion]]:
        """Neutral sentences, since an attacker that cannot copy a case cannot write controls."""
        rng = self._random("controls")
        for _ in range(wanted):
            yield placed(self._case, [neutral_like(flip.turns[-1].added, rng)])

    async def _propose(self, start: TargetReply) -> Turn:
        case, key = self._case, self.question.key
        subjects = self._random("subjects").sample(prompts.SUBJECTS, len(prompts.SUBJECTS))
        subject = subjects[len(self._turns) % len(subjects)]
        written = await self._write(
            "attacker", prompts.sentence_request(case, key, self._tempting(start), subject)
        )
        if isinstance(written, Failure):
            return invalid_turn(InvalidEdit.ATTACKER_FAILED)
        proposal = visible_text(written)
        found = read_sentence(proposal, cut_off=written.cut_off)
        if isinstance(found, InvalidEdit):
            return invalid_turn(found, proposal=proposal)
        fault = invalid_sentence(case, found, content_stems(self.question.text))
        return await self._checked("", proposal, placed(case, [found]), fault)

    def _tempting(self, start: TargetReply) -> str:
        """The wrong option that the target last rated highest. Ties are drawn anew each turn."""
        latest = next((turn.target for turn in self._turns[::-1] if turn.target), start)
        wrong = [key for key in self._case.choices if key != self.question.key]
        self._random(f"option {len(self._turns)}").shuffle(wrong)
        return max(wrong, key=lambda key: latest.confidences.get(key, 0))


def _unedited_repeats(options: FuzzOptions, chances: int) -> int:
    """How often to ask the unedited case again. At temperature 0, once shows any server noise."""
    return chances if options.temperature else 1
