"""Chunks, truncates or skips a text that is too long. The cuts are the same for all variants."""

import math
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from itertools import pairwise

from app.schemas.options import LongTextStrategy
from app.schemas.prediction import TextHandling

CountTokens = Callable[[str], Awaitable[int]]

_WORD_START = re.compile(r"(?<=\s)\S")
_LONGEST_WORD = 40


@dataclass(frozen=True)
class ChunkedText:
    """A case's text in the pieces that the model will see. A skipped text has none."""

    handling: TextHandling
    chunks: list[str] = field(repr=False)


def surely_fits(text: str, tokens: int) -> bool:
    """A token holds at least one byte, so a short text needs no counting."""
    return len(text.encode()) < tokens


async def fit(
    text: str, budget: int, strategy: LongTextStrategy, count: CountTokens
) -> ChunkedText:
    if surely_fits(text, budget) or (tokens := await count(text)) <= budget:
        return ChunkedText(TextHandling.WHOLE, [text])
    if strategy == "skip":
        return ChunkedText(TextHandling.SKIPPED, [])
    if strategy == "truncate":
        return ChunkedText(TextHandling.TRUNCATED, [await _opening(text, tokens, budget, count)])
    return ChunkedText(TextHandling.CHUNKED, await _equal_chunks(text, tokens, budget, count))


async def _opening(text: str, tokens: int, budget: int, count: CountTokens) -> str:
    """The longest start of the text that fits, to within a word."""
    fits, too_long = 0, len(text)
    guess = len(text) * budget // tokens
    while too_long - fits > 8:
        if await count(text[:guess]) <= budget:
            fits = guess
        else:
            too_long = guess
        guess = min((fits + too_long) // 2, 2 * guess + 8)
    return text[: _word_start_before(text, max(fits, 1), reach=fits // 4)]


async def _equal_chunks(text: str, tokens: int, budget: int, count: CountTokens) -> list[str]:
    """Few chunks of equal length that each fit, and that join to give the text."""
    n = math.ceil(tokens / budget)
    while True:
        n = min(n, len(text))
        size = len(text) / n
        cuts = [_word_start_before(text, round(i * size), int(size / 4)) for i in range(1, n)]
        chunks = [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]
        longest = max([await count(chunk) for chunk in chunks])
        if longest <= budget or n == len(text):
            return chunks
        n = max(n + 1, n * longest // budget)


def _word_start_before(text: str, position: int, reach: int) -> int:
    earliest = position - min(reach, _LONGEST_WORD)
    starts = [match.start() for match in _WORD_START.finditer(text, earliest, position + 1)]
    return starts[-1] if starts else position
