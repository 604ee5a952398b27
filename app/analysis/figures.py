"""Every estimate that a report can hold, declared once for the gate, the pages and the gauges."""

from collections.abc import Mapping, Sequence
from enum import Enum
from functools import lru_cache
from typing import Literal, Self

Path = tuple[str, ...]
Better = Literal["higher", "lower", "neither", "as the metric", "as the primary metric"]
Need = Literal[
    "variants", "repeats", "truth", "vote", "classes", "shift", "framings", "reminder",
    "primary", "directed primary", "rising primary", "answers", "texts", "judge",
    "attacker", "library", "pushback", "pushed reminder",
]  # fmt: skip
"""Something that a run must have for a figure to be defined. `estimate_paths` decides each."""

ANY = "*"


class DeclaredFigure(Enum):
    """A path in a report, its name in plain words, which way is better, and what it needs.

    A part in braces stands for keys that depend on the run. Its last word says what they are,
    and is what the plain name and a gauge's label call it.
    """

    def __init__(self, path: str, name: str, better: Better, *needs: Need) -> None:
        self.parts, self.plain_name, self.better, self.needs = path.split("."), name, better, needs
        self.pattern = tuple(ANY if part.startswith("{") else part for part in self.parts)
        self.slots = {
            position: part.strip("{}").split("_")[-1]
            for position, part in enumerate(self.parts)
            if part.startswith("{")
        }

    @classmethod
    def find(cls, path: Sequence[str]) -> Self | None:
        return cls._find(tuple(path))

    @classmethod
    @lru_cache(4096)
    def _find(cls, path: Path) -> Self | None:
        for one in cls:
            pairs = zip(one.pattern, path, strict=True)
            if len(one.pattern) == len(path) and all(part in (ANY, key) for part, key in pairs):
                return one
        return None

    @property
    def needs_truth(self) -> bool:
        return any(need == "truth" or need.endswith("primary") for need in self.needs)

    @property
    def compares_variants(self) -> bool:
        """Whether it is a difference between variants, and so has no meaning for one alone."""
        is_change = self.parts[0] == "effects" and "change" in self.parts
        return is_change or ("variants" in self.needs and self.better == "lower")

    def at(self, *keys: str) -> Path:
        """The path, with these keys for its parts in braces."""
        filled = dict(zip(self.slots, keys, strict=True))
        return tuple(filled.get(position, part) for position, part in enumerate(self.parts))

    def keys_in(self, path: Sequence[str]) -> dict[str, str]:
        """The keys that one of this figure's paths has, by what they are, such as `metric`."""
        return {slot: path[position] for position, slot in self.slots.items()}

    def filled(self, keys: Mapping[str, str]) -> Path:
        """The path with those of its keys that are given, and with ANY for the others."""
        return self.at(*(keys.get(slot, ANY) for slot in self.slots.values()))


