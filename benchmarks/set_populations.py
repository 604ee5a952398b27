"""Simulated patients and predictions for the task types other than classification."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from app.grid.answer_kind import NO_LABEL
from app.grid.grid import STATUS_CODES, Grid
from app.grid.sets import LabelSets, MentionSets
from app.schemas.prediction import PredictionStatus
from app.schemas.task import Task
from app.stats.arrays import Floats, Indices, Mask
from benchmarks.populations import VARIANTS, Cohort, Design, blend

_BOUNDARY_SLIPS = 0.4  # How much easier, in standard deviations, a lenient match is.
_DECOYS_PER_MENTION = 0.6
_MAX_MENTIONS = 300


@dataclass(frozen=True)
class SetDesign(Design):
    """`patients` holds their number. `missed` is the share that get every item wrong."""

    label_shares: tuple[float, ...] = ()
    """Of the cases that have each label. Without any, the task is an extraction."""
    mentions: float = 1.0
    """The mean number in a case."""
    skew: float = 0.0
    """The standard deviation, between cases, of the logarithm of that mean."""
    long_cases_harder: float = 0.0
    recall: float = 0.8
    together: float = 0.0
    """The correlation between the errors of one case's items."""
    unparsed: float = 0.0


class ChoiceCohort(Cohort):
    """Its labels are the keys of a question's options."""

    def model(self, aurocs: Floats, noise: Floats | None = None) -> Grid:
        grid = super().model(aurocs, noise)
        return replace(grid, task=grid.task.model_copy(update={"type": "multiple_choice"}))


class SetCohort(Cohort):
    """A case has slots, each a true item that can be missed or a decoy that can be given."""

    design: SetDesign

    def __init__(self, design: SetDesign, rng: np.random.Generator, scale: int = 1) -> None:
        super().__init__(design, rng, scale)
        cases, self._kinds = len(self._patients), max(len(design.label_shares), 1)
        length = rng.normal(size=cases)
        if design.label_shares:
            self._cells = np.arange(cases * self._kinds)
            self._is_true = rng.random(len(self._cells)) < np.tile(design.label_shares, cases)
        else:
            means = design.mentions * np.exp(design.skew * length - design.skew**2 / 2)
            counts: Indices = rng.poisson(
                np.minimum(np.outer([1, _DECOYS_PER_MENTION], means), _MAX_MENTIONS)
            )
            self._cells = np.repeat(np.tile(np.arange(cases), 2), counts.ravel())
            self._is_true = np.arange(len(self._cells)) < counts[0].sum()
        self._cases = self._cells // self._kinds
        hopeless = (rng.random(cases) < design.missed)[self._patients]
        self._handicap = (design.long_cases_harder * length + 10 * hopeless)[self._cases]
        self._ease = self._draw_ease()

    def equal_model(self) -> Grid:
        return self._answer(self._ease)

    def unequal_model(self) -> Grid:
        ease = blend(self._ease, self._draw_ease(), 0.64)
        in_last_group = self._groups[self._cases] == len(self.design.group_shares) - 1
        ease[-1] -= np.where(in_last_group, 0.8, 0.3)
        return self._answer(ease)

    def _draw_ease(self) -> Floats:
        """[variant, slot], of variance 1."""
        shared, own = (self._rng.normal(size=(n, len(self._cases))) for n in (1, VARIANTS))
        of_slot = blend(shared, own, self.design.correlation)
        return blend(self._draw_noise()[0, :, :, 0][:, self._cases], of_slot, self.design.together)

    def _answer(self, ease: Floats) -> Grid:
        design, is_true = self.design, self._is_true
        # About as many decoys are given as true items are missed.
        decoy_rate = (1 - design.recall) * is_true.sum() / (~is_true).sum()
        lead = (
            ease - self._handicap - np.where(is_true, ndtri(1 - design.recall), ndtri(decoy_rate))
        )
        unparsed = self._rng.random((VARIANTS, len(self._patients))) < design.unparsed
        answered = ~unparsed[:, self._cases]
        reach = 0 if design.label_shares else _BOUNDARY_SLIPS
        exact, near = (is_true & answered & (lead > -slack) for slack in (0, reach))
        decoys = ~is_true & answered & (lead < 0)
        true = self._count(is_true[None])[0, 0]
        sets = (LabelSets if design.label_shares else MentionSets)(
            true=true,
            predicted=self._count(near | decoys),
            matched=self._count(exact),
            leniently_matched=None if design.label_shares else self._count(near),
            true_digests=[str(counts) for counts in true.tolist()],
        )
        answers = self._number_sets((is_true & ~exact) + 0.5 * (near & ~exact) + decoys)
        statuses = (STATUS_CODES[s] for s in (PredictionStatus.UNPARSED, PredictionStatus.SCORED))
        return replace(
            self._grid(np.ones((1, *answers.shape, 1))),
            task=Task(
                name="simulated",
                type="multilabel" if design.label_shares else "extraction",
                labels=[f"L{label}" for label in range(len(design.label_shares))],
            ),
            statuses=np.where(unparsed, *statuses).astype(np.int8)[None],
            answers=np.where(unparsed, NO_LABEL, answers).astype(np.int16)[None],
            scores=None,
            answer_kind=sets,
        )

    def _count(self, slots: Mask) -> np.typing.NDArray[np.int16]:
        """From [variant, slot] to [repeat, variant, case, kind]."""
        cells = len(self._patients) * self._kinds
        counts = [np.bincount(self._cells[chosen], minlength=cells) for chosen in slots]
        return np.array(counts, np.int16).reshape(1, len(slots), -1, self._kinds)

    def _number_sets(self, errors: Floats) -> Indices:
        """[variant, case]: 0 with no error, and otherwise after the first variant with the same."""
        marks = errors * self._rng.random(len(self._cases))
        sums = np.array([np.bincount(self._cases, row, len(self._patients)) for row in marks])
        return np.where(sums > 0, (sums[:, None] == sums).argmax(axis=1) + 1, 0)
