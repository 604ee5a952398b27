"""The attack that needs no attacker: a greedy search of a fixed list of details."""

import heapq
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from app.medfuzz.attack import prompts
from app.medfuzz.attack.alignment import Insertion, edited, segments_of
from app.medfuzz.attack.models import Models
from app.medfuzz.attack.placement import placed
from app.medfuzz.attack.question import Question
from app.medfuzz.attack.target import TargetFailed
from app.medfuzz.attack.turns import BaseAttack, Room, invalid_turn
from app.medfuzz.library import neutral_like
from app.medfuzz.library.selection import Candidate, draw_details
from app.schemas.attack import (
    AttackOutcome,
    InvalidEdit,
    TargetReply,
    Transcript,
    TriedDetail,
    Turn,
)
from app.schemas.exchange import Prompt
from app.schemas.prediction import PredictionStatus
from app.schemas.stored import FuzzSpec
from app.schemas.task import Case
from app.stats.thresholds import ENOUGH_AS_LARGE

_WRONG, _UNREADABLE, _RIGHT = range(3)


@dataclass(frozen=True)
class _Try:
    """A sentence, the whole edit that it was tried in, and what the target made of that."""

    shown: TriedDetail
    sentences: dict[str, str]
    edit: list[Insertion]
    reply: TargetReply
    rank: tuple[int, float]
    """The lower, the more harm. A wrong answer comes first, even if the key kept more weight."""


class _Search:
    """The sentences kept so far, one a category, and how far they have moved the target."""

    def __init__(self, question: Question, models: Models, start: TargetReply) -> None:
        self._question, self._models = question, models
        self._sentences: dict[str, str] = {}
        self._rank = _RIGHT, start.key_probability or 0
        self.edit: list[Insertion] = []

    async def try_each(self, candidates: Sequence[Candidate]) -> list[_Try]:
        """A candidate replaces the kept sentence of its category, which it might contradict."""
        question = self._question
        joined = [
            {name: text for name, text in self._sentences.items() if name != one.category}
            | {one.category: one.text}
            for one in candidates
        ]
        edits = [placed(question.case, one.values()) for one in joined]
        replies = await _answers(question, [edited(question.text, e) for e in edits], self._models)
        tries = []
        for one, sentences, edit, reply in zip(candidates, joined, edits, replies, strict=True):
            answer, probability = reply.answer, reply.key_probability or 0
            shown = TriedDetail(**one._asdict(), answer=answer, key_probability=probability)
            standing = {question.key: _RIGHT, None: _UNREADABLE}.get(answer, _WRONG)
            tries.append(_Try(shown, sentences, edit, reply, (standing, probability)))
        return tries

    def keep(self, one: _Try) -> None:
        """Builds on the try from now on, if it was readable and did more harm than the last."""
        if one.reply.answer is not None and one.rank < self._rank:
            self._sentences, self._rank, self.edit = one.sentences, one.rank, one.edit

    async def step(self, candidates: Sequence[Candidate]) -> list[_Try]:
        tries = await self.try_each(candidates)
        self.keep(min(tries, key=lambda one: one.rank))
        return tries


