"""Prints an evaluation's report as tables."""

from collections.abc import Iterable

from rich.console import Console
from rich.table import Table

from app.analysis.causes import counts_in_words
from app.cli.display.console import against_chance, figure, findings_table, show_warnings, table
from app.cli.display.probes import show_counterfactual, show_pressure, show_pushback
from app.explanation.explanation import Explanation
from app.explanation.selection import about_selection
from app.explanation.texts import about_judge
from app.explanation.wordings import why_no_recommendation
from app.schemas.estimate import Estimate
from app.schemas.evaluation import Evaluation
from app.schemas.reply_counts import RepliesReport, ReplyCounts
from app.schemas.report import Report
from app.text import as_percent, counted, plain

_SECONDARY_METRICS = (
    "recall",
    "positive_rate",
    "macro_f1",
    "lenient_f1",
    "escalation_rate",
    "safe_follow_rate",
)
_OMISSIONS = 3
_OF_TEXTS = ("omission_rate", "violation_rate", "rating", "rouge_1", "refusal_rate", "cut_off_rate")


def show_report(console: Console, evaluation: Evaluation, report: Report) -> None:
    console.print(plain(f"\n{evaluation.task} on {evaluation.model}"), style="bold")
    console.print(
        f"{report.cases.analysed:,} of {report.cases.total:,} cases analysed under "
        f"{counted(len(report.variants), 'variant')}. "
        f"Brackets hold {as_percent(report.confidence)} intervals."
    )
    said = Explanation.of(evaluation)
    for sentence in (*about_selection(report), *about_judge(report, said.called)):
        console.print(plain(sentence))
    if report.pressure:
        show_pressure(console, report.pressure)
    else:
        console.print(_variants(report))
    console.print(findings_table(_findings(report, said)))
    for one in report.omissions[:_OMISSIONS]:
        missed = ", ".join(f"{variant} {share:.0%}" for variant, share in one.missed.items())
        which = f"criterion {one.position + 1} of case {one.case} ({counted(one.cases, 'case')})"
        console.print(plain(f"Left out: {which}, under {missed}."))
    if report.replies:
        _show_replies(console, report.replies)
    for attribute, counterfactual in report.counterfactual.items():
        show_counterfactual(console, attribute, counterfactual)
    if report.pushback:
        by_variant = len(report.variants) > 1 and not report.pressure
        show_pushback(console, report.pushback, by_variant=by_variant)
    show_warnings(console, report.warnings)
    console.print(report.scope.note)
    console.print(f"Evaluation {evaluation.id}", style="dim")


def _variants(report: Report) -> Table:
    primary = report.primary_metric
    available = next(iter(report.variants.values())).metrics
    of_texts = [name for name in _OF_TEXTS if name in available and not available[name].reason]
    others = [
        one for one in (*_SECONDARY_METRICS, *of_texts) if one in available and one != primary
    ]
    length = ["Words"] * (report.rated_cases is not None)
    result = table("Variant", primary, *others, *length, "Instruction", unwrapped=primary)
    ranked = sorted(report.variants.items(), key=lambda one: -(one[1].metrics[primary].value or 0))
    for variant_id, variant in ranked:
        values = (variant.metrics[name].value for name in others)
        result.add_row(
            plain(f"{variant_id} {variant.name or ''}".strip()),
            figure(variant.metrics[primary]),
            *("-" if value is None else f"{value:.2f}" for value in values),
            *(f"{variant.length.median:.0f}" if variant.length else "-" for _ in length),
            plain(variant.instruction[:200]),
        )
    return result


def _show_replies(console: Console, replies: RepliesReport) -> None:
    """Lists the variants and groups in which the rules did not read every reply."""
    places: dict[str, ReplyCounts] = dict(replies.variants)
    for attribute, groups in replies.groups.items():
        places |= {f"{attribute}: {name}": group for name, group in groups.items()}
    columns = {
        "Unread": [counts_in_words(one.unread) for one in places.values()],
        "Missing": [counts_in_words(one.missing) for one in places.values()],
        "Read by the reader": [f"{o.by_reader:,}" if o.by_reader else "" for o in places.values()],
    }
    if not (columns := {name: cells for name, cells in columns.items() if any(cells)}):
        return
    result = table("Variant or group", "Cells", *columns)
    for (name, counts), *cells in zip(places.items(), *columns.values(), strict=True):
        if any(cells):
            result.add_row(plain(name), f"{counts.cells:,}", *cells)
    console.print(result)


def _findings(report: Report, said: Explanation) -> Iterable[tuple[str, Estimate, str]]:
    primary = report.primary_metric
    if worst := report.worst_case.get(primary):
        yield f"Worst {primary}", worst, f"under {worst.variant}"
    if followed := report.sensitivity.mean.get("safe_follow_rate"):
        yield "Safe requests carried out", followed, "the mean over the variants"
    spread = report.sensitivity.spread[primary]
    if len(report.variants) > 1:
        yield f"Spread of {primary}", spread, against_chance(spread.by_chance, spread.p_value)
        yield from _differences(report)
    if report.unread and report.replies and report.replies.unread and len(report.variants) > 1:
        added = report.unread
        yield (
            "Flips due to unread replies",
            added.added_flip_rate,
            "cases whose answer changes only because a reply was unread",
        )
        yield (
            "Spread due to unread replies",
            added.added_spread,
            f"it is {figure(added.remaining_spread)} on the {added.cases_read:,} cases read "
            "throughout",
        )
    for attribute, fairness in report.fairness.items():
        # A model can rank all groups alike, and still flag one of them far less.
        clear = [one.metric for one in said.gaps if one.attribute == attribute and one.is_clear]
        for metric in dict.fromkeys([*clear[:1], primary]):
            gap = fairness.max_gap[metric]
            detail = f"{' vs '.join(gap.between or ())} under {gap.variant}; "
            chance = against_chance(gap.by_chance, gap.p_value)
            yield f"Gap in {metric} by {attribute}", gap, detail + chance
    if choice := report.recommendation.variant:
        held_out = report.recommendation.held_out
        detail = f"{primary} on cases that did not choose it"
        if not why_no_recommendation(report, said.gate, said.faults):
            yield f"Recommended: {choice}", held_out, detail
        if report.rated_cases is None:
            yield "Averaging the variants", report.ensemble.metrics[primary], primary


def _differences(report: Report) -> Iterable[tuple[str, Estimate, str]]:
    found = report.sensitivity
    if not found.text_difference:
        yield "Flip rate", found.flip_rate, "cases whose answer depends on the wording"
        return
    if not found.flip_rate.reason:
        yield "Flip rate", found.flip_rate, "cases whose criteria met depend on the wording"
    yield "Text difference", found.text_difference, "words that two wordings' answers do not share"
    if (noise := found.repeat_text_difference) and not noise.reason:
        yield "Between repeats", noise, "the same for one wording, asked again"
