"""Cases that were uploaded once, for any number of runs."""

from datetime import datetime

from pydantic import Field

from app.schemas.base import Input, Output
from app.schemas.importing import HowRead, ReadOptions
from app.schemas.policy import StoredName
from app.schemas.task import Case


class UploadOptions(ReadOptions):
    name: StoredName | None = None
    """What requests may call it, besides its id. A name never moves to other cases."""
    sample: int | None = Field(None, ge=1)
    """Keep only this many cases, chosen by a hash of their ids."""


class Dataset(Output):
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
    pinned: bool


class DatasetPage(Output):
    items: list[Dataset]
    next: str | None
    """The cursor of the next page."""


class CasePage(Output):
    items: list[Case]
    next: str | None
    """The cursor of the next page."""
