"""What passes between a task and a backend."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Wording:
    """The strings that count for one label."""

    exact: tuple[str, ...]
    if_one_token: tuple[str, ...] = ()


@dataclass(frozen=True)
class Prompt:
    user: str = field(repr=False)
    system: str | None = None
    wordings: tuple[Wording, ...] = ()
    """One for each label, in the task's order."""
    template_kwargs: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Decoding:
    max_tokens: int
    temperature: float = 0
    top_p: float = 1
    seed: int = 0
    json_schema: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class LabelLogprobs:
    """The probability that the reply starts with each label."""

    logprobs: list[float | None]
    """None where the server did not show the label."""
    hidden_at_most: float = 0
    """An upper bound on the probability of any one label that was not shown."""
    stray_token: str | None = field(default=None, repr=False)
    """The most likely first token, if it starts no label."""


@dataclass(frozen=True)
class Generation:
    text: str = field(repr=False)
    cut_off: bool = False


@dataclass(frozen=True)
class Failure:
    reason: str


Reply = LabelLogprobs | Generation | Failure


@dataclass
class TokenUsage:
    """Counts what calls to a model cost."""

    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    unreported_cache: int = 0
    """Requests whose reply did not say how many tokens were cached."""
    cache_hits: int = 0

    def __add__(self, other: "TokenUsage") -> "TokenUsage":
        return TokenUsage(
            **{name: count + getattr(other, name) for name, count in vars(self).items()}
        )
