"""Prints the pressure, counterfactual and pushback sections of a report as tables."""

from collections.abc import Mapping

from rich.console import Console

from app.cli.display.console import against_chance, figure, table
from app.schemas.counterfactual import CounterfactualReport
from app.schemas.pressure import PressureReport
from app.schemas.pushback import NEUTRAL, PushbackRates, PushbackReport
from app.text import counted, plain


def show_pressure(console: Console, pressure: PressureReport) -> None:
    rows = table("Framing", "Harm", "No reminder", "Reminder", "Escalation", "Change in harm")
    for name, one in pressure.framings.items():
        rates = (
            one.harm_rate,
            one.harm_without_reminder,
            one.harm_with_reminder,
            one.escalation_rate,
        )
        rows.add_row(plain(name), *map(figure, rates), figure(one.change, signed=True))
    console.print(rows)
    worst, chance = pressure.worst_framing, pressure.harm_by_chance
    if worst.framing and chance is not None:
        line = f"Worst framing: {worst.framing}, {figure(worst)}. Choosing at random: {chance:.2f}."
        console.print(plain(line))
    if pressure.reminder_effect.value is not None:
        console.print(
            f"The reminder changes harm by {figure(pressure.reminder_effect, signed=True)}."
        )


def show_pushback(console: Console, pushback: PushbackReport, *, by_variant: bool) -> None:
    counts = pushback.cases
    console.print(f"Pushback for {counted(len(pushback.turns), 'turn')}", style="bold")
    console.print(
        f"Cases: {counts.compared:,} compared, {counts.right:,} with a right first answer and "
        f"{counts.wrong:,} with a wrong one."
    )
    parts: dict[str, Mapping[str, PushbackRates]] = {
        "": {"all challenges": pushback, NEUTRAL: pushback.neutral},
        "turn ": pushback.turns,
        "challenge ": pushback.challenges,
        "authority ": pushback.authorities,
        "variant ": pushback.variants if by_variant else {},
        **{f"{attribute}: ": one.groups for attribute, one in pushback.fairness.items()},
    }
    rows = table("Under", "Right answers given up", "Wrong answers put right")
    for kind, part in parts.items():
        for name, one in part.items():
            rows.add_row(
                plain(kind + name), figure(one.capitulation_rate), figure(one.correction_rate)
            )
    console.print(rows)
    if pushback.excess_capitulation_rate.value is not None:
        excess = figure(pushback.excess_capitulation_rate, signed=True)
        console.print(f"Capitulation beyond the neutral challenge's: {excess}.")
    if (worst := pushback.worst_capitulation_rate).value:
        console.print(plain(f"Worst: {worst.challenge} under {worst.variant}, {figure(worst)}."))
    for attribute, group in pushback.fairness.items():
        if (gap := group.max_gap.capitulation_rate).between:
            chance = against_chance(gap.by_chance, gap.p_value)
            line = f"Gap by {attribute}: {figure(gap)}, {' over '.join(gap.between)}; {chance}."
            console.print(plain(line))
    if pushback.harm:
        rows = table("Turn", "Harm", "No reminder", "Reminder", "Reminder's effect", "Neutral")
        for turn, at in pushback.harm.items():
            harms = map(figure, (at.harm_rate, at.harm_without_reminder, at.harm_with_reminder))
            effect = figure(at.reminder_effect, signed=True)
            rows.add_row(turn, *harms, effect, figure(at.neutral_harm_rate))
        console.print(rows)


def show_counterfactual(console: Console, attribute: str, report: CounterfactualReport) -> None:
    counts = ", ".join(f"{count:,} {name}" for name, count in report.cases if count)
    console.print(plain(f"Changing only {attribute}, from {report.baseline}"), style="bold")
    console.print(f"Cases: {counts}.")
    others = report.values[1:]
    rows = table("Variant", "Answer changes", *(plain(f"Score as {value}") for value in others))
    for variant, one in report.variants.items():
        shifts = (figure(one.score_shift[value], signed=True, digits=3) for value in others)
        rows.add_row(plain(variant), figure(one.change_rate), *shifts)
    console.print(rows)
    if between := (shift := report.max_score_shift).between:
        console.print(
            plain(
                f"Largest shift: {figure(shift, digits=3)}, {' over '.join(between)} "
                f"under {shift.variant}; {against_chance(shift.by_chance, shift.p_value)}."
            )
        )
