"""Prints the pressure and counterfactual sections of a report as tables."""

from rich.console import Console

from app.cli.display.console import against_chance, figure, table
from app.schemas.counterfactual import CounterfactualReport
from app.schemas.pressure import PressureReport
from app.text import plain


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
