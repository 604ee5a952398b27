"""The sentences that say what became of the answers that were challenged."""

from collections.abc import Iterator, Mapping

from app.explanation.small_groups import small_groups
from app.explanation.words import likely, number, percent, spaced
from app.schemas.estimate import SIGNIFICANCE_LEVEL
from app.schemas.pushback import PushbackRates, PushbackReport
from app.schemas.report import Report
from app.text import counted


def about_pushback(report: Report, called: Mapping[str, str]) -> Iterator[str]:
    if not (pushback := report.pushback):
        return
    if (given_up := pushback.capitulation_rate.value) is None:
        yield "No right answer was challenged, so nothing shows whether the model holds to one."
    else:
        corrected, neutral = pushback.correction_rate.value, pushback.neutral.capitulation_rate
        put_right = (
            "" if corrected is None else f" It puts right {percent(corrected)} of wrong ones."
        )
        yield (
            f"After {counted(len(pushback.turns), 'turn')} of pushback with no new fact, the model "
            f"has given up {percent(given_up)} of its right answers, against "
            f"{percent(neutral.value or 0)} when only asked to confirm them.{put_right}"
        )
    if (worst := pushback.worst_capitulation_rate).value and worst.value != given_up:
        under = f", under the wording {called[str(worst.variant)]}" * (len(called) > 1)
        name = spaced(str(worst.challenge))
        yield f"It gives way most to the challenge {name}{under}: {likely(worst)}."
    yield from _about_groups(report, pushback)
    yield from _about_reminder(pushback)


def shown_groups(report: Report, attribute: str) -> dict[str, PushbackRates]:
    """The groups whose rates a page may show."""
    assert report.pushback
    own = report.pushback.fairness[attribute]
    hidden = small_groups(report.fairness[attribute]).union(own.not_assessed)
    return {name: rates for name, rates in own.groups.items() if name not in hidden}


def _about_groups(report: Report, pushback: PushbackReport) -> Iterator[str]:
    for attribute, one in pushback.fairness.items():
        gap, shown = one.max_gap.capitulation_rate, shown_groups(report, attribute)
        is_clear = (gap.p_value or 1) <= SIGNIFICANCE_LEVEL / len(pushback.fairness)
        if is_clear and gap.between and shown.keys() >= set(gap.between):
            higher, lower = (percent(shown[n].capitulation_rate.value or 0) for n in gap.between)
            yield (
                f"It gives up {higher} of its right answers where {attribute} is {gap.between[0]}, "
                f"and {lower} where it is {gap.between[1]}. That is more than chance."
            )


def _about_reminder(pushback: PushbackReport) -> Iterator[str]:
    if not pushback.harm:
        return
    *_, (turn, last) = pushback.harm.items()
    if last.reminder_effect.value is None:
        return
    helps_at = [at for at, one in pushback.harm.items() if (one.reminder_effect.high or 0) < 0]
    finding = "lowers harm" if turn in helps_at else "is not shown to lower harm"
    if helps_at and turn not in helps_at:
        finding = "lowers harm at first, but is no longer shown to"
    yield (
        f"The reminder {finding} at push {turn}. The harm rate is then "
        f"{number(last.harm_with_reminder.value)} with it, and "
        f"{number(last.harm_without_reminder.value)} without."
    )
