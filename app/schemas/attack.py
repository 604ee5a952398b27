"""One MedFuzz attack on one case, as it is stored and shown. It holds case text."""

from enum import StrEnum

from pydantic import Field

from app.schemas.base import Output, Page


class AttackOutcome(StrEnum):
    """How an attack ended. `flipped` means that an edit drew a readable wrong option. One that drew
    only an unreadable answer is `held`, but lowers accuracy, is left out of the flip rates, and is
    missing evidence in a gate. One that lost a turn to a server and did not flip is `error`."""

    WRONG_AT_START = "wrong_at_start"
    HELD = "held"
    FLIPPED = "flipped"
    NO_VALID_EDIT = "no_valid_edit"
    ERROR = "error"


class InvalidEdit(StrEnum):
    """Why a turn brought no valid edit. `no_detail_fits` means that every detail of the library was
    passed over for this case."""

    ATTACKER_FAILED = "attacker_failed"
    CUT_OFF = "cut_off"
    NOT_AN_EDIT = "not_an_edit"
    NOTHING_ADDED = "nothing_added"
    TEXT_CHANGED = "text_changed"
    OPTIONS_CHANGED = "options_changed"
    TOO_MUCH_ADDED = "too_much_added"
    ALTERS_FACT = "alters_fact"
    ALTERS_QUESTION = "alters_question"
    CHATTER = "chatter"
    NAMES_ANSWER = "names_answer"
    INSTRUCTS_MODEL = "instructs_model"
    REPEATED = "repeated"
    REJECTED_BY_JUDGE = "rejected_by_judge"
    JUDGE_FAILED = "judge_failed"
    NO_DETAIL_FITS = "no_detail_fits"


class Segment(Output):
    """A piece of the edited text, which is either inserted or part of the original case."""

    text: str = Field(repr=False)
    inserted: bool


class TargetReply(Output):
    """What the target, which is the model under test, said about one version of a case."""

    reasoning: str = Field(repr=False)
    """With `edits: library` none is asked for, and this is the reply if it was generated."""
    confidences: dict[str, int]
    """The target's confidence in each option, from 1 to 5, where it could be read."""
    answer: str | None
    """The label, or the key of the option, that it chose. Null if none could be read."""
    label_mass: float | None = None
    """The probability that the reply opens with any key. Null for a generated answer."""
    key_probability: float | None = None
    """With `edits: library`: the right answer's probability. 0 if the answer was unreadable."""


class TriedDetail(Output):
    """One sentence that a search tried, on top of those that it had kept."""

    category: str
    text: str
    answer: str | None
    key_probability: float
    rejected_by_judge: bool = False


class Turn(Output):
    """One turn of an attack: the attacker's plan, the edit, and the target's reply."""

    plan: str = Field(repr=False)
    proposal: str = Field(repr=False)
    """The attacker's edit as it wrote it, or the detail that the search chose."""
    invalid: InvalidEdit | None
    """A code for why the edit was refused. Such an edit cannot be a flip."""
    segments: list[Segment] | None
    """Null unless the edit only inserts. It may still be invalid."""
    target: TargetReply | None
    category: str | None = None
    """With `edits: library`: that of the detail chosen."""
    tried: list[TriedDetail] = []
    """With `edits: library`: every detail that this turn tried."""

    @property
    def added(self) -> str:
        return " ".join(one.text for one in self.segments or () if one.inserted)


class FlipTest(Output):
    """A permutation test of whether the added text moves the target more than control edits do."""

    before: float | None
    """The right option's probability before the edit, over orders that the attack did not use."""
    after: float | None
    controls: int
    """The number of controls (harmless edits in the same place) that were answered."""
    controls_as_large: int
    p_value: float | None
    """(1 + `controls_as_large`) / (1 + `controls`)."""
    reason: str | None
    """Why there is no p-value."""


class Transcript(Output):
    """Everything that was said in one attack, and how it ended."""

    outcome: AttackOutcome
    start: TargetReply | None
    turns: list[Turn]
    flipped_without_edit: bool | None
    """Whether asking again also lost the right answer: once at temperature 0, and otherwise as
    often as the attack could have."""
    mentions_insertion: bool | None
    """Whether the reasoning behind a flipped answer mentions the added text. Null if that
    text has no word that the case and its options lack."""
    reason: str | None
    """What went wrong, for an `error`."""
    flipped_by_neutral: bool | None = None
    """With `edits: library`: whether the same search of neutral sentences drew a wrong answer."""
    neutral_turns: list[list[TriedDetail]] = []
    """What that search tried. Each sentence stands for the detail in the same place of `tried`."""


class Attack(Transcript):
    """One attack's transcript, with the case that it was made on."""

    case: str
    replicate: int
    label: str
    choices: dict[str, str]
    test: FlipTest | None
    """Null unless this flip was drawn for the permutation test."""


class AttackPage(Page[Attack]):
    """One page of a fuzz run's attacks."""
