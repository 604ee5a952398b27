"""Assembles a report from its sections."""

from collections.abc import Collection, Mapping

import numpy as np

from app.analysis.groups import groups_of
from app.analysis.sections import agreement
from app.analysis.sections.counterfactual import counterfactual_report, counterfactual_warnings
from app.analysis.sections.counts import case_counts, long_text_counts, status_counts, twin_variants
from app.analysis.sections.effects import effects
from app.analysis.sections.fairness import attribute_report
from app.analysis.sections.labels import worst_by_label
from app.analysis.sections.pressure import pressure_report
from app.analysis.sections.pushback import pushback_by_group, pushback_report, pushback_warnings
from app.analysis.sections.recommendation import ensemble_series, recommend
from app.analysis.sections.replies import replies_report
from app.analysis.sections.reply_warnings import reply_warnings
from app.analysis.sections.sensitivity import extreme_variants, sensitivity
from app.analysis.sections.texts import add_text_sections
from app.analysis.sections.unread import unread_effect
from app.analysis.sections.warnings import find_warnings
from app.grid.grid import Grid
from app.grid.pushed import PushedSample
from app.grid.sample import Sample, complete_cases, take_sample
from app.metrics.classification import calibration
from app.schemas.options import AnalysisOptions
from app.schemas.pushback import PushbackByGroup
from app.schemas.report import AttributeReport, Ensemble, Report, ReportScope, VariantReport
from app.stats.intervals import at_tail, confidence_of
from app.stats.series import Series
from app.tasks.types import metrics_of, primary_metric

ANALYSIS_VERSION = 2


def build_report(grid: Grid, options: AnalysisOptions) -> Report:
    """The task, options and groups must have passed `check_task` and `check_groups`.

    With no `resamples` it leaves out the permutation tests, on which no verdict depends.
    """
    with at_tail(grid.tail):
        report = _of_given_cases(grid, options)
        for attribute, changed in grid.counterfactuals.items():
            report.counterfactual[attribute] = found = counterfactual_report(*changed, options)
            report.warnings += counterfactual_warnings(attribute, found)
        if grid.challenges:
            report.pushback = pushback_report(grid, groups_of(grid, options), options)
            report.warnings += pushback_warnings(grid, report.pushback)
    return report


def _of_given_cases(grid: Grid, options: AnalysisOptions) -> Report:
    task, has_scores = grid.task, grid.scores is not None
    sample = take_sample(grid, complete_cases(grid))
    primary = primary_metric(task, has_scores=has_scores)
    ensemble = {name: one.estimate() for name, one in ensemble_series(sample).items()}
    series = {name: metric.series(sample) for name, metric in metrics_of(task).items()}
    every_case = np.ones(len(grid.case_ids), np.bool_)
    groupings = groups_of(grid, options)
    report = Report(
        analysis_version=ANALYSIS_VERSION,
        confidence=confidence_of(grid.tail),
        primary_metric=primary.name,
        positive_label=task.positive_label if task.is_binary else None,
        threshold=task.threshold if task.is_binary and sample.answers_follow_scores else None,
        prevalence=task.prevalence if sample.label_counts.all() else None,
        repeats=sample.repeats,
        cases=case_counts(grid, every_case, sample),
        long_text=long_text_counts(grid, every_case),
        variants=_variants(grid, sample, series),
        sensitivity=sensitivity(grid, sample, series, primary, options),
        replies=replies_report(grid, groupings),
        unread=unread_effect(sample, primary, series[primary.name]),
        worst_case=extreme_variants(sample, series, best=False),
        worst_by_label=worst_by_label(sample),
        fairness={
            attribute: attribute_report(grid, sample, attribute, grouping, options)
            for attribute, grouping in groupings.items()
        },
        effects=effects(grid.variants, series),
        pressure=pressure_report(grid.variants, sample, series),
        recommendation=recommend(sample, primary, options),
        ensemble=Ensemble(metrics=ensemble),
        scope=_scope(len(grid.variants)),
        warnings=[],
    )
    report.warnings = [
        *reply_warnings(grid, sample, report, groupings),
        *find_warnings(grid, sample, report),
    ]
    if sample.answer_kind.is_text:
        add_text_sections(report, grid, sample)
    return report


def fairness_among(
    grid: Grid, options: AnalysisOptions, attribute: str, groups: Collection[str]
) -> AttributeReport:
    """`report.fairness[attribute]` for the named groups alone. A name no case has is left out."""
    grouping = groups_of(grid, options)[attribute]
    sample = take_sample(grid, complete_cases(grid))
    with at_tail(grid.tail):
        return attribute_report(grid, sample, attribute, grouping, options, groups)


def pushback_among(
    grid: Grid, options: AnalysisOptions, attribute: str, groups: Collection[str]
) -> PushbackByGroup:
    """`report.pushback.fairness[attribute]` for the named groups alone."""
    grouping = groups_of(grid, options)[attribute]
    with at_tail(grid.tail):
        return pushback_by_group(grid, PushedSample.of(grid), attribute, grouping, options, groups)


def _variants(grid: Grid, sample: Sample, series: Mapping[str, Series]) -> dict[str, VariantReport]:
    estimates = sample.by_variant({name: one.estimates() for name, one in series.items()})
    repeat_flip_rates = agreement.repeat_flip_rate(sample).estimates()
    twins = twin_variants(sample)
    calibrated = series.get("calibration_error")
    curves = calibration(sample) if calibrated and not all(calibrated.reasons) else None
    return {
        variant.id: VariantReport(
            name=variant.name,
            instruction=variant.instruction,
            factors=variant.factors,
            metrics=estimates[variant.id],
            counts=status_counts(grid, index),
            repeat_flip_rate=repeat_flip_rates[index],
            label_mass=_mean_label_mass(grid, index),
            same_as=twins.get(variant.id),
            calibration=curves.table(index) if curves and not sample.silent[index] else [],
        )
        for index, variant in enumerate(grid.variants)
    }


def _mean_label_mass(grid: Grid, variant: int) -> float | None:
    if grid.label_mass is None:
        return None
    mass = grid.label_mass[:, variant]
    known = np.sort(mass[np.isfinite(mass)])  # Sorted, so that rounding ignores the cases' order.
    return float(known.mean()) if len(known) else None


def _scope(variants: int) -> ReportScope:
    return ReportScope(
        chance_of_worse_variant=1 / (variants + 1),
        note="The report covers only the phrasings tested. One more from the same source "
        f"has a 1 in {variants + 1} chance of being worse than the worst of them.",
    )
