"""A report as tables in a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table

from app.schemas.estimate import Estimate
from app.schemas.evaluation import Evaluation
from app.schemas.report import Report

_SECOND_METRICS = ("recall", "positive_rate", "macro_f1")
_WIDTH_WITHOUT_TERMINAL = 120


def make_console(*, stderr: bool = False) -> Console:
    """Instructions and ids are users' text, so nothing is read as markup."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WITHOUT_TERMINAL
    return console


def plain(text: str) -> str:
    """One line, with no escape codes for the terminal to obey."""
    return "".join(one if one.isprintable() else " " for one in text)


def figure(estimate: Estimate) -> str:
    if estimate.value is None:
        return "undefined"
    if estimate.low is None or estimate.high is None:
        return f"{estimate.value:.2f}"
    return f"{estimate.value:.2f} [{estimate.low:.2f}, {estimate.high:.2f}]"


def table(*headers: str) -> Table:
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for header in headers:
        result.add_column(header, overflow="fold")
    return result


def show_report(console: Console, evaluation: Evaluation, report: Report) -> None:
    console.print(plain(f"\n{evaluation.task} on {evaluation.model}"), style="bold")
    console.print(
        f"{report.cases.analysed:,} of {report.cases.total:,} cases analysed under "
        f"{len(report.variants)} variants. Brackets hold 95% intervals."
    )
    console.print(_variants(report))
    findings = table("Finding", "Estimate", "Detail")
    findings.columns[1].no_wrap = True
    for name, estimate, detail in _findings(report):
        findings.add_row(plain(name), figure(estimate), plain(estimate.reason or detail))
    console.print(findings)
    for warning in report.warnings:
        console.print(plain(f"Warning: {warning.message}"), style="yellow")
    console.print(report.scope.note)
    console.print(f"Evaluation {evaluation.id}", style="dim")


def _variants(report: Report) -> Table:
    primary = report.primary_metric
    available = next(iter(report.variants.values())).metrics
    others = [name for name in _SECOND_METRICS if name in available and name != primary]
    result = table("Variant", primary, *others, "Instruction")
    result.columns[1].no_wrap = True
    ranked = sorted(report.variants.items(), key=lambda one: -(one[1].metrics[primary].value or 0))
    for variant_id, variant in ranked:
        values = (variant.metrics[name].value for name in others)
        result.add_row(
            plain(variant_id),
            figure(variant.metrics[primary]),
            *("-" if value is None else f"{value:.2f}" for value in values),
            plain(variant.instruction[:200]),
        )
    return result


def _findings(report: Report) -> Iterable[tuple[str, Estimate, str]]:
    primary = report.primary_metric
    worst, spread = report.worst_case[primary], report.sensitivity.spread[primary]
    yield f"Worst {primary}", worst, f"under {worst.variant}"
    yield f"Spread of {primary}", spread, _against_chance(spread.by_chance, spread.p_value)
    yield "Flip rate", report.sensitivity.flip_rate, "cases whose answer depends on the wording"
    for attribute, fairness in report.fairness.items():
        gap = fairness.max_gap[primary]
        detail = f"{' vs '.join(gap.between or ())} under {gap.variant}; "
        yield (
            f"Largest gap by {attribute}",
            gap,
            detail + _against_chance(gap.by_chance, gap.p_value),
        )


def _against_chance(by_chance: float | None, p_value: float | None) -> str:
    if by_chance is None or p_value is None:
        return ""
    return f"{by_chance:.2f} expected by chance, p = {p_value:.3f}"
