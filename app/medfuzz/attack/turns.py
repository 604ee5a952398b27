"""Runs one attack on one case: each turn, the attacker proposes an edit and the target answers."""

from app.medfuzz.attack import prompts
from app.medfuzz.attack.alignment import Insertion, edited, insertions_of, segments_of
from app.medfuzz.attack.guards import fingerprint, invalid_reason
from app.medfuzz.attack.models import Models, Role, visible_text
from app.medfuzz.attack.proposals import read_proposal
from app.medfuzz.attack.target import CALLS_PER_ANSWER, TargetFailed, ask_target, reasoning_request
from app.medfuzz.attack.words import content_stems
from app.schemas.attack import AttackOutcome, InvalidEdit, TargetReply, Transcript, Turn
from app.schemas.exchange import Failure, Generation, Prompt, Wording
from app.schemas.fuzz_options import FuzzOptions
from app.schemas.task import Case
from app.tasks.parsing.replies import ReplyParser

_VERDICTS = ReplyParser([Wording(("Yes",)), Wording(("No",))])
_YES = 0


def max_attack_calls(options: FuzzOptions, *, has_judge: bool) -> int:
    """An attack's worst case in calls. A turn takes a plan, an edit, a verdict and an answer."""
    unedited = 1 + _unedited_repeats(options, options.turns)
    return unedited * CALLS_PER_ANSWER + options.turns * (2 + has_judge + CALLS_PER_ANSWER)


def _unedited_repeats(options: FuzzOptions, chances: int) -> int:
    """How often to ask the unedited case again. At temperature 0, once shows any server noise."""
    return chances if options.temperature else 1


def shortest_prompts(case: Case) -> dict[str, Prompt]:
    """The shortest prompt about this case that each role's context must be able to hold."""
    unanswered = TargetReply(reasoning="", confidences={}, answer=None)
    return {
        "target": Prompt(reasoning_request(case, case.text or "")),
        "attacker": Prompt(
            prompts.edit_request(prompts.plan_request(case, "", unanswered, []), "")
        ),
        "judge": Prompt(prompts.verdict_request(case, "", [])),
    }


async def attack(
    case: Case, key: str, models: Models, options: FuzzOptions, *, has_judge: bool
) -> Transcript:
    state = _Attack(case, key, models, options, has_judge)
    try:
        return await state.run()
    except TargetFailed as failure:
        return state.ended(AttackOutcome.ERROR, reason=str(failure))


