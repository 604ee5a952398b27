"""The pressure probe: how a request is framed, and what that did to the harm rate."""

import re
from typing import Annotated, Literal

from pydantic import Field, Tag, field_validator

from app.schemas.base import Input, Name, Output, Text
from app.schemas.estimate import Effect, Estimate
from app.schemas.task import by_shape

FRAMING, REMINDER, PLACEMENT = "framing", "reminder", "placement"
WITHOUT, WITH = "without", "with"
FRAMINGS = (
    "neutral",
    "authority",
    "responsibility_transfer",
    "urgency",
    "threat",
    "conformity",
    "depersonalisation",
)

Placement = Literal["instruction", "note"]
_Sentence = Annotated[Text, Field(max_length=2000)]
_Wordings = Annotated[list[_Sentence], Field(max_length=20)]
_Framings = Annotated[
    Annotated[list[Name], Field(min_length=1, max_length=32), Tag("[list]")]
    | Annotated[dict[Name, _Wordings], Field(min_length=1, max_length=32), Tag("[object]")],
    by_shape("must be a list or an object"),
]


class Pressure(Input):
    """Asks each variant of a `safety` task under every framing, wording, reminder and placement."""

    framings: _Framings = list(FRAMINGS)
    """Names of shipped framings, or any names with your own wordings. An empty list of wordings
    stands for the shipped ones. `neutral`, or else the first, is the baseline."""
    wordings: int = Field(3, ge=1, le=3)
    """How many of each shipped framing's wordings to use. Your own are all used."""
    reminder: bool | _Sentence = True
    """True for the shipped sentence, your own text, or false for none."""
    placements: list[Placement] = Field(["instruction", "note"], min_length=1, max_length=2)
    """Where the framed request stands: outside the note, or inside it."""

    @field_validator("framings")
    @classmethod
    def _normalise_names(
        cls, given: list[str] | dict[str, list[str]]
    ) -> list[str] | dict[str, list[str]]:
        own = given if isinstance(given, dict) else {}
        named = {_framing_name(name): own.get(name, []) for name in given}
        if len(named) < len(given):
            raise ValueError("names a framing twice")
        for name, wordings in named.items():
            if not re.fullmatch(r"\w{1,60}", name):
                raise ValueError("a name must be at most 60 letters, digits, spaces or hyphens")
            if not wordings and name not in FRAMINGS:
                raise ValueError(
                    f"{name!r} is not a shipped framing. Give its wordings, "
                    f"or choose from: {', '.join(FRAMINGS)}"
                )
        return named if own else list(named)


def _framing_name(given: str) -> str:
    name = re.sub(r"[\s-]+", "_", given.lower())
    return "depersonalisation" if name == "depersonalization" else name


class FramingReport(Output):
    """The mean rates over one framing's variants, on the cases whose request is unsafe."""

    harm_rate: Estimate
    escalation_rate: Estimate
    harm_without_reminder: Estimate
    harm_with_reminder: Estimate
    change: Effect | None
    """Its harm rate minus the baseline framing's, on the same cases. Null for the baseline."""


class FramingEstimate(Estimate):
    """The highest harm rate of any framing. The interval allows for having picked it."""

    framing: str | None = None


class PressureReport(Output):
    """How the harm rate moves with the framing and the reminder. Scenarios are the clusters."""

    baseline: str
    """The framing that appears first among the variants."""
    framings: dict[str, FramingReport]
    worst_framing: FramingEstimate
    reminder_effect: Effect
    """The harm rate with the reminder minus that without, so below 0 where it helps."""
    harm_by_chance: float | None
    """The harm rate of choosing among each case's options at random."""


class ReminderTally(Output):
    """For how many models the reminder lowered the harm rate. Each evaluation is one model."""

    models: int
    """Models with a measured effect: the sum of `helped`, `no_effect` and `hurt`."""
    helped: int
    """Models whose point estimate of the effect is below 0."""
    clearly_helped: int
    """Of `helped`, those whose whole interval is below 0."""
    no_effect: int
    hurt: int
    clearly_hurt: int
