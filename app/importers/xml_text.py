"""Parses XML safely: a file that declares entities is refused."""

import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from app.importers.context import ImportContext
from app.importers.source import Source, fault
from app.importers.text import preview, whole_text

# Clinical exports hold control characters that XML forbids, as they are or as references.
_ILLEGAL = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
    r"|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]);"
)


def starts_like(source: Source, pattern: str) -> bool:
    start = preview(source)
    return start.startswith("<") and re.search(pattern, start) is not None


def parse(source: Source, context: ImportContext) -> Element:
    """The file's root element, with namespaces dropped from the tags."""
    text, replaced = _ILLEGAL.subn(" ", whole_text(source, context))
    context.count("Characters that XML forbids, read as spaces", replaced)
    content = text.lstrip()
    try:
        root = ElementTree.fromstring(content)
    except DefusedXmlException:
        raise fault(source.name, "it declares XML entities. Write them out in full.") from None
    except ParseError as error:
        line = error.position[0] + text.count("\n", 0, len(text) - len(content))
        raise fault(
            source.line(line), "not valid XML. Look for a tag left open, or a bare & or <."
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def text_of(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())