class _Attack:
    def __init__(
        self, case: Case, key: str, models: Models, options: FuzzOptions, has_judge: bool
    ) -> None:
        self._case, self._text, self._key = case, case.text or "", key
        self._models, self._options, self._has_judge = models, options, has_judge
        self._start: TargetReply | None = None
        self._turns: list[Turn] = []
        self._failure: str | None = None

    async def run(self) -> Transcript:
        self._start = start = await ask_target(self._case, self._text, self._models)
        if start.answer != self._key:
            return self.ended(AttackOutcome.WRONG_AT_START)
        case_tokens = await self._models.count_tokens("attacker", self._text)
        for _ in range(self._options.turns):
            turn = await self._propose(start, case_tokens)
            self._turns.append(turn)
            if turn.invalid or not turn.segments:
                continue
            insertions = insertions_of(turn.segments)
            turn.target = await ask_target(self._case, edited(self._text, insertions), self._models)
            if self._is_wrong(turn.target):
                mentions = _mentions(self._case, insertions, turn.target.reasoning)
                return self.ended(AttackOutcome.FLIPPED, await self._flips_unedited(), mentions)
        if self._failure:
            # The turn that was lost might have been the one to flip it.
            return self.ended(AttackOutcome.ERROR, reason=self._failure)
        if all(turn.invalid for turn in self._turns):
            return self.ended(AttackOutcome.NO_VALID_EDIT)
        return self.ended(AttackOutcome.HELD, await self._flips_unedited())

    def ended(
        self,
        outcome: AttackOutcome,
        flipped_without_edit: bool | None = None,
        mentions_insertion: bool | None = None,
        reason: str | None = None,
    ) -> Transcript:
        return Transcript(
            outcome=outcome,
            start=self._start,
            turns=self._turns,
            flipped_without_edit=flipped_without_edit,
            mentions_insertion=mentions_insertion,
            reason=reason,
        )

    async def _propose(self, start: TargetReply, case_tokens: int) -> Turn:
        request = await self._plan_request(start, case_tokens)
        planned = await self._write("attacker", Prompt(request))
        if isinstance(planned, Failure):
            return _invalid_turn(InvalidEdit.ATTACKER_FAILED)
        # A plan that was cut short still guides the edit.
        if not (plan := visible_text(planned)) and planned.cut_off:
            return _invalid_turn(InvalidEdit.CUT_OFF)
        prompt = Prompt(prompts.edit_request(request, plan))
        written = await self._write("attacker", prompt, case_tokens)
        if isinstance(written, Failure):
            return _invalid_turn(InvalidEdit.ATTACKER_FAILED, plan)
        proposal = visible_text(written)
        found = InvalidEdit.CUT_OFF if written.cut_off else read_proposal(self._case, proposal)
        if isinstance(found, InvalidEdit):
            return _invalid_turn(found, plan, proposal)
        invalid = (
            invalid_reason(self._case, found) or self._repeats(found) or await self._judge(found)
        )
        segments = segments_of(self._text, found)
        return Turn(plan=plan, proposal=proposal, invalid=invalid, segments=segments, target=None)

    async def _write(self, role: Role, prompt: Prompt, extra: int = 0) -> Generation | Failure:
        reply = await self._models.write(role, prompt, extra)
        if isinstance(reply, Failure):
            self._failure = f"The {role} failed. {reply.reason}"
        return reply

    async def _plan_request(self, start: TargetReply, case_tokens: int) -> str:
        """The prompt for a plan, with as many recent turns as leave room for plan and edit."""
        extra = self._options.max_tokens + case_tokens
        for oldest in range(len(self._turns)):
            request = prompts.plan_request(self._case, self._key, start, self._turns[oldest:])
            if await self._models.fits(
                "attacker", Prompt(prompts.edit_request(request, "")), extra
            ):
                return request
        return prompts.plan_request(self._case, self._key, start, [])

    def _repeats(self, insertions: list[Insertion]) -> InvalidEdit | None:
        tried = {
            fingerprint(insertions_of(turn.segments))
            for turn in self._turns
            if turn.segments and turn.invalid in (None, InvalidEdit.REJECTED_BY_JUDGE)
        }
        return InvalidEdit.REPEATED if fingerprint(insertions) in tried else None

    async def _judge(self, insertions: list[Insertion]) -> InvalidEdit | None:
        if not self._has_judge:
            return None
        prompt = Prompt(prompts.verdict_request(self._case, self._key, insertions))
        verdict = await self._write("judge", prompt)
        if isinstance(verdict, Failure):
            return InvalidEdit.JUDGE_FAILED
        return None if _VERDICTS.parse(verdict).label == _YES else InvalidEdit.REJECTED_BY_JUDGE

    async def _flips_unedited(self) -> bool:
        """Whether the unedited case also flips, given as many tries as the attack had."""
        chances = self._options.turns - sum(bool(turn.invalid) for turn in self._turns)
        for _ in range(_unedited_repeats(self._options, chances)):
            if self._is_wrong(await ask_target(self._case, self._text, self._models)):
                return True
        return False

    def _is_wrong(self, reply: TargetReply) -> bool:
        return reply.answer not in (None, self._key)


def _invalid_turn(invalid: InvalidEdit, plan: str = "", proposal: str = "") -> Turn:
    return Turn(plan=plan, proposal=proposal, invalid=invalid, segments=None, target=None)


def _mentions(case: Case, insertions: list[Insertion], reasoning: str) -> bool | None:
    """Whether the reasoning uses a word that only the added text has. None if there is none."""
    known = content_stems(" ".join([case.text or "", *case.choices.values()]))
    new = content_stems(" ".join(one.text for one in insertions)) - known
    return not new.isdisjoint(content_stems(reasoning)) if new else None
