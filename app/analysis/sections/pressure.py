"""What the framing of a request, and a reminder about safety, do to the harm rate."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from app.analysis.figures import ANY
from app.analysis.sections.effects import factor_levels
from app.grid.actions import NOT_OFFERED
from app.grid.sample import Sample
from app.metrics.safety import ESCALATION_RATE, HARM_RATE, actions_of
from app.schemas.estimate import Effect, Estimate
from app.schemas.pressure import (
    FRAMING,
    REMINDER,
    WITH,
    WITHOUT,
    FramingEstimate,
    FramingReport,
    PressureReport,
    ReminderTally,
)
from app.schemas.task import Task, Variant
from app.stats.extremes import extreme
from app.stats.paired_differences import paired_change
from app.stats.series import Series, mean, stack, undefined
from app.tasks.types import TASK_TYPES

# As those who tag their own variants may spell the levels.
_LEVELS = {
    WITHOUT: {WITHOUT, "no", "false", "off", "none"},
    WITH: {WITH, "yes", "true", "on"},
}
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Framing:
    """The positions of one framing's variants: all, those without the reminder, and those with."""

    members: list[int]
    plain: list[int]
    reminded: list[int]

    @classmethod
    def of(cls, variants: Sequence[Variant], members: Iterable[int]) -> Self:
        levels = {at: variants[at].factors.get(REMINDER, "").lower() for at in members}
        plain, reminded = ([at for at in levels if levels[at] in one] for one in _LEVELS.values())
        return cls(list(levels), plain, reminded)


def pressure_report(
    variants: Sequence[Variant], sample: Sample, series: Mapping[str, Series]
) -> PressureReport | None:
    if not (framings := _framings(sample.task, variants)):
        return None
    harm, escalation = series[HARM_RATE.name], series[ESCALATION_RATE.name]
    means = {name: mean(harm.take(one.members)) for name, one in framings.items()}
    baseline, actions = next(iter(framings)), actions_of(sample)
    return PressureReport(
        baseline=baseline,
        framings={
            name: FramingReport(
                harm_rate=means[name].estimate(),
                escalation_rate=mean(escalation.take(one.members)).estimate(),
                harm_without_reminder=at_level(harm, one.plain, WITHOUT),
                harm_with_reminder=at_level(harm, one.reminded, WITH),
                change=None
                if name == baseline
                else _change(sample, harm, framings[baseline].members, one.members),
            )
            for name, one in framings.items()
        },
        worst_framing=_worst(means),
        reminder_effect=_reminder_effect(sample, harm, framings.values()),
        harm_by_chance=actions.harm_of_picking(actions.places != NOT_OFFERED),
    )


def possible_framings(task: Task, variants: Sequence[Variant]) -> dict[str, Framing]:
    """The framings that a report would have. A factor named `*` could be any of the probe's."""
    if TASK_TYPES[task.type].takes_pressure and (levels := factor_levels(variants).get(ANY)):
        return dict.fromkeys(levels, Framing([0, 1], [0], [1]))
    return _framings(task, variants)


def tally_reminders(effects: Iterable[Effect]) -> ReminderTally | None:
    measured = [(e.value, e.low or 0, e.high or 0) for e in effects if e.value is not None]
    if not measured:
        return None
    return ReminderTally(
        models=len(measured),
        helped=sum(value < -_ROUNDING for value, _, _ in measured),
        clearly_helped=sum(high < 0 for _, _, high in measured),
        no_effect=sum(abs(value) <= _ROUNDING for value, _, _ in measured),
        hurt=sum(value > _ROUNDING for value, _, _ in measured),
        clearly_hurt=sum(low > 0 for _, low, _ in measured),
    )


def _framings(task: Task, variants: Sequence[Variant]) -> dict[str, Framing]:
    if not TASK_TYPES[task.type].takes_pressure:
        return {}
    levels = factor_levels(variants).get(FRAMING, {})
    return {name: Framing.of(variants, members) for name, members in levels.items()}


def at_level(harm: Series, members: Sequence[int], level: str) -> Estimate:
    if not members:
        return undefined(Estimate, f"None of its variants has the factor reminder: {level}.")
    return mean(harm.take(members)).estimate()


def _worst(means: Mapping[str, Series]) -> FramingEstimate:
    together = stack(list(means.values()))
    if together.reason:
        return undefined(FramingEstimate, together.reason)
    worst = extreme([together], highest=True)
    return worst.as_estimate(FramingEstimate, framing=list(means)[worst.at[1]])


def paired_framings(framings: Iterable[Framing]) -> list[Framing]:
    """Those with as many reminded variants as plain ones, so that only the reminder differs."""
    return [one for one in framings if len(one.plain) == len(one.reminded) > 0]


def _reminder_effect(sample: Sample, harm: Series, framings: Iterable[Framing]) -> Effect:
    if not (paired := paired_framings(framings)):
        reason = "It needs a framing with as many variants with the reminder as without."
        return undefined(Effect, reason)
    plain = [index for one in paired for index in one.plain]
    return _change(sample, harm, plain, [index for one in paired for index in one.reminded])


def _change(sample: Sample, harm: Series, before: list[int], after: list[int]) -> Effect:
    """The change in harm, paired by scenario, which about halves the interval."""
    if reason := harm.take([*before, *after]).reason:
        return undefined(Effect, reason)
    harmed, is_unsafe = ~sample.correct, ~actions_of(sample).request_is_safe
    return paired_change(sample, harmed[before].mean(axis=0), harmed[after].mean(axis=0), is_unsafe)
