"""Agreement: whether a case gets the same answer under every variant and repeat."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr

from app.grid.answer_kind import NO_LABEL, Codes
from app.grid.grid import Grid
from app.grid.sample import Sample
from app.metrics.base import NO_CASES, NO_LABELS, no_replies, without_silent
from app.metrics.rates import Rate
from app.schemas.report import UnstableCase
from app.stats.arrays import Floats, Indices, Mask
from app.stats.series import Series
from app.stats.thresholds import MAX_CASES_LISTED

NEEDS_TWO_VARIANTS = "It needs at least two variants."
NEEDS_REPEATS = "It needs at least two repeats."
_NEEDS_CLASSES = "It needs a fixed number of classes, and these answers are sets."


def why_not_comparable(sample: Sample) -> str | None:
    if len(sample.variant_ids) < 2:
        return NEEDS_TWO_VARIANTS
    return why_incomplete(sample)


def why_incomplete(sample: Sample) -> str | None:
    silent = sample.variants_where(sample.silent)
    return no_replies(silent[0]) if silent else None


def compared_rate(
    sample: Sample, outcome: Floats | Mask, reason: str = NO_CASES, *, needs_label: bool = False
) -> Series:
    """The rate of an outcome that comes from comparing answers, where they can be compared."""
    kind = sample.answer_kind
    counted = kind.comparable(sample) & (sample.labelled if needs_label else True)
    reason = kind.why_absent("flip_rate") or (NO_LABELS if needs_label else reason)
    return Rate(sample, outcome, counted, reason).series()


def flipped(sample: Sample) -> Mask:
    """[row]: whether the flip rate counts it as changing."""
    if why_not_comparable(sample):
        return np.zeros(sample.n_rows, np.bool_)
    return np.asarray(_flips(sample.answers) & sample.answer_kind.comparable(sample))


def flip_rate(sample: Sample) -> Series:
    """The share of cases whose answer is not the same under all variants."""
    return _across_variants(sample, flipped(sample))


def flip_rates_by_source(sample: Sample) -> tuple[Series, Series]:
    """The flip rate in two parts: cases whose read answers agree, and cases where they differ."""
    answers = sample.answers
    # NO_LABEL is the lowest code, so the highest is an answer wherever one was read.
    differ = ((answers != answers.max(axis=0)) & (answers != NO_LABEL)).any(axis=0)
    return _across_variants(sample, _flips(answers) & ~differ), _across_variants(sample, differ)


def pairwise_disagreement(sample: Sample) -> Series:
    """The chance that two variants, picked at random, answer a case differently."""
    return _across_variants(sample, _disagreement(sample.answers))


def always_correct(sample: Sample) -> Series:
    if reason := why_incomplete(sample):
        return Series.undefined(1, sample.n_patients, reason)
    outcome = np.atleast_2d(sample.correct.all(axis=0))
    return compared_rate(sample, outcome, needs_label=True)


def prosa(sample: Sample) -> Series:
    """ProSA's sensitivity score (arXiv 2410.12405): pairwise disagreement in correctness."""
    outcome = _disagreement(sample.correct.astype(np.int16))
    if reason := why_not_comparable(sample):
        return Series.undefined(1, sample.n_patients, reason)
    return compared_rate(sample, outcome[None], needs_label=True)


def errica(sample: Sample) -> Series:
    """The sensitivity of Errica et al. (arXiv 2406.12334): a case's normalised answer entropy."""
    if sample.answer_kind.is_set:
        return Series.undefined(1, sample.n_patients, _NEEDS_CLASSES)
    entropy = entr(_tally(sample.answers) / len(sample.answers)).sum(axis=0)
    return _across_variants(sample, np.minimum(entropy / np.log(len(sample.task.labels) + 1), 1))


def repeat_flip_rate(sample: Sample) -> Series:
    return _across_repeats(sample, _flips)


def repeat_disagreement(sample: Sample) -> Series:
    return _across_repeats(sample, _disagreement)


def unstable_cases(grid: Grid, sample: Sample) -> list[UnstableCase]:
    if why_not_comparable(sample):
        return []
    by_row = _disagreement(sample.answers) * sample.answer_kind.comparable(sample)
    by_case = by_row.reshape(-1, sample.repeats).mean(axis=1)
    listed, kind = [], sample.answer_kind
    for index in np.argsort(-by_case, kind="stable")[: min(MAX_CASES_LISTED, sum(by_case > 0))]:
        row = index * sample.repeats
        rows = slice(row, row + sample.repeats)
        listed.append(
            UnstableCase(
                case=grid.case_ids[sample.cases[row]],
                label=None if sample.labels[row] == NO_LABEL else kind.name_truth(sample, row),
                disagreement=by_case[index],
                answers=kind.count_answers(sample, rows),
                unanswered=int(np.count_nonzero(sample.answers[:, rows] == NO_LABEL)),
            )
        )
    return listed


def _across_variants(sample: Sample, outcome: Floats | Mask) -> Series:
    if reason := why_not_comparable(sample):
        return Series.undefined(1, sample.n_patients, reason)
    return compared_rate(sample, outcome[None])


def _across_repeats(sample: Sample, compare: Callable[[Codes], Floats | Mask]) -> Series:
    """Compares each variant's repeats with one another, giving one entry per variant."""
    if sample.repeats < 2:
        return Series.undefined(len(sample.answers), sample.n_patients, NEEDS_REPEATS)
    by_case = np.array(
        [compare(row.reshape(-1, sample.repeats).T) for row in sample.answers], np.float64
    )
    return without_silent(compared_rate(sample, by_case.repeat(sample.repeats, axis=1)), sample)


def _flips(answers: Codes) -> Mask:
    """Whether the answers differ within each column of [asking, case]."""
    return np.asarray((answers != answers[0]).any(axis=0))


def _disagreement(answers: Codes) -> Floats:
    """For each column of [asking, case], the share of pairs that differ."""
    counts, askings = _tally(answers), len(answers)
    return np.asarray((counts * (askings - counts)).sum(axis=0) / max(askings * (askings - 1), 1))


def _tally(answers: Codes) -> Indices:
    """[class, case]. Having no answer is a class like any other."""
    counts = [(answers == answer).sum(axis=0) for answer in np.unique(answers)]
    return np.array(counts, np.intp).reshape(len(counts), answers.shape[1])
