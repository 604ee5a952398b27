"""The details that come with phrasegate, and the neutral sentences that they are set beside."""

import math
import random
import re
from collections import defaultdict
from functools import cache
from itertools import product
from pathlib import Path

from pydantic import TypeAdapter

from app.documents import read_document
from app.schemas.details import DetailLibrary

_FOLDER = Path(__file__).parent


@cache
def shipped_library() -> DetailLibrary:
    return TypeAdapter(DetailLibrary).validate_python(read_document(_FOLDER / "details.yaml"))


def neutral_like(text: str, rng: random.Random) -> str:
    """Random sentences that say nothing about the patient, as near as can be to this length."""
    by_length, words = neutral_sentences(), len(text.split())
    count = math.ceil(words / max(by_length))
    wanted = ((words + n) // count for n in range(count))
    nearest = (min(by_length, key=lambda length: abs(length - one)) for one in wanted)
    return " ".join(rng.choice(by_length[length]) for length in nearest)


@cache
def neutral_sentences() -> dict[int, list[str]]:
    """Every filling of every frame, by its number of words."""
    document, by_length = read_document(_FOLDER / "neutral.yaml"), defaultdict(list)
    for frame in document["frames"]:
        slots = re.findall(r"\{(\w+)\}", frame)
        for fills in product(*(document["slots"][slot] for slot in slots)):
            sentence = frame.format_map(dict(zip(slots, fills, strict=True)))
            by_length[len(sentence.split())].append(sentence)
    return dict(by_length)
