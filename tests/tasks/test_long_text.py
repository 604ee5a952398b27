import asyncio
import re

from hypothesis import given
from hypothesis import strategies as st

from app.tasks.long_text import fit

TEXTS = st.lists(st.sampled_from(["word ", "a ", "µg\n", "x" * 90, "1,2,3 "]), max_size=400).map(
    "".join
)


def tokens(text):
    return len(re.findall(r" ?[a-z]{1,4}|\S", text))


def chunked(text, budget, strategy):
    async def count(part):
        return tokens(part)

    return asyncio.run(fit(text, budget, strategy, count))


@given(TEXTS, st.integers(16, 200))
def test_chunks_lose_nothing_and_each_fits(text, budget):
    result = chunked(text, budget, "chunk")
    assert "".join(result.chunks) == text
    assert max(map(tokens, result.chunks)) <= budget
    assert (result.handling == "whole") == (tokens(text) <= budget) == (len(result.chunks) == 1)


@given(TEXTS, st.integers(16, 200))
def test_truncation_keeps_a_start_that_fits(text, budget):
    (kept,) = (result := chunked(text, budget, "truncate")).chunks
    assert text.startswith(kept)
    assert min(tokens(text), budget / 2) <= tokens(kept) <= budget
    assert (result.handling == "truncated") == (kept != text)


def test_chunks_are_equal_and_end_between_words():
    assert chunked("word " * 210, 100, "chunk").chunks == ["word " * 70] * 3


def test_a_text_at_the_limit_is_whole_and_one_past_it_is_skipped():
    assert chunked(" word" * 100, 100, "skip").handling == "whole"
    assert chunked(" word" * 101, 100, "skip").chunks == []