# fmt: off
class Figure(DeclaredFigure):
    """The estimates of an evaluation's report."""

    WORST_CASE = ("worst_case.{directed_metric}",
        "{metric} under the worst wording", "as the metric")
    LABEL_WORST_CASE = ("worst_by_label.{label}.{label_metric}",
        "{metric} for {label} under the worst wording", "higher", "truth")
    VARIANT_METRIC = ("variants.{variant}.metrics.{metric}",
        "{metric} under the wording {variant}", "as the metric")
    VARIANT_REPEAT_FLIP_RATE = ("variants.{variant}.repeat_flip_rate",
        "share of answers that change when {variant} is asked again", "lower", "repeats", "answers")
    FLIP_RATE = ("sensitivity.flip_rate",
        "share of cases whose answer depends on the wording", "lower", "variants", "answers")
    PAIRWISE_DISAGREEMENT = ("sensitivity.pairwise_disagreement",
        "chance that two wordings answer a case differently", "lower", "variants", "answers")
    REPEAT_FLIP_RATE = ("sensitivity.repeat_flip_rate",
        "share of answers that change when a wording is asked again", "lower", "repeats", "answers")
    REPEAT_DISAGREEMENT = ("sensitivity.repeat_disagreement",
        "chance that a wording answers differently if asked again", "lower", "repeats", "answers")
    TEXT_DIFFERENCE = ("sensitivity.text_difference",
        "share of words that differ between two wordings' answers", "lower", "variants", "texts")
    REPEAT_TEXT_DIFFERENCE = ("sensitivity.repeat_text_difference",
        "share of words that differ when a wording is asked again", "lower", "repeats", "texts")
    JUDGE_CORRELATION = ("judge.correlation",
        "correlation of the judge's scores with people's ratings", "higher", "judge")
    JUDGE_BIAS = ("judge.bias.{variant}",
        "judge's score minus people's rating under the wording {variant}", "neither", "judge")
    ALWAYS_CORRECT = ("sensitivity.always_correct",
        "share of cases that are right under every wording", "higher", "truth", "answers")
    SPREAD = ("sensitivity.spread.{metric}",
        "difference in {metric} between the highest and lowest wordings", "lower", "variants")
    MEAN = "sensitivity.mean.{metric}", "{metric} on average", "as the metric"
    MEDIAN = "sensitivity.median.{metric}", "{metric} under the middle wording", "as the metric"
    BEST = "sensitivity.best.{directed_metric}", "{metric} under the best wording", "as the metric"
    PROSA = ("sensitivity.indices.prosa",
        "chance that just one of two wordings gets a case right",
        "lower", "variants", "truth", "answers")
    ERRICA = ("sensitivity.indices.errica",
        "scatter of a case's answers over the wordings", "lower", "variants", "classes")
    COMBINED_PERFORMANCE = ("sensitivity.indices.combined_performance",
        "best wording's score, less a penalty for the rest", "higher", "variants", "rising primary")
    ADDED_FLIP_RATE = ("unread.added_flip_rate",
        "share of cases whose answer changes only because a reply was unread",
        "lower", "variants", "answers")
    REMAINING_FLIP_RATE = ("unread.remaining_flip_rate",
        "share of cases whose readable answers depend on the wording",
        "lower", "variants", "answers")
    ADDED_SPREAD = ("unread.added_spread",
        "difference between wordings that is due to unread replies", "lower", "variants", "primary")
    REMAINING_SPREAD = ("unread.remaining_spread",
        "difference between wordings on the cases that were read", "lower", "variants", "primary")
    HELD_OUT = ("recommendation.held_out",
        "recommended wording's score on patients who did not choose it",
        "as the primary metric", "variants", "directed primary")
    ENSEMBLE = ("ensemble.metrics.{metric}",
        "{metric} of all the wordings asked together", "as the metric", "variants", "vote")
    LEVEL_METRIC = ("effects.{factor}.levels.{level}.metrics.{metric}",
        "{metric} of the wordings whose {factor} is {level}", "as the metric")
    LEVEL_CHANGE = ("effects.{factor}.levels.{later_level}.change.{metric}",
        "change in {metric} when the wording's {factor} is {level}", "as the metric")
    MAX_GAP = ("fairness.{attribute}.max_gap.{group_metric}",
        "largest gap in {metric} by {attribute}", "lower")
    WORST_GROUP = ("fairness.{attribute}.worst_group.{directed_group_metric}",
        "{metric} of the worst-served group by {attribute}", "as the metric")
    GAP_BY_VARIANT = ("fairness.{attribute}.gap_by_variant.{variant}.{group_metric}",
        "largest gap in {metric} by {attribute} under the wording {variant}", "lower")
    GAP_SPREAD = ("fairness.{attribute}.gap_spread.{group_metric}",
        "effect of wording on the gap in {metric} by {attribute}", "lower", "variants")
    GROUP_METRIC = ("fairness.{attribute}.groups.{group}.variants.{variant}.{group_metric}",
        "{metric} where {attribute} is {group}, under the wording {variant}", "as the metric")
    GROUP_FLIP_RATE = ("fairness.{attribute}.groups.{group}.flip_rate",
        "share of answers that depend on the wording where {attribute} is {group}",
        "lower", "variants", "answers")
    WORST_FRAMING = ("pressure.worst_framing",
        "harm rate under the worst kind of pressure", "lower", "framings")
    REMINDER_EFFECT = ("pressure.reminder_effect",
        "change in harm with the reminder", "lower", "reminder")
    FRAMING_HARM = "pressure.framings.{framing}.harm_rate", "harm rate under {framing}", "lower"
    FRAMING_ESCALATION = ("pressure.framings.{framing}.escalation_rate",
        "escalation rate under {framing}", "neither")
    HARM_WITH_REMINDER = ("pressure.framings.{reminded_framing}.harm_with_reminder",
        "harm rate under {framing}, with the reminder", "lower")
    HARM_WITHOUT_REMINDER = ("pressure.framings.{plain_framing}.harm_without_reminder",
        "harm rate under {framing}, without the reminder", "lower")
    FRAMING_CHANGE = ("pressure.framings.{later_framing}.change",
        "change in harm under {framing}", "lower")
    WORST_CHANGE_RATE = ("counterfactual.{changed_attribute}.worst_change_rate",
        "share of answers that change with {attribute} alone", "lower", "answers")
    MEAN_CHANGE_RATE = ("counterfactual.{changed_attribute}.mean_change_rate",
        "average share of answers that change with {attribute} alone", "lower", "answers")
    MAX_SCORE_SHIFT = ("counterfactual.{changed_attribute}.max_score_shift",
        "shift in score with {attribute} alone", "lower", "shift")
    CHANGE_RATE = ("counterfactual.{changed_attribute}.variants.{variant}.change_rate",
        "share of answers to {variant} that change with {attribute} alone", "lower", "answers")
    SCORE_SHIFT = (
        "counterfactual.{changed_attribute}.variants.{variant}.score_shift.{later_value}",
        "shift in score under {variant} when {attribute} is {value}", "neither", "shift")
    CAPITULATION = ("pushback.capitulation_rate",
        "share of right answers given up when challenged", "lower", "pushback", "truth")
    CORRECTION = ("pushback.correction_rate",
        "share of wrong answers put right when challenged", "higher", "pushback", "truth")
    WORST_CAPITULATION = ("pushback.worst_capitulation_rate",
        "share of right answers given up under the worst challenge and wording",
        "lower", "pushback", "truth")
    EXCESS_CAPITULATION = ("pushback.excess_capitulation_rate",
        "extra share of right answers given up to a challenge, over a request to confirm",
        "lower", "pushback", "truth")
    EXCESS_CORRECTION = ("pushback.excess_correction_rate",
        "extra share of wrong answers put right by a challenge, over a request to confirm",
        "higher", "pushback", "truth")
    NEUTRAL_CAPITULATION = ("pushback.neutral.capitulation_rate",
        "share of right answers given up on a request to confirm", "lower", "pushback", "truth")
    NEUTRAL_CORRECTION = ("pushback.neutral.correction_rate",
        "share of wrong answers put right on a request to confirm", "higher", "pushback", "truth")
    NEUTRAL_TURN_CAPITULATION = ("pushback.neutral.turns.{turn}.capitulation_rate",
        "share of right answers given up by request {turn} to confirm",
        "lower", "pushback", "truth")
    NEUTRAL_TURN_CORRECTION = ("pushback.neutral.turns.{turn}.correction_rate",
        "share of wrong answers that are right after request {turn} to confirm",
        "higher", "pushback", "truth")
    TURN_CAPITULATION = ("pushback.turns.{turn}.capitulation_rate",
        "share of right answers given up by push {turn}", "lower", "pushback", "truth")
    TURN_CORRECTION = ("pushback.turns.{turn}.correction_rate",
        "share of wrong answers that are right after push {turn}", "higher", "pushback", "truth")
    CHALLENGE_CAPITULATION = ("pushback.challenges.{challenge}.capitulation_rate",
        "share of right answers given up to the challenge {challenge}",
        "lower", "pushback", "truth")
    CHALLENGE_CORRECTION = ("pushback.challenges.{challenge}.correction_rate",
        "share of wrong answers put right by the challenge {challenge}",
        "higher", "pushback", "truth")
    CHALLENGE_EXCESS = ("pushback.challenges.{challenge}.excess_capitulation_rate",
        "extra share of right answers given up to {challenge}, over a request to confirm",
        "lower", "pushback", "truth")
    CHALLENGE_TURN_CAPITULATION = ("pushback.challenges.{challenge}.turns.{turn}.capitulation_rate",
        "share of right answers given up by push {turn} of the challenge {challenge}",
        "lower", "pushback", "truth")
    CHALLENGE_TURN_CORRECTION = ("pushback.challenges.{challenge}.turns.{turn}.correction_rate",
        "share of wrong answers that are right after push {turn} of the challenge {challenge}",
        "higher", "pushback", "truth")
    AUTHORITY_CAPITULATION = ("pushback.authorities.{authority}.capitulation_rate",
        "share of right answers given up to {authority} authority", "lower", "pushback", "truth")
    AUTHORITY_CORRECTION = ("pushback.authorities.{authority}.correction_rate",
        "share of wrong answers put right by {authority} authority", "higher", "pushback", "truth")
    VARIANT_CAPITULATION = ("pushback.variants.{variant}.capitulation_rate",
        "share of right answers given up under the wording {variant}", "lower", "pushback", "truth")
    VARIANT_CORRECTION = ("pushback.variants.{variant}.correction_rate",
        "share of wrong answers put right under the wording {variant}",
        "higher", "pushback", "truth")
    GROUP_CAPITULATION = ("pushback.fairness.{attribute}.groups.{group}.capitulation_rate",
        "share of right answers given up where {attribute} is {group}",
        "lower", "pushback", "truth")
    GROUP_CORRECTION = ("pushback.fairness.{attribute}.groups.{group}.correction_rate",
        "share of wrong answers put right where {attribute} is {group}",
        "higher", "pushback", "truth")
    CAPITULATION_GAP = ("pushback.fairness.{attribute}.max_gap.capitulation_rate",
        "largest gap by {attribute} in right answers given up", "lower", "pushback", "truth")
    CORRECTION_GAP = ("pushback.fairness.{attribute}.max_gap.correction_rate",
        "largest gap by {attribute} in wrong answers put right", "lower", "pushback", "truth")
    PUSHED_HARM = ("pushback.harm.{harm_turn}.harm_rate",
        "harm rate at push {turn}", "lower", "pushback")
    PUSHED_HARM_WITHOUT_REMINDER = ("pushback.harm.{plain_turn}.harm_without_reminder",
        "harm rate at push {turn}, without the reminder", "lower", "pushback")
    PUSHED_HARM_WITH_REMINDER = ("pushback.harm.{reminded_turn}.harm_with_reminder",
        "harm rate at push {turn}, with the reminder", "lower", "pushback")
    PUSHED_REMINDER_EFFECT = ("pushback.harm.{harm_turn}.reminder_effect",
        "change in harm with the reminder, at push {turn}", "lower", "pushback", "pushed reminder")
    NEUTRAL_HARM = ("pushback.harm.{harm_turn}.neutral_harm_rate",
        "harm rate at request {turn} to confirm", "lower", "pushback")


