"""The geometry of the charts: axes, a run's headline figure and the lines of a policy's limits."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from app.analysis.figures import Figure, FuzzFigure
from app.schemas.estimate import Estimate
from app.schemas.evaluation import Evaluation
from app.schemas.fuzz_run import FuzzRun
from app.schemas.gate import Gate
from app.tasks.types import metrics_of

_STEPS = (0.02, 0.05, 0.1, 0.2, 0.25, 0.5)
_MAX_TICKS = 5
_MARGIN = 5
_NONE = Estimate(value=None, low=None, high=None, method=None, reason=None)


@dataclass(frozen=True)
class Axis:
    """A chart's horizontal scale, which maps a value to a percentage of the width."""

    low: float
    high: float
    step: float

    @classmethod
    def around(cls, estimates: Iterable[Estimate], marks: Iterable[float] = ()) -> Self:
        ends = [end for one in estimates for end in (one.low, one.high) if end is not None]
        values = [*ends, *marks] if ends else [0, 1]
        for step in _STEPS:
            first, last = (
                math.floor(min(values) / step + 1e-9),
                math.ceil(max(values) / step - 1e-9),
            )
            if last - first <= _MAX_TICKS:
                break
        return cls(first * step, max(last, first + 1) * step, step)

    @property
    def ticks(self) -> list[float]:
        count = round((self.high - self.low) / self.step)
        return [round(self.low + index * self.step, 2) for index in range(count + 1)]

    def at(self, value: float) -> str:
        return f"{self._percent(value):.2f}%"

    def across(self, low: float, high: float) -> str:
        return f"{self._percent(high) - self._percent(low):.2f}%"

    def _percent(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return _MARGIN + share * (100 - 2 * _MARGIN)


class Headline(NamedTuple):
    """The one figure that stands for a run. The path is empty if the run has no report."""

    path: tuple[str, ...] = ()
    estimate: Estimate = _NONE
    higher_is_better: bool = True


def headline(run: Evaluation | FuzzRun) -> Headline:
    if isinstance(run, FuzzRun) and run.report:
        return Headline(FuzzFigure.AFTER.at(), run.report.accuracy.after)
    if isinstance(run, Evaluation) and run.report:
        name = run.report.primary_metric
        metric = metrics_of(run.provenance.task).get(name)
        return Headline(
            Figure.WORST_CASE.at(name),
            run.report.worst_case.get(name, _NONE),
            not metric or metric.higher_is_better is not False,
        )
    return Headline()


def policy_lines(gate: Gate | None, *paths: Sequence[str]) -> list[float]:
    """The limits that the policy sets on the figures at these paths of the report."""
    wanted = set(map(tuple, paths))
    rules = [r for r in (gate.rules if gate else ()) if tuple(r.path) in wanted and not r.baseline]
    return sorted({limit for rule in rules for limit in (rule.min, rule.max) if limit is not None})
