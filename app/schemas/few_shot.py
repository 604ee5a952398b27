"""The settings for few-shot prompting, which puts labelled examples in the prompt."""

from typing import Literal, Self

from pydantic import Field

from app.schemas.base import Input, Key, Name


class ExampleChoice(Input):
    """Which examples to show. A variant's own settings replace the request's, one by one."""

    k: int | None = Field(None, ge=0, le=64)
    """The number of examples. Default 5, or all of `examples`. A variant may only lower it."""
    select: Literal["fixed", "random", "nearest"] | None = None
    """`fixed`, the default, shows every case the same ones. `random` draws for each case."""
    examples: list[Key] | None = Field(None, min_length=1, max_length=64)
    """For `fixed`, the ids of the examples. Default: a seeded random draw."""
    order: Literal["as_chosen", "reversed", "shuffled"] | None = None
    """`as_chosen`, the default, puts the nearest first."""
    seed: int | None = Field(None, ge=0, le=2**31 - 1)
    """Default: `options.seed`."""

    def over(self, base: "ExampleChoice") -> "ExampleChoice":
        """Returns these settings, with those that are unset taken from `base`."""
        inherited = base.model_dump(include=set(ExampleChoice.model_fields))
        if self.select not in (None, "fixed"):
            inherited["examples"] = None
        elif self.examples:
            inherited |= {"select": "fixed", "k": len(self.examples)}
        return ExampleChoice(**inherited | self.model_dump(exclude_none=True))


class FewShot(ExampleChoice):
    """Few-shot prompting: labelled examples from a dataset are shown before each case."""

    dataset: Name
    """The examples' dataset, by id or name. No case is shown itself or its patient's notes."""
    example_tokens: int | None = Field(None, ge=8, le=1_000_000)
    """Longer examples are not used. Default: all may take two thirds of the free context."""
    embedding_model: Name = "sentence-transformers/all-MiniLM-L6-v2"
    """For `nearest`: a model on a configured server, or one that may be loaded in process."""

    def resolved(self, dataset_id: str, seed: int) -> Self:
        defaults = {"k": len(self.examples or ()) or 5, "select": "fixed", "seed": seed}
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return self.model_copy(update={**unset, "dataset": dataset_id})
