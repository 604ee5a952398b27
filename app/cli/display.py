"""A report as tables in a terminal."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from app.schemas.estimate import Estimate
from app.schemas.evaluation import Evaluation
from app.schemas.gate import Gate, Verdict
from app.schemas.report import Report

_SECOND_METRICS = ("recall", "positive_rate", "macro_f1", "lenient_f1")
_WIDTH_WITHOUT_TERMINAL = 120
_COLOURS = {Verdict.PASS: "green", Verdict.FAIL: "red", Verdict.INCONCLUSIVE: "yellow"}


def make_console(*, stderr: bool = False) -> Console:
    """Instructions and ids are users' text, so nothing is read as markup."""
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _WIDTH_WITHOUT_TERMINAL
    return console


def plain(text: str) -> str:
    """One line, with no escape codes for the terminal to obey."""
    return "".join(one if one.isprintable() else " " for one in text)


def figure(estimate: Estimate, *, signed: bool = False) -> str:
    if estimate.value is None:
        return "undefined"
    style = "+z.2f" if signed else ".2f"
    return f"{estimate.value:{style}} [{estimate.low:{style}}, {estimate.high:{style}}]"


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


def show_gate(console: Console, evaluation: Evaluation, gate: Gate) -> None:
    checks = table("Verdict", "Why")
    for rule in gate.rules:
        checks.add_row(Text(rule.verdict, _COLOURS[rule.verdict]), plain(rule.reason))
    for requirement in gate.requirements:
        if not requirement.met:
            checks.add_row(Text("missing", "yellow"), plain(requirement.reason))
    checks.columns[0].no_wrap = True
    console.print(checks)
    for warning in gate.warnings:
        console.print(plain(f"Warning: {warning.message}"), style="yellow")
    marks = " (the policy was chosen after the run)" if gate.post_hoc else ""
    line = f"Gate for {evaluation.model} on {evaluation.task}: {gate.verdict.upper()}{marks}"
    console.print(plain(line), style=f"bold {_COLOURS[gate.verdict]}")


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
    if worst := report.worst_case.get(primary):
        yield f"Worst {primary}", worst, f"under {worst.variant}"
    spread = report.sensitivity.spread[primary]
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
    if choice := report.recommendation.variant:
        held_out = report.recommendation.held_out
        yield f"Recommended: {choice}", held_out, f"{primary} on cases that did not choose it"
        yield "Averaging the variants", report.ensemble.metrics[primary], primary


def _against_chance(by_chance: float | None, p_value: float | None) -> str:
    if by_chance is None or p_value is None:
        return ""
    return f"{by_chance:.2f} expected by chance, p = {p_value:.3f}"
