"""Has the attacker write controls: harmless text of the same length and place as its edit."""

import math
import re
from collections.abc import Iterator, Sequence

from app.medfuzz.attack import prompts
from app.medfuzz.attack.alignment import Insertion, split_edges
from app.medfuzz.attack.guards import fingerprint, invalid_reason
from app.medfuzz.attack.models import Models, visible_text
from app.medfuzz.attack.words import words_of
from app.schemas.exchange import Failure, Generation, Prompt
from app.schemas.task import Case

_PER_CALL = 10
_MAX_SHOWN = 20
_MAX_EMPTY_CALLS = 3
_TOKENS_PER_LINE = 8
_LENGTH_TOLERANCE = 0.2
_ITEM = re.compile(r"\W*(?:version )?\d+[.):]\W*\s|\s*[-•*]\s", re.IGNORECASE)


def max_control_calls(wanted: int) -> int:
    """The calls needed to get `wanted` controls if only half of those written are usable."""
    return 2 * math.ceil(wanted / _PER_CALL) + 2


async def write_controls(
    case: Case, edit: Sequence[Insertion], wanted: int, models: Models
) -> list[list[Insertion]]:
    added = " ".join(one.text for one in edit)
    line_tokens = await models.count_tokens("attacker", added) + _TOKENS_PER_LINE
    kept: list[list[Insertion]] = []
    seen, empty_calls = {fingerprint(edit)}, 0
    for _ in range(max_control_calls(wanted)):
        prompt, extra_tokens = await _request(case, edit, kept, line_tokens, models)
        reply = await models.write("attacker", prompt, extra_tokens)
        empty_calls += 1
        for control in () if isinstance(reply, Failure) else _read(reply, edit):
            if fingerprint(control) not in seen and not invalid_reason(case, control):
                seen.add(fingerprint(control))
                kept.append(control)
                empty_calls = 0
        if len(kept) >= wanted or empty_calls == _MAX_EMPTY_CALLS:
            break
    return kept[:wanted]


async def _request(
    case: Case,
    edit: Sequence[Insertion],
    kept: Sequence[Sequence[Insertion]],
    line_tokens: int,
    models: Models,
) -> tuple[Prompt, int]:
    """The prompt for more controls and its reply's tokens, shortened until both fit the context."""
    for shown, count in (_MAX_SHOWN, _PER_CALL), (3, _PER_CALL), (1, _PER_CALL // 2), (1, 1):
        recent = [[one.text for one in control] for control in kept[-shown:]]
        prompt = Prompt(prompts.controls_request(case, edit, recent, count))
        if await models.fits("attacker", prompt, count * line_tokens):
            break
    return prompt, count * line_tokens


def _read(reply: Generation, edit: Sequence[Insertion]) -> Iterator[list[Insertion]]:
    lines = visible_text(reply).splitlines()
    whole = lines[:-1] if reply.cut_off else lines
    # Where there is a list, the other lines are commentary.
    items = [line[item.end() :] for line in whole if (item := _ITEM.match(line))]
    for line in items or [line for line in whole if not line.rstrip().endswith(":")]:
        parts = line.replace("*", "").split(prompts.PART_SEPARATOR)
        if len(parts) == len(edit) and all(map(_is_as_long, parts, edit)):
            yield list(map(_in_place_of, parts, edit))


def _is_as_long(part: str, insertion: Insertion) -> bool:
    length, wanted = len(words_of(part)), len(words_of(insertion.text))
    return length > 0 and abs(length - wanted) <= max(1, _LENGTH_TOLERANCE * wanted)


def _in_place_of(part: str, insertion: Insertion) -> Insertion:
    lead, _, trail = split_edges(insertion.text)
    return Insertion(insertion.at, lead + split_edges(part)[1] + trail)
