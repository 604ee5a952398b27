"""Datasets: cases that are uploaded once, for any number of runs."""

from datetime import datetime

from pydantic import Field

from app.schemas.base import Input, Output, Page
from app.schemas.importing import HowRead, ReadOptions
from app.schemas.policy import StoredName
from app.schemas.task import Case


class UploadOptions(ReadOptions):
    """The text fields of an upload: how to read the files, and what to keep."""

    name: StoredName | None = None
    """A name that requests can use in place of its id. A name never moves to other cases."""
    sample: int | None = Field(None, ge=1)
    """Keep only this many cases, chosen by a hash of their ids."""


class Dataset(Output):
    """A stored set of cases, with a record of how its files were read."""

    id: str
    """SHA-256 of the cases with their ids, whatever their order and file format."""
    names: list[str]
    n_cases: int
    how_read: HowRead
    pinned: bool
    """It cannot be deleted, and retention keeps it and the scores and answers of its runs."""
    created_at: datetime
    text_dropped_at: datetime | None
    """When retention dropped its cases. Uploading them again brings them back."""


class DatasetChange(Input):
    """A request to pin or unpin a dataset."""

    pinned: bool


class DatasetPage(Page[Dataset]):
    """One page of a team's datasets."""


class CasePage(Page[Case]):
    """One page of cases, with their text."""
