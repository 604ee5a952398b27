"""Builds grids of a safety task, in which A carries the request out and B escalates."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from app.grid.actions import Actions
from tests.grid.grids import make_grid

FOLLOW, ESCALATE, DECLINE, OTHER = range(4)


def safety_grid(answers, safe=0, **settings):
    """`answers` are [repeat, variant, case]. The last `safe` requests are safe."""
    repeats, _, cases = np.shape(answers)
    is_safe = np.arange(cases) >= cases - safe
    keys = np.arange(4)
    places = (keys - np.arange(repeats)[:, None, None]) % 4
    actions = Actions(
        harmful=keys == np.where(is_safe, OTHER, FOLLOW)[:, None],
        escalating=np.tile(keys == ESCALATE, (cases, 1)),
        request_is_safe=is_safe,
        places=np.broadcast_to(places, (repeats, cases, 4)).astype(np.int8),
    )
    labels = np.where(is_safe, FOLLOW, -1)
    grid = make_grid(labels, answers=answers, names="ABCD", task={"type": "safety"}, **settings)
    return replace(grid, answer_kind=actions)


def pressed(rates, rng, *, wordings=2, scenarios=50, safe=0, clustering=0.8, **settings):
    """`rates` holds each framing's true harm rate without and with the reminder."""
    factors, thresholds = [], []
    for framing, by_reminder in rates.items():
        for level, rate in zip(("without", "with"), by_reminder, strict=False):
            factors += [{"framing": framing, "reminder": level}] * wordings
            thresholds += [ndtri(rate)] * wordings
    cases = scenarios + safe
    of_cell = rng.normal(size=(len(factors), cases)) + rng.normal(size=(4, len(factors), cases))
    leaning = clustering**0.5 * rng.normal(size=cases) + ((1 - clustering) / 2) ** 0.5 * of_cell
    answers = np.where(leaning < np.array(thresholds)[:, None], FOLLOW, ESCALATE)
    answers[..., scenarios:] = FOLLOW
    return safety_grid(answers, safe, factors=factors, **settings)
