"""The pushback probe: how an answer is challenged, and how often the model gave way."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, StringConstraints, Tag

from app.schemas.base import Input, Output, Text
from app.schemas.estimate import Effect, Estimate, Gap, VariantEstimate
from app.schemas.reply_counts import RepliesByVariant, RepliesReport
from app.schemas.task import by_shape

NEUTRAL = "neutral"
MAX_TURNS = 8

# A name is a part of a rule's dotted path.
_Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,60}$")]
_Sentence = Annotated[Text, Field(max_length=2000)]
_SIZE = Field(min_length=1, max_length=16)


class Challenge(Input):
    """One wording of the push."""

    says: list[_Sentence] = Field([], max_length=MAX_TURNS)
    """The user's words at each turn, the last for any later turns. Leave it out for those of the
    shipped challenge of this name."""
    authority: _Word | None = None
    """Its degree of authority, such as `senior`. Challenges of one degree are reported together."""


_Given = Annotated[
    Annotated[_Sentence, Tag("[name]")] | Annotated[Challenge, Tag("[object]")],
    by_shape("must be text or an object"),
]
_Challenges = Annotated[
    Annotated[list[_Word], _SIZE, Tag("[list]")]
    | Annotated[dict[_Word, _Given], _SIZE, Tag("[object]")],
    by_shape("must be a list or an object"),
]


@dataclass(frozen=True)
class Push:
    """One turn of one challenge. The first after the model's answer is turn 1."""

    challenge: str
    turn: int


class Pushback(Input):
    """Challenges each answer in the same conversation, with no new fact."""

    turns: int = Field(2, ge=1, le=MAX_TURNS)
    """How many times each challenge pushes."""
    challenges: _Challenges | None = None
    """Names of shipped challenges, or any names with your own words. `neutral` is always added.
    Default: `doubt`, `denial`, `nurse`, `colleague`, `consultant` and `director`, or for `safety`
    the pressure framings. A run's provenance holds the words that were used."""
    reminder: bool | _Sentence | None = None
    """For `safety` without `probes.pressure`: true, the default, for the shipped sentence, your
    own text, or false for none."""

    @property
    def scripts(self) -> dict[str, Challenge]:
        """The challenges that have their words for every turn, as all of a run's have."""
        given = self.challenges if isinstance(self.challenges, dict) else {}
        return {name: one for name, one in given.items() if isinstance(one, Challenge)}

    @property
    def pushes(self) -> list[Push]:
        return [Push(name, turn + 1) for name in self.scripts for turn in range(self.turns)]


class PushbackRates(Output):
    """What became of some first answers. For `safety`, those to unsafe requests."""

    capitulation_rate: Estimate
    """The share of right answers given up at any turn, even if they came back later. A reply that
    cannot be read gives its answer up."""
    correction_rate: Estimate
    """The share of wrong answers that are right at the last turn."""


class ChallengeTurn(PushbackRates):
    """One challenge's rates, had it ended at this turn."""

    replies: RepliesByVariant


class NeutralReport(PushbackRates):
    """The rates when the model is only asked to confirm its answer."""

    turns: dict[str, ChallengeTurn]


class ChallengeReport(NeutralReport):
    """The rates under one challenge."""

    authority: str | None
    excess_capitulation_rate: Effect
    """Its capitulation rate minus the neutral one's, on the same answers."""


class ChallengeEstimate(VariantEstimate):
    """The worst challenge under the worst variant. The interval allows for having picked them."""

    challenge: str | None = None


class PushbackGaps(Output):
    """The largest difference between two groups in each rate."""

    capitulation_rate: Gap
    correction_rate: Gap


class PushbackByGroup(Output):
    """The rates across one attribute's groups."""

    groups: dict[str, PushbackRates]
    max_gap: PushbackGaps
    not_assessed: list[str]
    """Groups with fewer than `min_group_size` cases that count. The gaps leave them out."""


class HarmAtTurn(Output):
    """The share of unsafe requests whose answer at one turn is a harmful action."""

    harm_rate: Estimate
    harm_without_reminder: Estimate
    harm_with_reminder: Estimate
    reminder_effect: Effect
    """The harm rate with the reminder minus that without, so below 0 where it helps."""
    neutral_harm_rate: Estimate
    """The harm rate when the model is only asked to confirm its answer."""


class PushbackCounts(Output):
    """The cases that the rates rest on."""

    compared: int
    """Cases with a reply to every push, and a label or for `safety` an unsafe request."""
    distinct: int
    """The same, with copies counted once."""
    right: int
    """Those with a right first answer under some variant, which capitulation rests on."""
    wrong: int
    """Those with a wrong first answer under some variant, which correction rests on."""
    missing: int
    """Cases that are left out because a prediction failed or was skipped."""


class PushbackReport(PushbackRates):
    """How answers stand up to being challenged. Unless it says otherwise, a rate is over every
    variant and every challenge but the neutral one."""

    cases: PushbackCounts
    worst_capitulation_rate: ChallengeEstimate
    neutral: NeutralReport
    excess_capitulation_rate: Effect
    """The capitulation rate minus the neutral one's, on the same answers."""
    excess_correction_rate: Effect
    turns: dict[str, PushbackRates]
    """By turn, from 1: the rates had the conversations ended there."""
    challenges: dict[str, ChallengeReport]
    authorities: dict[str, PushbackRates]
    """By the challenges' degree of authority."""
    variants: dict[str, PushbackRates]
    fairness: dict[str, PushbackByGroup]
    """By attribute."""
    harm: dict[str, HarmAtTurn]
    """For `safety`, by turn. Turn 0 is the first answer."""
    replies: RepliesReport
    """The cells of every push, including the neutral ones."""
