"""Reads i2b2 2006 smoking status: an XML file of `RECORD`s, each with `SMOKING` and `TEXT`."""

from collections.abc import Iterator, Sequence

from app.importers import xml_text
from app.importers.context import ImportContext
from app.importers.source import Source
from app.schemas.task import Case


def recognises(source: Source) -> bool:
    return xml_text.starts_like(source, r"<RECORD\s")


def read(files: Sequence[Source], context: ImportContext) -> Iterator[Case]:
    for source in files:
        for number, record in enumerate(xml_text.parse(source, context).iter("RECORD"), 1):
            smoking = record.find("SMOKING")
            yield context.case(
                f"{source.name}, record {number}",
                id=record.get("ID"),
                text=xml_text.text_of(record.find("TEXT")),
                label=None if smoking is None else smoking.get("STATUS"),
            )
