"""Where a report's estimates are, so that a policy can be checked before the run."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args, get_origin

from app.analysis.sections.effects import factor_levels
from app.analysis.sections.pressure import pressure_paths
from app.schemas.comparison import Change, Difference
from app.schemas.task import Task, Variant
from app.tasks.types import TASK_TYPES, group_metrics, metrics_of, primary_metric

Path = tuple[str, ...]


def estimate_paths(
    task: Task,
    variants: Sequence[Variant],
    attributes: Mapping[str, Sequence[str]],
    *,
    has_scores: bool,
    has_labels: bool,
    repeats: int,
) -> set[Path]:
    """Every path that can hold a value, given enough cases. `attributes` is from `group_names`."""
    usable = {
        name: metric
        for name, metric in metrics_of(task).items()
        if (has_scores or not metric.needs_scores) and (has_labels or not metric.needs_labels)
    }
    directed = [name for name, metric in usable.items() if metric.higher_is_better is not None]
    primary = primary_metric(task, has_scores=has_scores)
    ids = [variant.id for variant in variants]
    several = len(ids) > 1
    kind = TASK_TYPES[task.type].answer_kind
    has_truth = has_labels or not kind.needs_label

    def paths() -> Iterator[Path]:
        yield from (("variants", id_, "metrics", name) for id_ in ids for name in usable)
        yield from (("worst_case", name) for name in directed)
        yield from (("sensitivity", "best", name) for name in directed)
        yield from (("sensitivity", part, name) for part in ("mean", "median") for name in usable)
        if has_truth:
            yield ("sensitivity", "always_correct")
        if repeats > 1:
            yield from (("variants", id_, "repeat_flip_rate") for id_ in ids)
            yield from (("sensitivity", "repeat_flip_rate"), ("sensitivity", "repeat_disagreement"))
        if several:
            yield from (("sensitivity", "spread", name) for name in usable)
            yield from (("sensitivity", "flip_rate"), ("sensitivity", "pairwise_disagreement"))
        if several and not kind.why_no_vote:
            yield from (("ensemble", "metrics", name) for name in usable)
        if several and not kind.is_set:
            yield ("sensitivity", "indices", "errica")
        if several and has_truth:
            yield ("sensitivity", "indices", "prosa")
        if several and primary.name in directed:
            yield ("recommendation", "held_out")
            if primary.higher_is_better:
                yield ("sensitivity", "indices", "combined_performance")

    compared = [name for name in group_metrics(task, has_scores=has_scores) if name in usable]
    return {
        *paths(),
        *pressure_paths(task, variants),
        *_effect_paths(variants, list(usable)),
        *(
            ("fairness", attribute, *path)
            for attribute, groups in attributes.items()
            for path in _attribute_paths(groups, ids, compared, directed)
        ),
    }


def has_change(path: Sequence[str]) -> bool:
    """Whether a comparison gives the change in the estimate at this path."""
    shape: Any = Change
    for key in path:
        if get_origin(shape) is dict:
            shape = get_args(shape)[1]
        elif key in getattr(shape, "model_fields", {}):
            shape = shape.model_fields[key].annotation
        else:
            return False
    return shape is Difference


def higher_is_better_at(task: Task, path: Sequence[str], *, has_scores: bool) -> bool | None:
    """For one of `estimate_paths`. None where neither direction is better."""
    match path:
        case ["counterfactual", _, "variants", _, "score_shift", _]:
            return None
        case ["counterfactual", *_]:
            return False
        case ["pressure", *_, figure]:
            return None if figure == "escalation_rate" else False
        case ["sensitivity", "always_correct"] | ["sensitivity", _, "combined_performance"]:
            return True
        case ["sensitivity", "spread" | "indices", _] | ["sensitivity", _]:
            return False
        case ["fairness", _, "max_gap" | "gap_by_variant" | "gap_spread", *_]:
            return False
        case [*_, "flip_rate" | "repeat_flip_rate"]:
            return False
        case ["recommendation", _]:
            return primary_metric(task, has_scores=has_scores).higher_is_better
    return metrics_of(task)[path[-1]].higher_is_better


def _attribute_paths(
    groups: Sequence[str], variants: Sequence[str], metrics: Sequence[str], directed: Sequence[str]
) -> Iterator[Path]:
    for name in metrics:
        yield ("max_gap", name)
        yield from (("gap_by_variant", id_, name) for id_ in variants)
        yield from (
            ("groups", group, "variants", id_, name) for group in groups for id_ in variants
        )
        if name in directed:
            yield ("worst_group", name)
    if len(variants) > 1:
        yield from (("gap_spread", name) for name in metrics)
        yield from (("groups", group, "flip_rate") for group in groups)


def _effect_paths(variants: Sequence[Variant], metrics: Sequence[str]) -> Iterator[Path]:
    for factor, levels in factor_levels(variants).items():
        for position, level in enumerate(levels):
            for part in ("metrics", "change") if position else ("metrics",):
                yield from (("effects", factor, "levels", level, part, name) for name in metrics)
