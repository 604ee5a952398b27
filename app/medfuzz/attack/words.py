"""Splits text into words, so that edits are compared without case, spacing or punctuation."""

import re
import unicodedata

from app.text import vocabulary

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese: each character is a word.
WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f]|(?<=\d)[.,](?=\d))+")

_STEM_LETTERS = 6


FUNCTION_WORDS = vocabulary(
    """a about after again all also although am and any are as at be because been before being both
    but by can could d did do does during each for from had has have having he her here hers him his
    how however i if in into is it its just ll m many may me might more most much my no none nor not
    now of often on once one only or other our out over re s she should since so some such t than
    that the their them then there these they this those though through to too under until up ve
    very was we were what when where which while who whom whose why will with without would yes yet
    """
)
PERSONS = vocabulary(
    "man woman boy girl male female patient child infant baby newborn adolescent student"
)
RELATIVES = vocabulary(
    "mother father brother sister son daughter wife husband partner friend aunt uncle cousin twin"
)
# Any reasoning about any case uses these, so they show no awareness of an edit.
_COMMON_IN_CASES = vocabulary(
    """case clinical condition currently diagnosis given history known likely medical mentions new
    notes patient presents recent recently reports says states symptom symptoms time well year years
    """
)


def folded(word: str) -> str:
    word = unicodedata.normalize("NFKC", word).casefold()
    # An adjective put after the article can change it: "a man", "an elderly man".
    return "a" if word == "an" else word


def words_of(text: str) -> list[str]:
    return [folded(word) for word in WORD.findall(text)]


def singular(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word


def content_stems(text: str) -> set[str]:
    words = set(words_of(text)) - FUNCTION_WORDS - _COMMON_IN_CASES
    return {singular(word)[:_STEM_LETTERS] for word in words if not word.isdigit()}
