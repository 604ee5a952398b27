"""What to do about sensitivity: pick one variant, or ask them all."""

from dataclasses import replace

import numpy as np

from app.analysis.sections.agreement import why_not_comparable
from app.grid.grid import NO_LABEL
from app.grid.items import Items
from app.grid.sample import Sample
from app.metrics import metrics_of
from app.metrics.base import Metric
from app.schemas.estimate import Estimate
from app.schemas.options import AnalysisOptions
from app.schemas.report import Recommendation
from app.schemas.task import Task
from app.stats.arrays import Mask, divide
from app.stats.permutation_tests import random_generator
from app.stats.series import Series, undefined

_NEEDS_MENTIONS = "A vote needs the mentions themselves, and the analysis has only their counts."


def recommend(sample: Sample, metric: Metric, options: AnalysisOptions) -> Recommendation:
    if metric.higher_is_better is None:
        return _no_recommendation("Neither direction of the primary metric is better.")
    if reason := why_not_comparable(sample):
        return _no_recommendation(reason)
    choosing = _random_half(sample, random_generator(options, "recommendation"))
    trial = metric.series(sample.select(choosing))
    if np.isnan(trial.value).all():
        return _no_recommendation(f"No variant could be chosen. {trial.reason}")
    best = int(np.nanargmax(trial.value if metric.higher_is_better else -trial.value))
    held_out = metric.series(sample.select(~choosing)).take([best]).estimate()
    if held_out.reason:
        held_out.reason = f"The half that was held out is too small. {held_out.reason}"
    return Recommendation(variant=sample.variant_ids[best], held_out=held_out)


def why_no_ensemble(task: Task) -> str | None:
    return _NEEDS_MENTIONS if task.type == "extraction" else None


def ensemble_series(sample: Sample) -> dict[str, Series]:
    metrics = metrics_of(sample.task)
    if reason := why_no_ensemble(sample.task) or why_not_comparable(sample):
        return dict.fromkeys(metrics, Series.undefined(1, sample.n_patients, reason))
    # One variant stands for all. A reply with no answer has no vote.
    voted = _vote(sample) if sample.items is None else _vote_by_label(sample, sample.items)
    pooled = replace(voted, variant_ids=["ensemble"], silent=np.zeros(1, np.bool_))
    return {name: metric.series(pooled) for name, metric in metrics.items()}


def _no_recommendation(reason: str) -> Recommendation:
    return Recommendation(variant=None, held_out=undefined(Estimate, reason))


def _random_half(sample: Sample, rng: np.random.Generator) -> Mask:
    """The rows of every other patient, dealt so that both halves get their share of each label."""
    order = np.lexsort((rng.random(sample.n_patients), sample.strata(sample.patients)))
    return np.isin(sample.patients, order[::2])


def _vote(sample: Sample) -> Sample:
    task = sample.task
    voters = (sample.answers != NO_LABEL).sum(axis=0)
    if sample.scores is None:
        votes = [(sample.answers == label).sum(axis=0) for label in range(len(task.labels))]
        shares, threshold = divide(np.transpose(votes), voters[:, None], 0), 0.5
    else:
        shares, threshold = divide(sample.scores.sum(axis=0), voters[:, None], 0), task.threshold
    if task.is_binary:
        positive = sample.positive
        answers = np.where(shares[:, positive] >= threshold, positive, 1 - positive)
    else:
        answers = shares.argmax(axis=1)
    return replace(
        sample,
        answers=np.where(voters > 0, answers, NO_LABEL).astype(np.int16)[None],
        scores=None if sample.scores is None else shares[None],
    )


def _vote_by_label(sample: Sample, items: Items) -> Sample:
    """A label is given where at least half of the answers hold it."""
    voters = (sample.answers != NO_LABEL).sum(axis=0)
    shares = divide(items.predicted.sum(axis=0), voters[:, None], 0)
    predicted = (shares >= 0.5).astype(np.int16)[None]
    is_another_set = (predicted != items.true).any(axis=2)
    return replace(
        sample,
        answers=np.where(voters > 0, is_another_set, NO_LABEL).astype(np.int16),
        items=replace(items, predicted=predicted, matched=predicted * items.true),
    )
