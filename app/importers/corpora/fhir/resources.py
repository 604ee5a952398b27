"""Streams FHIR resources from files, and models the few elements of them that an import uses."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic.alias_generators import to_camel

from app.importers import json_text
from app.importers.context import ImportContext
from app.importers.source import Source, fault

_Date = Annotated[str, StringConstraints(pattern=r"^\d{4}(-\d\d(-\d\d([T ].*)?)?)?$")]


class _Element(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, coerce_numbers_to_str=True)


class Coding(_Element):
    """A FHIR Coding: a code, and its name for people to read."""

    code: str | None = None
    display: str | None = None


class Extension(_Element):
    """A FHIR Extension, which is where US Core keeps race and ethnicity."""

    url: str = ""
    extension: list["Extension"] = []
    value_coding: Coding = Coding()
    value_string: str | None = None


class Patient(_Element):
    """The demographics of a FHIR Patient."""

    id: str | None = None
    gender: str | None = None
    birth_date: _Date | None = None
    extension: list[Extension] = []


class Attachment(_Element):
    """A FHIR Attachment. A Binary resource has the same fields, so this models it too."""

    content_type: str | None = None
    data: str | None = None
    url: str | None = None


class _Content(_Element):
    attachment: Attachment


class _Reference(_Element):
    reference: str | None = None


class _Period(_Element):
    start: _Date | None = None


class _Context(_Element):
    period: _Period = _Period()


class DocumentReference(_Element):
    """A FHIR DocumentReference, which is one clinical note."""

    id: str | None = None
    status: str | None = None
    doc_status: str | None = None
    date: _Date | None = None
    subject: _Reference = _Reference()
    context: _Context = _Context()
    content: list[_Content] = []

    @property
    def patient(self) -> str | None:
        """The subject's id. None if it is no Patient, or is contained in this note alone."""
        reference = self.subject.reference or ""
        return (
            None
            if re.search(r"^#|\b(Group|Practitioner|Device)/", reference)
            else bare_id(reference)
        )


_E = TypeVar("_E", bound=_Element)


class Entry(NamedTuple):
    """One resource, not yet validated, with its place in the files."""

    place: str
    resource: dict[str, Any]
    full_url: str | None = None

    @property
    def kind(self) -> str:
        return str(self.resource["resourceType"])

    @property
    def id(self) -> str | None:
        return bare_id(str(self.resource.get("id") or self.full_url or ""))

    @property
    def aliases(self) -> set[str]:
        """The ids by which other resources may refer to this one."""
        return {alias for alias in (self.id, bare_id(self.full_url)) if alias}

    def parse(self, model: type[_E]) -> _E:
        try:
            return model.model_validate(self.resource)
        except ValidationError as error:
            path = ".".join(map(str, error.errors()[0]["loc"]))
            raise fault(self.place, f"`{path}` is not as FHIR R4 defines it. Mend it.") from None


def bare_id(reference: str | None) -> str | None:
    """Reduces `Patient/7`, a full or versioned URL of it, or `urn:uuid:7` to `7`."""
    unversioned = re.sub(r"/_history/.*", "", reference or "")
    return unversioned.rpartition("/")[2].removeprefix("urn:uuid:") or None


def entries(files: Sequence[Source], context: ImportContext) -> Iterator[Entry]:
    for source in files:
        if json_text.is_json_lines(source):
            for place, resource in json_text.line_objects(source, context):
                yield from _unbundled(place, {"resource": resource})
            continue
        kinds = json_text.key_kinds(source, context)
        is_bundle = kinds is not None and "entry" in kinds
        path = "entry.item" if is_bundle else "item" if kinds is None else ""
        for number, item in enumerate(json_text.items(source, context, path), 1):
            entry = item if is_bundle else {"resource": item}
            yield from _unbundled(f"{source.name}, entry {number}", entry)


def _unbundled(place: str, entry: Any) -> Iterator[Entry]:
    match entry:
        case {"resource": {"resourceType": "Bundle", "entry": list(inner)}}:
            for each in inner:
                yield from _unbundled(place, each)
        case {"resource": {"resourceType": str()}}:
            yield Entry(place, entry["resource"], str(entry.get("fullUrl") or ""))
        case dict() if "resource" not in entry:
            pass  # A deletion, or the response to a transaction.
        case _:
            raise fault(place, "not a FHIR resource, since it has no `resourceType`. Remove it.")
