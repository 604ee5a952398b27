"""The metrics of each task type. A new type is one module, and one line in the table below."""

from collections.abc import Callable, Sequence

from app.metrics import classification, multiple_choice, safety, sets
from app.metrics.base import Metric
from app.schemas.task import Task

_BY_TASK_TYPE: dict[str, Callable[[Task], Sequence[Metric]]] = {
    "classification": classification.metrics,
    "multiple_choice": multiple_choice.metrics,
    "multilabel": sets.multilabel_metrics,
    "extraction": sets.extraction_metrics,
    "safety": safety.metrics,
}


def metrics_of(task: Task) -> dict[str, Metric]:
    return {metric.name: metric for metric in _BY_TASK_TYPE[task.type](task)}


def primary_metric(task: Task, *, has_scores: bool) -> Metric:
    """The task's own choice, or else the first in its table that the predictions allow."""
    metrics = metrics_of(task)
    if task.metric:
        return metrics[task.metric]
    return next(metric for metric in metrics.values() if has_scores or not metric.needs_scores)


def group_metrics(task: Task, *, has_scores: bool) -> dict[str, Metric]:
    """The metrics that are compared between groups."""
    primary = primary_metric(task, has_scores=has_scores).name
    return {
        name: metric
        for name, metric in metrics_of(task).items()
        if metric.by_group or name == primary
    }


def higher_is_better(task: Task, metric: str) -> bool | None:
    """None for a metric such as `positive_rate`, where neither direction is better."""
    return metrics_of(task)[metric].higher_is_better
