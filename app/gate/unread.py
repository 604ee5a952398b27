"""Whether unread replies could flatter a figure, and whether it rests on too many of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from app.analysis.causes import counts_in_words, with_remedies
from app.analysis.figures import HARM_LEVELS, LEVELS, Figure, Path
from app.analysis.sections.effects import factor_levels
from app.gate.limits import Limits
from app.metrics.base import Metric
from app.metrics.classification import ACCURACY
from app.metrics.safety import HARM_RATE
from app.schemas.prediction import Cause
from app.schemas.pressure import FRAMING
from app.schemas.pushback import NEUTRAL, PushbackReport
from app.schemas.reply_counts import RepliesByVariant, RepliesReport, ReplyCounts
from app.schemas.report import Report
from app.schemas.stored import Spec
from app.tasks.types import metrics_of, primary_metric

_OF_THE_PRIMARY_METRIC = (
    Figure.HELD_OUT,
    Figure.COMBINED_PERFORMANCE,
    Figure.ADDED_SPREAD,
    Figure.REMAINING_SPREAD,
)
# The figures that can only get worse when a metric gets worse under some variant.
_FOLLOW_THEIR_METRIC = (
    *LEVELS,
    *HARM_LEVELS,
    Figure.LEVEL_METRIC,
    Figure.ALWAYS_CORRECT,
    Figure.HELD_OUT,
)

Place = tuple[str, ReplyCounts]
"""Some cells, with words that say which."""
_Parts = Mapping[str, RepliesByVariant]


@dataclass(frozen=True)
class Unread:
    """The unread replies in one place, such as under one variant."""

    where: str
    by_cause: Mapping[str, int]
    replies: int
    remedy: str | None = None
    """In place of the causes' own."""
    weight: float = 1
    """How many times as common they would be among all the cases that a sample was drawn from."""

    @property
    def share(self) -> float:
        return min(self.weight * sum(self.by_cause.values()) / max(self.replies, 1), 1)

    def obstacle(self, max_unparsed: float) -> str | None:
        """Why a rule that they could flatter cannot pass."""
        if self.share <= max_unparsed:
            return None
        return self._stated(
            f"That could flatter this figure, and max_unparsed allows {100 * max_unparsed:g}%."
        )

    def excuse(self, max_unparsed: float, shortfall: float) -> str | None:
        """Says that they may be why a figure misses its limit, if they are enough for that."""
        if self.share <= max_unparsed and not 0 < shortfall <= self.share:
            return None
        return self._stated("The result may be due to that, and not to the model's answers.")

    def _stated(self, consequence: str) -> str:
        finding = (
            f"{self.where}, {100 * self.share:.3g}% of {self.replies:,} replies are unread"
            f"{', once weighted' * (self.weight > 1)}: "
            f"{counts_in_words(self.by_cause)}. {consequence}"
        )
        stated = (
            f"{finding} {self.remedy}" if self.remedy else with_remedies(finding, self.by_cause)
        )
        return stated.replace("`", "")


def worst_unread(
    path: Path, places: Sequence[Place], spec: Spec, limits: Limits | None = None
) -> Unread | None:
    """The place with the largest share of unread replies, if any has them.

    With `limits`, it counts only those that could help the figure to meet the limits.
    """
    figure = _figure(path)
    metric = _metric_of(figure, path, spec)
    is_harmless = limits and metric and _counts_against(figure, metric, limits)
    # These were not counted as wrong, so they can flatter any figure that uses them.
    doubts: list[str] = [Cause.NO_LABEL_MASS]
    if "shift" in figure.needs or (metric and metric.needs_scores):
        doubts.append(Cause.NO_SCORE_FIELD)
    found = []
    for where, counts in places:
        by_cause = Counter({cause: counts.doubtful.get(cause, 0) for cause in doubts})
        if by_cause := by_cause + Counter({} if is_harmless else counts.unread):
            weight = max(1, *(counts.weights.get(kind, 1) for kind in ("unread", "doubtful")))
            found.append(Unread(where, by_cause, counts.replied, weight=weight))
    return max(found, key=lambda one: one.share, default=None)


def _metric_of(figure: Figure, path: Path, spec: Spec) -> Metric | None:
    if figure in HARM_LEVELS:
        return HARM_RATE
    if figure is Figure.ALWAYS_CORRECT:
        return ACCURACY
    if "metric" in figure.slots.values():
        return metrics_of(spec.task).get(path[-1])
    if figure in _OF_THE_PRIMARY_METRIC:
        return primary_metric(spec.task, has_scores=spec.has_scores)
    return None


def _counts_against(figure: Figure, metric: Metric, limits: Limits) -> bool:
    """Whether an unread reply can only move the figure away from its limits."""
    on_good_side = limits.max if metric.higher_is_better else limits.min
    return figure in _FOLLOW_THEIR_METRIC and metric.unread_is_worst and on_good_side is None


def places_in(report: Report, spec: Spec, path: Path, groups: Sequence[str]) -> list[Place]:
    """The cells behind a figure: those of its variants, in each of its groups or forms."""
    assert report.replies
    variants = _variants_behind(path, spec)
    forms = report.counterfactual[path[1]].replies if path[0] == "counterfactual" else {}
    parts = {f" with {path[1]} set to {value}": one for value, one in forms.items()}
    places = _by_variant(parts or _among(report.replies, path, groups), variants, "Under")
    if path[0] == "pushback" and report.pushback:
        # The first answers stay among them, since they decide which answers a rate is a share of.
        pushed = _by_push(report.pushback, _keys(path).get("challenge"))
        if groups:
            pushed |= _among(report.pushback.replies, path, groups)
        places += _by_variant(pushed, variants, "Once challenged, under")
    return places


def _by_push(pushback: PushbackReport, named: str | None) -> dict[str, RepliesByVariant]:
    challenges = {name: one for name, one in pushback.challenges.items() if named in (None, name)}
    return {
        f" at turn {turn} of {name}": one.replies
        for name, challenge in (*challenges.items(), (NEUTRAL, pushback.neutral))
        for turn, one in challenge.turns.items()
    }


def places_in_baseline(replies: RepliesReport, path: Path, groups: Sequence[str]) -> list[Place]:
    named = _keys(path).get("variant")
    variants = [one for one in replies.variants if named in (None, one)]
    return _by_variant(_among(replies, path, groups), variants, "In the baseline, under")


def _among(replies: RepliesReport, path: Path, groups: Sequence[str]) -> _Parts:
    attribute = _keys(path).get("attribute", "")
    counted = replies.groups.get(attribute, {})
    parts = {f" where {attribute} is {name}": counted[name] for name in groups if name in counted}
    return parts or {"": replies}


def _by_variant(parts: _Parts, variants: Sequence[str], opening: str) -> list[Place]:
    return [
        (f"{opening} {variant}{among}", replies.variants[variant])
        for among, replies in parts.items()
        for variant in variants
    ]


def _variants_behind(path: Path, spec: Spec) -> list[str]:
    keys = _keys(path)
    if "variant" in keys:
        return [keys["variant"]]
    if (level := keys.get("level", keys.get("framing"))) is None:
        return [variant.id for variant in spec.variants]
    levels = factor_levels(spec.variants)[keys.get("factor", FRAMING)]
    baseline = next(iter(levels.values())) if "change" in _figure(path).parts else []
    return [spec.variants[index].id for index in (*levels[level], *baseline)]


def _keys(path: Path) -> dict[str, str]:
    return _figure(path).keys_in(path)


def _figure(path: Path) -> Figure:
    figure = Figure.find(path)
    assert figure
    return figure
