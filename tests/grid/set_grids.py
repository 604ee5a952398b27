"""Builds grids of the task types that answer with sets, from plain Python sets."""

from dataclasses import replace

import numpy as np

from app.grid.answer_kind import NO_LABEL
from app.grid.sets import LabelSets, MentionSets
from tests.grid.grids import make_grid

LABELS = ("A", "B", "C", "D")
MENTIONS = tuple("abcdef")
"""A lenient match ignores case, so `A` stands for a mention of `a` with other boundaries."""


def make_set_grid(kind, truths, replies, *, names=None, task=None, **settings):
    """`replies` is [variant][case], or a tuple of those for repeats. None is no label or answer.

    Mentions are dealt to the types in `names` by their letter.
    """
    replies = replies if isinstance(replies, tuple) else (replies,)
    names = (LABELS if kind == "multilabel" else ()) if names is None else names
    kinds = max(len(names), 1)

    def count(items):
        position = names.index if kind == "multilabel" else lambda m: ord(m.lower()) % kinds
        return np.bincount([position(item) for item in items or ()], minlength=kinds)

    numbers = [{} if truth is None else {frozenset(truth): 0} for truth in truths]

    def number(reply, case):
        known = numbers[case]
        return NO_LABEL if reply is None else known.setdefault(frozenset(reply), len(known))

    def by_cell(measure):
        cells = [[list(map(measure, row, range(len(truths)))) for row in rows] for rows in replies]
        return np.array(cells, np.int16)

    def matches(reply, case):
        return count(set(reply or ()) & set(truths[case] or ()))

    def lenient_matches(reply, case):
        return matches({mention.lower() for mention in reply or ()}, case)

    grid = make_grid(
        [NO_LABEL if truth is None else 0 for truth in truths],
        answers=by_cell(number),
        names=names,
        task={"type": kind, "positive_label": None, **(task or {})},
        **settings,
    )
    sets = (LabelSets if kind == "multilabel" else MentionSets)(
        true=np.array([count(truth) for truth in truths], np.int16),
        predicted=by_cell(lambda reply, _: count(reply)),
        matched=by_cell(matches),
        leniently_matched=by_cell(lenient_matches) if kind == "extraction" else None,
        true_digests=[None if truth is None else repr(sorted(truth)) for truth in truths],
    )
    return replace(grid, answer_kind=sets)


def random_truths(rng, kind, cases, *, unlabelled=0.0, density=0.35):
    pool = LABELS if kind == "multilabel" else MENTIONS
    return [
        None if rng.random() < unlabelled else {item for item in pool if rng.random() < density}
        for _ in range(cases)
    ]


def random_replies(rng, kind, truths, variants=3, *, unparsed=0.1, slips=0.15):
    pool = LABELS if kind == "multilabel" else MENTIONS

    def reply(truth):
        items = sorted((truth or set()) ^ {item for item in pool if rng.random() < slips})
        return {item.upper() if rng.random() < slips else item for item in items}

    return [
        [None if rng.random() < unparsed else reply(truth) for truth in truths]
        for _ in range(variants)
    ]


def random_set_grid(kind, *, seed=0, cases=60, variants=3, repeats=1, unlabelled=0.0, **settings):
    rng = np.random.default_rng(seed)
    truths = random_truths(rng, kind, cases, unlabelled=unlabelled)
    return make_set_grid(
        kind,
        truths,
        tuple(random_replies(rng, kind, truths, variants) for _ in range(repeats)),
        groups={"sex": ["F", "m "] * (cases // 2)},
        factors=[{"style": "ab"[index % 2]} for index in range(variants)],
        **settings,
    )
