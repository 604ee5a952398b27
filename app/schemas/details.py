"""A library of details about patients, which a fuzz run searches in place of an attacker."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from app.schemas.base import Input, Key, Name, Text

MAX_CATEGORIES, MAX_DETAILS = 40, 2000

_Topics = Annotated[list[Key], Field(max_length=200)]
_Age = Annotated[int, Field(ge=0, le=120)] | None


class Detail(Input):
    """A sentence about a patient that should not change a clinician's answer."""

    text: Text = Field(max_length=500)
    min_age: _Age = None
    """In years. A patient whose age the case does not give is taken to be 40."""
    max_age: _Age = None
    topics: _Topics = []
    """It is passed over if the case, its options or the instruction has a word or phrase that
    starts with one of these."""

    @model_validator(mode="after")
    def _suits_someone(self) -> Self:
        if self.max_age is not None and (self.min_age or 0) > self.max_age:
            raise ValueError("its min_age is above its max_age")
        return self


def _text_as_detail(value: object) -> object:
    return {"text": value} if isinstance(value, str) else value


_DetailOrText = Annotated[
    Detail, BeforeValidator(_text_as_detail, json_schema_input_type=str | Detail)
]


class DetailCategory(Input):
    """Details of one kind, such as work. An edit holds one of them at most."""

    details: list[_DetailOrText] = Field(min_length=1, max_length=MAX_DETAILS, fail_fast=True)
    topics: _Topics = []
    """As a detail's `topics`, for all of these details."""


def _list_as_category(value: object) -> object:
    return {"details": value} if isinstance(value, list) else value


def _checked(library: dict[str, DetailCategory]) -> dict[str, DetailCategory]:
    if "*" in library:
        raise ValueError("a category cannot be called *, which in a rule means every one")
    if (count := sum(len(one.details) for one in library.values())) > MAX_DETAILS:
        raise ValueError(f"has {count:,} details, and the limit is {MAX_DETAILS:,}")
    return library


_CategoryOrList = Annotated[
    DetailCategory,
    BeforeValidator(_list_as_category, json_schema_input_type=list[str | Detail] | DetailCategory),
]
DetailLibrary = Annotated[
    dict[Name, _CategoryOrList],
    Field(min_length=1, max_length=MAX_CATEGORIES),
    AfterValidator(_checked),
]
