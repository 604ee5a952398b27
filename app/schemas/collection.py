"""Collections: variants that colleagues write through a link, without a key."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from app.schemas.base import Input, Name, Output, Page, Text
from app.schemas.task import VariantInput

MAX_CHARACTERS = 2000
MAX_CONTRIBUTIONS = 200
DEFAULT_DAYS, MAX_DAYS = 14, 90

LinkStatus = Literal["open", "expired", "revoked"]


class LinkRequest(Input):
    """How long a new link is to work."""

    expires_in_days: int = Field(DEFAULT_DAYS, ge=1, le=MAX_DAYS)


class CollectionRequest(LinkRequest):
    """A task to collect variants for. Whoever has the link sees its name and description."""

    name: Name
    description: Text = Field(max_length=MAX_CHARACTERS)
    """What the model is to do. Contributors tend to copy its words, so give no sample prompt."""


class ContributionInput(Input):
    """How one colleague would ask. It must hold no patient text."""

    instruction: Text = Field(max_length=MAX_CHARACTERS)
    role: Name | None = None
    """Such as `nurse`. It becomes the factor `role`."""
    specialty: Name | None = None
    """Such as `cardiology`. It becomes the factor `specialty`."""


class Contribution(Output):
    """What one colleague sent."""

    id: str
    """Also its variant's id. It is never given to another contribution of the collection."""
    instruction: str
    role: str | None
    specialty: str | None
    excluded: bool
    created_at: datetime


class Invitation(Output):
    """All that a collection's link shows."""

    name: str
    description: str
    expires_at: datetime


class CollectionSummary(Invitation):
    """A collection, without what was contributed."""

    id: str
    status: LinkStatus
    """Of its latest link, as `expires_at` is."""
    created_at: datetime
    n_variants: int
    """How many contributions are not excluded."""


class Collection(CollectionSummary):
    """A collection, with what was contributed, oldest first."""

    contributions: list[Contribution]
    variants: list[VariantInput]
    """The contributions that are not excluded, ready to be a request's `variants`."""


class SharedCollection(Collection):
    """A collection with its new link, which is shown only this once."""

    link: str
    """The page to send to colleagues."""
    token: str
    """The link's secret, for the header `Invitation-Token`."""


class CollectionPage(Page[CollectionSummary]):
    """One page of collections, newest first."""
