"""Reads i2b2 2008 obesity: XML files of records, and others of judgments by source and disease."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from app.errors import key_name
from app.importers import xml_text
from app.importers.context import ImportContext
from app.importers.corpora.targets import single_target
from app.importers.source import Source, fault
from app.schemas.task import Case

_Roots = list[tuple[Source, Element]]


def recognises(source: Source) -> bool:
    return xml_text.starts_like(source, r"<docs>\s*<doc\s|<diseases\s")


def read(files: Sequence[Source], context: ImportContext) -> Iterator[Case]:
    roots = [(source, xml_text.parse(source, context)) for source in files]
    judgments = _judgments(roots, context)
    for source, root in roots:
        for number, record in enumerate(root.iterfind(".//docs/doc"), 1):
            if not (label := judgments.pop(record.get("id", "").strip(), None)):
                context.count("Records left out for having no judgment")
                continue
            text = xml_text.text_of(record.find("text"))
            place = f"{source.name}, record {number}"
            yield context.case(place, id=record.get("id"), text=text, label=label)
    context.count("Judgments whose record was not sent", len(judgments))


def _judgments(roots: _Roots, context: ImportContext) -> dict[str, str]:
    by_basis: defaultdict[str, _Roots] = defaultdict(list)
    for source, root in roots:
        for group in root.iterfind(".//*[@source]"):
            diseases = group.iterfind("*[@name]")
            by_basis[group.attrib["source"]] += [(source, disease) for disease in diseases]
    usual = "textual" if set(by_basis) == {"textual"} else "intuitive"
    basis = context.options.judgment or usual
    if not by_basis[basis]:
        raise fault(roots[0][0].name, f"there are no {basis} judgments. Send their file with it.")
    context.note(f"The {basis} judgments were taken.")
    names = sorted({disease.attrib["name"] for _, disease in by_basis[basis]})
    target = single_target(context, names, "disease")
    judgments: dict[str, str] = {}
    for source, disease in by_basis[basis]:
        for entry in disease.iterfind("doc") if disease.get("name") == target else ():
            record, judgment = entry.get("id", "").strip(), entry.get("judgment", "").strip()
            if judgments.setdefault(record, judgment) != judgment:
                raise fault(source.name, f"record {key_name(record)} has two judgments. Keep one.")
    return judgments
