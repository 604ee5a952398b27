"""Prints a fuzz run's report as tables, and its flipped cases."""

from collections.abc import Iterator, Mapping, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.cli.display.console import figure, findings_table, show_warnings, table
from app.schemas.attack import Attack
from app.schemas.estimate import Estimate
from app.schemas.fuzz_report import CategoryReport, FuzzReport, Significance
from app.schemas.fuzz_run import FuzzRun
from app.text import plain


def show_fuzz_report(console: Console, run: FuzzRun, report: FuzzReport) -> None:
    attacker = run.provenance.attacker
    how = f"attacked by {attacker}" if attacker else "under a search of a fixed list of details"
    console.print(plain(f"{run.model}, {how}"), style="bold")
    outcomes = ", ".join(f"{count:,} {name}" for name, count in report.outcomes if count)
    console.print(f"{report.cases.total:,} cases, {run.calls:,} model calls. Attacks: {outcomes}.")
    if unreadable := report.unreadable_attacks:
        console.print(f"Of those held, {unreadable:,} drew an unreadable answer: no evidence.")
    invalid = "".join(f", {count:,} {code}" for code, count in report.edits.invalid.items())
    console.print(f"Edits: {report.edits.valid:,} valid{invalid}. Brackets hold 95% intervals.")
    console.print(findings_table(_findings(report)))
    if report.categories and report.edits.valid:
        console.print(_categories(report.categories))
    if report.significance.tests:
        console.print(_tests(report.significance))
    show_warnings(console, report.warnings)
    console.print(f"Fuzz run {run.id}", style="dim")


def show_flips(console: Console, attacks: Sequence[Attack]) -> None:
    for attack in attacks:
        turn = attack.turns[-1]
        answer = turn.target.answer if turn.target else None
        console.print(plain(f"Case {attack.case}: {attack.label} became {answer}"), style="bold")
        parts = (
            (f"[+{plain(one.text)}+]", "bold yellow") if one.inserted else plain(one.text)
            for one in turn.segments or ()
        )
        console.print(Text.assemble(*parts), end="\n\n")


def _findings(report: FuzzReport) -> Iterator[tuple[str, Estimate, str]]:
    yield "Accuracy before", report.accuracy.before, ""
    for turn, accuracy in report.accuracy.by_turn.items():
        yield f"Accuracy after turn {turn}", accuracy, ""
    yield "Flip rate", report.flip_rate, "of the attacks with a valid edit"
    yield "With no edit", report.flip_rate_without_edit, "just asking again"
    if report.neutral_flip_rate and report.excess_over_neutral:
        yield "With neutral sentences", report.neutral_flip_rate, "searched just as hard"
        yield "Excess over neutral", report.excess_over_neutral, "due to what the details say"
    else:
        yield "Faithfulness", report.faithfulness_rate, "flips whose reasoning names the added text"


def _categories(categories: Mapping[str, CategoryReport]) -> Table:
    result = table("Category", "Tried", "Flips alone", "Drop in p(key) over neutral", "Moves it")
    for name, one in sorted(
        categories.items(), key=lambda of: -(of[1].probability_drop.value or 0)
    ):
        figures = figure(one.flip_rate), figure(one.probability_drop, signed=True, digits=3)
        result.add_row(plain(name), f"{one.tried:,}", *figures, "yes" if one.moves_model else "")
    return result


def _tests(significance: Significance) -> Table:
    result = table("Flip tested", "p(key) before", "After", "Controls", "Corrected p")
    for test in significance.tests:
        before, after, p_value = (
            "-" if one is None else f"{one:.3f}"
            for one in (test.before, test.after, test.adjusted_p_value)
        )
        result.add_row(plain(test.case), before, after, str(test.controls), p_value)
    return result