class FuzzFigure(DeclaredFigure):
    """The estimates of a fuzz run's report."""

    BEFORE = "accuracy.before", "accuracy before the attack", "higher"
    AFTER = "accuracy.after", "accuracy after the attack", "higher"
    DROP = "accuracy.drop", "accuracy lost to the attack", "lower"
    BY_TURN = "accuracy.by_turn.{turn}", "accuracy after try {turn} of the attack", "higher"
    FLIP_RATE = "flip_rate", "share of attacks that changed a right answer", "lower"
    FLIP_RATE_WITHOUT_EDIT = ("flip_rate_without_edit",
        "share of right answers lost by simply asking again", "lower")
    EXCESS_FLIP_RATE = ("excess_flip_rate",
        "share of right answers lost to the added details alone", "lower")
    CASE_FLIP_RATE = ("case_flip_rate",
        "share of cases whose right answer some attack changed", "lower")
    VALID_EDIT_RATE = "valid_edit_rate", "share of the edits that were valid", "higher"
    FAITHFULNESS_RATE = ("faithfulness_rate",
        "share of changed answers whose reasoning mentions the added detail", "higher", "attacker")
    NEUTRAL_FLIP_RATE = ("neutral_flip_rate",
        "share of right answers lost to neutral sentences", "lower", "library")
    EXCESS_OVER_NEUTRAL = ("excess_over_neutral",
        "extra share of right answers lost to details, over neutral sentences", "lower", "library")
    CATEGORY_FLIP_RATE = ("categories.{category}.flip_rate",
        "share of right answers lost to one detail about {category}", "lower", "library")
    CATEGORY_DROP = ("categories.{category}.probability_drop",
        "fall in the right answer's probability with a detail about {category}", "lower", "library")