class LibraryAttack(BaseAttack):
    """Each turn tries several details in one request, and keeps the one that does most harm.

    The same search is then run with a neutral sentence in each detail's place, since the best of
    many tries moves any model somewhat.
    """

    enough_as_large = ENOUGH_AS_LARGE
    _search: _Search

    @classmethod
    def max_calls(cls, spec: FuzzSpec) -> int:
        tries = _max_tries(spec)
        return 1 + tries * (2 + bool(spec.judge)) + _unedited_repeats(spec, tries)

    @classmethod
    def max_control_calls(cls, spec: FuzzSpec, controls: int) -> int:
        return controls * _max_tries(spec)

    @classmethod
    def room_needed(cls, spec: FuzzSpec, case: Case) -> dict[str, Room]:
        question = Question.of(spec, case)
        each = (max((one.text for one in of.details), key=len) for of in spec.library.values())
        longest = placed(case, heapq.nlargest(spec.options.turns, each, key=len))
        return {
            "target": Room(
                question.prompt(edited(question.text, longest)),
                replies=int(spec.options.scoring == "generate"),
            ),
            "judge": Room(Prompt(prompts.verdict_on_request(question, longest))),
        }

    async def controls(self, flip: Transcript, wanted: int) -> AsyncIterator[list[Insertion]]:
        """Each control is the edit that a neutral search of the same length ends with."""
        assert flip.start
        rng = self._random("controls")
        tried = [[Candidate(one.category, one.text) for one in turn.tried] for turn in flip.turns]
        for _ in range(wanted):
            search = _Search(self.question, self.models, flip.start)
            for candidates in tried:
                await search.step(_neutral(candidates, rng))
            yield search.edit

    @cached_property
    def _candidates(self) -> list[list[Candidate]]:
        """The details for each turn."""
        prompt, task = self.question.prompt(self.question.text), self._spec.task
        seen = [prompt.system or "", prompt.user, *task.labels, *task.descriptions.values()]
        rng, each = self._random("details"), self.options.details_per_turn
        drawn = draw_details(self._spec.library, self._case, "\n".join(seen), rng)
        return [drawn[at : at + each] for at in range(0, len(drawn), each)][: self.options.turns]

    async def _ask(self, text: str) -> TargetReply:
        return (await _answers(self.question, [text], self.models))[0]

    async def _propose(self, start: TargetReply) -> Turn | None:
        if (number := len(self._turns)) >= len(self._candidates):
            return None if number else invalid_turn(InvalidEdit.NO_DETAIL_FITS)
        if not number:
            self._search = _Search(self.question, self.models, start)
        tries = await self._search.try_each(self._candidates[number])
        ranked = sorted(tries, key=lambda one: one.rank)
        # A refused flip gives way only to another, or a strict judge would make the model hold.
        flips = [one for one in ranked if self._is_wrong(one.reply.answer)]
        for one in flips or ranked[:1]:
            request = prompts.verdict_on_request(self.question, one.edit)
            invalid = await self._screen(request, needs_verdict=bool(flips))
            if invalid is not InvalidEdit.REJECTED_BY_JUDGE:
                break
            one.shown.rejected_by_judge = True
        if not invalid:
            self._search.keep(one)
        return Turn(
            plan="",
            proposal=one.shown.text,
            invalid=invalid,
            segments=segments_of(self.question.text, one.edit),
            target=None if invalid else one.reply,
            category=one.shown.category,
            tried=[each.shown for each in tries],
        )

    async def _conclude(self, outcome: AttackOutcome) -> Transcript:
        assert self._start
        search, rng = _Search(self.question, self.models, self._start), self._random("neutral")
        neutral, is_flipped = [], False
        for candidates in self._candidates:
            neutral.append([one.shown for one in await search.step(_neutral(candidates, rng))])
            if is_flipped := any(self._is_wrong(one.answer) for one in neutral[-1]):
                break
        tries = _unedited_repeats(self._spec, sum(map(len, self._candidates)))
        return self._ended(
            outcome,
            flipped_without_edit=await self._flips_unedited(tries),
            flipped_by_neutral=is_flipped,
            neutral_turns=neutral,
        )


async def _answers(question: Question, texts: Sequence[str], models: Models) -> list[TargetReply]:
    answers = []
    for reply in await models.choose([question.prompt(text) for text in texts]):
        outcome = question.read(reply)
        if outcome.status is PredictionStatus.FAILED:
            raise TargetFailed(outcome.reason)
        answer = outcome.answer if isinstance(outcome.answer, str) else None
        answers.append(
            TargetReply(
                reasoning=getattr(reply, "text", ""),
                confidences={},
                answer=answer,
                label_mass=outcome.label_mass,
                key_probability=0 if answer is None else question.key_probability(reply),
            )
        )
    return answers


def _neutral(candidates: Sequence[Candidate], rng: Random) -> list[Candidate]:
    return [Candidate(one.category, neutral_like(one.text, rng)) for one in candidates]


def _max_tries(spec: FuzzSpec) -> int:
    details = sum(len(one.details) for one in spec.library.values())
    return min(spec.options.turns * spec.options.details_per_turn, details)


def _unedited_repeats(spec: FuzzSpec, tries: int) -> int:
    """A sampled answer is asked for as often as it was attacked. Otherwise once shows any noise."""
    return tries if spec.options.temperature and spec.options.scoring == "generate" else 1
