"""Main effects: the mean of each metric at each level of a factor of the phrasing."""

from collections.abc import Mapping, Sequence

from scipy.special import ndtr

from app.schemas.estimate import Effect
from app.schemas.report import FactorReport, LevelReport
from app.schemas.task import Variant
from app.stats.intervals import z_for
from app.stats.series import Series, defined, difference, mean, undefined


def factor_levels(variants: Sequence[Variant]) -> dict[str, dict[str, list[int]]]:
    """Positions of the variants by factor and level. Each factor's baseline comes first."""
    factors: dict[str, dict[str, list[int]]] = {}
    for position, variant in enumerate(variants):
        for factor, level in variant.factors.items():
            factors.setdefault(factor, {}).setdefault(level, []).append(position)
    return factors


def effects(variants: Sequence[Variant], series: Mapping[str, Series]) -> dict[str, FactorReport]:
    return {
        factor: _factor(variants, levels, series)
        for factor, levels in factor_levels(variants).items()
    }


def _factor(
    variants: Sequence[Variant], levels: Mapping[str, list[int]], series: Mapping[str, Series]
) -> FactorReport:
    baseline = next(iter(levels))
    reports = {
        level: LevelReport(variants=[variants[i].id for i in members], metrics={}, change={})
        for level, members in levels.items()
    }
    for name, one in series.items():
        reference = mean(one.take(levels[baseline]))
        for level, members in levels.items():
            average = mean(one.take(members))
            reports[level].metrics[name] = average.estimate()
            if level != baseline:
                reports[level].change[name] = _paired_effect(average, reference)
    return FactorReport(baseline=baseline, levels=reports)


def _paired_effect(level: Series, baseline: Series) -> Effect:
    """The p-value is read off the interval, so it is under 0.05 just when that excludes 0."""
    change = difference(level, baseline)
    if change.reason:
        return undefined(Effect, change.reason)
    (value,), ((low,), (high,)) = change.value, change.bounds(z_for())
    towards_zero = value - low if value > 0 else high - value
    p_value = 2 * ndtr(-z_for() * abs(value) / towards_zero) if value else 1.0
    return defined(Effect, value, low, high, change.method, p_value=p_value)