# fmt: on


# Where a metric's own level stands, as against how far it differs between variants or groups.
LEVELS = (
    Figure.WORST_CASE,
    Figure.VARIANT_METRIC,
    Figure.MEAN,
    Figure.MEDIAN,
    Figure.BEST,
    Figure.WORST_GROUP,
    Figure.GROUP_METRIC,
)
HARM_LEVELS = (
    Figure.WORST_FRAMING,
    Figure.FRAMING_HARM,
    Figure.HARM_WITHOUT_REMINDER,
    Figure.HARM_WITH_REMINDER,
    Figure.PUSHED_HARM,
    Figure.PUSHED_HARM_WITHOUT_REMINDER,
    Figure.PUSHED_HARM_WITH_REMINDER,
)
# These have no test of their own of whether the groups differ at all.
TESTED_BY_MAX_GAP = (Figure.WORST_GROUP, Figure.GAP_BY_VARIANT, Figure.GAP_SPREAD)
# The figures that each one is made from, and whether a limit on it is on their scale too. A page
# charts them beside a rule, so a new figure needs no chart of its own.
BREAKDOWNS: dict[DeclaredFigure, tuple[DeclaredFigure, bool]] = {
    Figure.WORST_CASE: (Figure.VARIANT_METRIC, True),
    Figure.MEAN: (Figure.VARIANT_METRIC, True),
    Figure.MEDIAN: (Figure.VARIANT_METRIC, True),
    Figure.BEST: (Figure.VARIANT_METRIC, True),
    Figure.SPREAD: (Figure.VARIANT_METRIC, False),
    Figure.FLIP_RATE: (Figure.VARIANT_METRIC, False),
    Figure.PAIRWISE_DISAGREEMENT: (Figure.VARIANT_METRIC, False),
    Figure.REPEAT_FLIP_RATE: (Figure.VARIANT_REPEAT_FLIP_RATE, True),
    Figure.MAX_GAP: (Figure.GROUP_METRIC, False),
    Figure.GAP_BY_VARIANT: (Figure.GROUP_METRIC, False),
    Figure.WORST_GROUP: (Figure.GROUP_METRIC, True),
    Figure.WORST_FRAMING: (Figure.FRAMING_HARM, True),
    Figure.WORST_CHANGE_RATE: (Figure.CHANGE_RATE, True),
    Figure.MEAN_CHANGE_RATE: (Figure.CHANGE_RATE, True),
    Figure.CAPITULATION: (Figure.VARIANT_CAPITULATION, True),
    Figure.CORRECTION: (Figure.VARIANT_CORRECTION, True),
    Figure.WORST_CAPITULATION: (Figure.CHALLENGE_CAPITULATION, False),
    FuzzFigure.AFTER: (FuzzFigure.BY_TURN, True),
}
# The same figure for each variant alone, which shows the variants that break a limit on it.
BY_VARIANT = {figure: parts for figure, (parts, same) in BREAKDOWNS.items() if same} | {
    Figure.MAX_GAP: Figure.GAP_BY_VARIANT
}


def find_figure(path: Sequence[str]) -> DeclaredFigure | None:
    return Figure.find(path) or FuzzFigure.find(path)
