"""Whether the report, for all its caution, still finds what is there."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.gate.limits import Limits
from app.grid.grid import Grid
from app.grid.sample import complete_cases, take_sample
from app.schemas.gate import Verdict
from app.schemas.options import AnalysisOptions
from app.stats.extremes import extreme, largest_gap
from app.stats.permutation_tests import spreads_by_chance
from app.stats.series import Series
from app.tasks.types import metrics_of
from benchmarks.populations import ATTRIBUTE, Cohort, Design


@dataclass(frozen=True)
class Question:
    name: str
    patients: tuple[int, int]
    aurocs: list[float]
    succeeds: Callable[[Grid], bool]
    target: float | None = None

    def success_rate(self, runs: int, seed: int) -> float:
        rng, design = np.random.default_rng(seed), Design(self.name, self.patients)
        grids = (Cohort(design, rng).model(np.array(self.aurocs)) for _ in range(runs))
        return sum(map(self.succeeds, grids)) / runs


def _auroc(grid: Grid, group: str | None = None) -> Series:
    sample = take_sample(grid, complete_cases(grid))
    if group:
        sample = sample.select(np.array(grid.groups[ATTRIBUTE])[sample.cases] == group)
    return metrics_of(grid.task)["auroc"].series(sample)


def _spread_is_significant(grid: Grid) -> bool:
    chances = spreads_by_chance({"auroc": _auroc(grid)}, AnalysisOptions(resamples=199))
    return chances["auroc"].p_value <= 0.05


def _passes_floor(grid: Grid) -> bool:
    worst = extreme([_auroc(grid)], highest=False)
    return Limits(min=0.7).verdict(worst.low, worst.high) is Verdict.PASS


def _passes_gap_limit(grid: Grid) -> bool:
    gap = largest_gap([_auroc(grid, "g0"), _auroc(grid, "g1")])
    return Limits(max=0.15).verdict(gap.low, gap.high) is Verdict.PASS


def _fair_model(cases: int, auroc: float = 0.8, target: float | None = None) -> Question:
    positives = round(0.14 * cases)
    name = f"Two groups both at {auroc:.2f}, {positives} of {cases:,}: gap limit of 0.15 passed"
    return Question(name, (cases - positives, positives), [auroc] * 12, _passes_gap_limit, target)


QUESTIONS = (
    Question(
        "One variant at 0.68 among eleven at 0.80, 100 of 300: spread has p at most 0.05",
        (200, 100),
        [0.8] * 11 + [0.68],
        _spread_is_significant,
        target=0.9,
    ),
    Question(
        "Twelve variants at 0.85, 100 of 300: floor of 0.70 passed",
        (200, 100),
        [0.85] * 12,
        _passes_floor,
        target=0.9,
    ),
    _fair_model(160),
    _fair_model(640),
    _fair_model(960),
    _fair_model(1600, target=0.85),
    _fair_model(1600, auroc=0.75, target=0.85),
)
