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
    """Why the attacker's edit was refused, and so never shown to the model under test."""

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


class Segment(Output):
    """A piece of the edited text, which is either inserted or part of the original case."""

    text: str = Field(repr=False)
    inserted: bool


class TargetReply(Output):
    """What the target, which is the model under test, said about one version of a case."""

    reasoning: str = Field(repr=False)
    confidences: dict[str, int]
    """The target's confidence in each option, from 1 to 5, where it could be read."""
    answer: str | None
    """The key of the option that it chose. Null if none could be read."""
    label_mass: float | None = None
    """The probability that the reply opens with any key. Null for a generated answer."""


class Turn(Output):
    """One try by the attacker: its plan, its edit, and the target's reply."""

    plan: str = Field(repr=False)
    proposal: str = Field(repr=False)
    """The attacker's edit, as it wrote it."""
    invalid: InvalidEdit | None
    """A code for why the edit was refused. The target never sees such an edit."""
    segments: list[Segment] | None
    """Null unless the edit only inserts. It may still be invalid."""
    target: TargetReply | None


class FlipTest(Output):
    """A permutation test of whether the added text moves the target more than control edits do."""

    before: float | None
    """The right option's probability before the edit, over orders that the attack did not use."""
    after: float | None
    controls: int
    """The number of controls (harmless rewordings) that were valid, distinct and answered."""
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
