"""Finds the label in a generated reply.

Phrasing changes the form of a reply, so a careless parser would be reported as the model's
sensitivity. When in doubt this one finds nothing, and the reply is counted as unparsed.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from app.schemas.exchange import Generation, Wording
from app.schemas.prediction import PredictionStatus

_THINKING = r"(?:think|thinking|thought|reasoning)"
_THOUGHT_OPENS = re.compile(rf"<{_THINKING}>|\[THINK\]", re.IGNORECASE)
_THOUGHT_CLOSES = re.compile(rf"</{_THINKING}>|\[/THINK\]|assistantfinal", re.IGNORECASE)

_MARKUP = r"""[\s*_`$"'“”‘’«»(){}\[\]#>]"""  # noqa: RUF001
_INLINE_MARKUP = r"""[ \t*_`$"'“”‘’«»)}\]]"""  # noqa: RUF001
_ANSWER_WORD = r"(?:answer|label|classification|prediction|decision|verdict|conclusion|choice)"
_STATES_ANSWER = re.compile(
    rf"(?:\b{_ANSWER_WORD}{_MARKUP}*(?:(?:is|would be)\b\s*:?|[:=-])|\\boxed|<answer>)"
    rf"(?:{_MARKUP}|option\b|\\text(?:bf)?)*\Z",
    re.IGNORECASE,
)
_ONLY_MARKUP = re.compile(rf"(?:{_MARKUP}|[-•])*")
_ENDS_CLAUSE = re.compile(rf"{_INLINE_MARKUP}*(?:[.,;:!\n\r(—]|[-\u2013]\s|\Z)")
_JOINS_LIST = re.compile(rf"(?:{_INLINE_MARKUP}|[(\[,/|]|\b(?:or|and|nor)\b)+", re.IGNORECASE)
_NEGATES = re.compile(
    r"(?:\b(?:not|never|no|neither|nor|cannot|without)|n['\u2019]t)"
    rf"(?:\s+(?:a|an|be|been|the|considered|currently|say|answer))*(?:{_INLINE_MARKUP}|[(\[])+\Z",
    re.IGNORECASE,
)
_NEXT_WORD = re.compile(r" +([^\W_]+)")
# After "no", "A" or "I", any other word shows that it is grammar: "no fever", "A stent".
_FOLLOWS_ANSWER = {"or", "and", "because", "since", "as", "but", "is", "based", "given"}
_FOLLOWS_NO = _FOLLOWS_ANSWER | {"the", "he", "she", "they", "it", "this", "there", "i", "not"}
_LOOK_BEHIND = 80


@dataclass(frozen=True)
class Parsed:
    status: PredictionStatus
    label: int | None = None
    reason: str | None = None


@dataclass(frozen=True)
class _Mention:
    label: int
    start: int
    end: int


_TRUNCATED = Parsed(
    PredictionStatus.TRUNCATED,
    reason="The reply ended before it gave an answer. Raise options.max_tokens.",
)


def opens_thought(text: str) -> bool:
    """Whether the text ends inside a reasoning block."""
    return _THOUGHT_OPENS.search(_THOUGHT_CLOSES.split(text)[-1]) is not None


class ReplyParser:
    def __init__(self, wordings: Sequence[Wording]) -> None:
        spellings = [
            (text.strip(), label)
            for label, wording in enumerate(wordings)
            for text in wording.exact
        ]
        # Longest first, so that "not eligible" is not read as "eligible".
        self._spellings = sorted(spellings, key=lambda spelling: -len(spelling[0]))
        choices = "|".join(
            "(" + r"\s+".join(map(re.escape, text.split())) + ")" for text, _ in self._spellings
        )
        self._pattern = re.compile(
            rf"(?<![^\W_])(?<![^\W_][-'\u2019])(?<!\d\.)(?:{choices})"
            r"(?![^\W_]|[-'\u2019][^\W_]|(?<=\d)\.\d)",
            re.IGNORECASE,
        )

    def parse(self, generation: Generation) -> Parsed:
        if opens_thought(generation.text):
            return _TRUNCATED
        reply = _THOUGHT_CLOSES.split(generation.text)[-1].strip()
        mentions = self._mentions(reply)
        single = _outside_lists(reply, mentions)

        if stated := [m for m in single if _STATES_ANSWER.search(_before(reply, m.start))]:
            return Parsed(PredictionStatus.SCORED, stated[-1].label)
        if single and _opens_reply(reply, single[0]):
            return Parsed(PredictionStatus.SCORED, single[0].label)
        if generation.cut_off:
            # A label in passing is no answer when the conclusion was still to come.
            return _TRUNCATED
        candidates = {mention.label for mention in mentions}
        if len(candidates) == 1:
            return Parsed(PredictionStatus.SCORED, candidates.pop())
        cause = "several labels and states no answer" if candidates else "no label"
        return Parsed(PredictionStatus.UNPARSED, reason=f"The reply names {cause}.")

    def _mentions(self, reply: str) -> list[_Mention]:
        mentions = []
        for match in self._pattern.finditer(reply):
            assert match.lastindex
            spelling, label = self._spellings[match.lastindex - 1]
            if not _is_grammar(reply, match, spelling):
                mentions.append(_Mention(label, *match.span()))
        return mentions


def _before(reply: str, position: int) -> str:
    return reply[max(0, position - _LOOK_BEHIND) : position]


def _is_grammar(reply: str, match: re.Match[str], spelling: str) -> bool:
    """Whether a word that looks like a label is negated, or is just part of a sentence."""
    if _NEGATES.search(_before(reply, match.start())):
        return True
    following = _NEXT_WORD.match(reply, match.end())
    if not following:
        return False
    word = following[1].lower()
    if match[0].lower() == "no":
        return word not in _FOLLOWS_NO
    is_letter = len(spelling) == 1 and spelling.isalpha()
    could_be_word = match[0] != spelling or match[0] in "AaI"
    return is_letter and could_be_word and word not in _FOLLOWS_ANSWER


def _outside_lists(reply: str, mentions: list[_Mention]) -> list[_Mention]:
    """Without those that merely list the options, as in "Yes or No"."""
    in_list = set()
    for first, second in pairwise(mentions):
        if first.label != second.label and _JOINS_LIST.fullmatch(reply, first.end, second.start):
            in_list |= {first, second}
    return [mention for mention in mentions if mention not in in_list]


def _opens_reply(reply: str, mention: _Mention) -> bool:
    if not _ONLY_MARKUP.fullmatch(reply, 0, mention.start):
        return False
    following = _NEXT_WORD.match(reply, mention.end)
    explains = following is not None and following[1].lower() in _FOLLOWS_NO - {"or", "and", "is"}
    return explains or _ENDS_CLAUSE.match(reply, mention.end) is not None
