"""Applies the option `target`, which picks a corpus's criterion, disease or types of mention."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from app.errors import InvalidRequest, key_name, listed, quoted
from app.importers.context import ImportContext
from app.importers.tables.names import normalised
from app.schemas.task import Case


class Span(NamedTuple):
    """One annotated mention. `start` serves only to sort the mentions into the text's order."""

    start: tuple[int, ...]
    text: str
    type: str | None


class Document(NamedTuple):
    """A text with all of its annotated mentions."""

    place: str
    id: str | None
    text: str
    spans: list[Span]
    patient_id: str | None = None


def extraction_cases(
    documents: Iterable[Document], context: ImportContext, default: Sequence[str] = ()
) -> Iterator[Case]:
    """Cases whose labels are the mentions of the wanted types, in the text's order."""
    targets = context.options.target or default
    wanted = set(map(normalised, targets))
    found: Counter[str] = Counter()
    for place, case_id, text, spans, patient_id in documents:
        found.update(span.type or "untyped" for span in spans)
        label = [
            {"text": span.text, "type": span.type}
            for span in sorted(spans, key=lambda span: span.start)
            if not wanted or normalised(span.type or "untyped") in wanted
        ]
        yield context.case(place, id=case_id, text=text, label=label, patient_id=patient_id)
    for target in targets:
        match_target(target, sorted(found), "type of mention")
    for name, times in sorted(found.items()):
        outcome = "taken" if not wanted or normalised(name) in wanted else "left out by `target`"
        context.count(f"Mentions of type {key_name(name)}, {outcome}", times)


def single_target(context: ImportContext, offered: Collection[str], kind: str) -> str:
    """The criterion or disease that `target` names, or else the only one in the files."""
    targets = context.options.target or list(offered)
    if len(targets) != 1:
        raise InvalidRequest(f"Set `target` to one {kind}: {_show(offered)}.", field="target")
    target = match_target(targets[0], offered, kind)
    context.note(f"The label is the {kind} {quoted(target)}.")
    return target


def match_target(target: str, offered: Collection[str], kind: str) -> str:
    for name in offered:
        if normalised(name) == normalised(target):
            return name
    raise InvalidRequest(
        f"The files have no {kind} {quoted(target)}. Set `target` to one of: {_show(offered)}.",
        field="target",
    )


def _show(names: Collection[str]) -> str:
    return listed(map(quoted, names))
