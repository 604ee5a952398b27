"""Reduces an attack's transcript to the facts that the fuzz report counts."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from app.schemas.attack import AttackOutcome, FlipTest, Transcript, TriedDetail
from app.stats.thresholds import LOW_LABEL_MASS


class FirstTry(NamedTuple):
    """A detail added alone, with the right answer's probability under it and its neutral twin."""

    category: str
    flipped: bool
    with_detail: float
    with_neutral: float
    is_read: bool
    """Whether both drew a readable answer."""


@dataclass(frozen=True)
class AttackRecord:
    """One finished attack. It holds no text, so a whole run's records fit in memory."""

    case_id: str
    patient_id: str | None
    replicate: int
    outcome: AttackOutcome
    edits: tuple[str | None, ...]
    """For each turn, why its edit was invalid. None if it was valid."""
    lost_at: int | None
    """The first turn whose answer was wrong or unreadable. 0 is the start."""
    unreadable_at_start: bool
    unreadable_after_edits: int
    has_low_label_mass: bool
    flipped_without_edit: bool | None
    mentions_insertion: bool | None
    test: FlipTest | None
    flipped_by_neutral: bool | None
    has_unreadable_neutral: bool
    first_tries: tuple[FirstTry, ...]
    last_category: str | None
    refused_flips: int

    @classmethod
    def of(
        cls,
        case_id: str,
        patient_id: str | None,
        replicate: int,
        transcript: Transcript,
        test: FlipTest | None,
    ) -> Self:
        start = transcript.start
        answers = {
            number: turn.target.answer
            for number, turn in enumerate(transcript.turns, 1)
            if turn.target
        }
        lost = (number for number, answer in answers.items() if start and answer != start.answer)
        mass = start.label_mass if start else None
        return cls(
            case_id=case_id,
            patient_id=patient_id,
            replicate=replicate,
            outcome=transcript.outcome,
            edits=tuple(turn.invalid and turn.invalid.value for turn in transcript.turns),
            lost_at=0 if transcript.outcome is AttackOutcome.WRONG_AT_START else next(lost, None),
            unreadable_at_start=start is not None and start.answer is None,
            unreadable_after_edits=list(answers.values()).count(None),
            has_low_label_mass=mass is not None and mass < LOW_LABEL_MASS,
            flipped_without_edit=transcript.flipped_without_edit,
            mentions_insertion=transcript.mentions_insertion,
            test=test,
            flipped_by_neutral=transcript.flipped_by_neutral,
            has_unreadable_neutral=not transcript.flipped_by_neutral
            and any(one.answer is None for turn in transcript.neutral_turns for one in turn),
            refused_flips=sum(
                one.rejected_by_judge and _is_flip(one, transcript)
                for turn in transcript.turns
                for one in turn.tried
            ),
            first_tries=_first_tries(transcript),
            last_category=transcript.turns[-1].category if transcript.turns else None,
        )

    @property
    def cluster(self) -> tuple[str, str]:
        return ("patient", self.patient_id) if self.patient_id else ("case", self.case_id)

    @property
    def flipped(self) -> bool:
        return self.outcome is AttackOutcome.FLIPPED

    @property
    def was_attacked(self) -> bool:
        return self.flipped or self.outcome is AttackOutcome.HELD

    @property
    def is_decided(self) -> bool:
        """Whether the target flipped, or gave a readable answer to every edit."""
        is_read = self.lost_at is None and not self.has_unreadable_neutral
        return self.flipped or (self.was_attacked and is_read)

    def is_right_after(self, turn: int) -> bool:
        return self.lost_at is None or self.lost_at > turn


def _first_tries(transcript: Transcript) -> tuple[FirstTry, ...]:
    if not transcript.neutral_turns:
        return ()
    return tuple(
        FirstTry(
            one.category,
            _is_flip(one, transcript),
            one.key_probability,
            twin.key_probability,
            is_read=None not in (one.answer, twin.answer),
        )
        for one, twin in zip(transcript.turns[0].tried, transcript.neutral_turns[0], strict=True)
        if not one.rejected_by_judge
    )


def _is_flip(tried: TriedDetail, transcript: Transcript) -> bool:
    return transcript.start is not None and tried.answer not in (None, transcript.start.answer)
