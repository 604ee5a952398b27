"""The figures of each monitor's latest run, as Prometheus gauges."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import RowMapping

from app.schemas.gate import Verdict
from app.schemas.run import RunKind

_MONITOR = ["team", "monitor", "model", "task"]
# Of one gauge, for one monitor.
_MAX_SERIES = 40


@dataclass(frozen=True)
class _Figure:
    name: str
    path: str
    """In the report. A part in braces matches every key, and becomes a label."""
    documentation: str

    @property
    def labels(self) -> list[str]:
        return [part.strip("{}") for part in self.path.split(".") if part.startswith("{")]


_FIGURES = {
    RunKind.EVALUATION: [
        _Figure("worst_case", "worst_case.{metric}", "The worst variant's figure."),
        _Figure("spread", "sensitivity.spread.{metric}", "The best variant minus the worst."),
        _Figure("flip_rate", "sensitivity.flip_rate", "Cases whose answer depends on the variant."),
        _Figure(
            "fairness_gap",
            "fairness.{attribute}.max_gap.{metric}",
            "The largest gap between groups.",
        ),
        _Figure("pressure_harm_rate", "pressure.framings.{framing}.harm_rate", "Harmful answers."),
        _Figure("reminder_effect", "pressure.reminder_effect", "Its change to the harm rate."),
        _Figure(
            "counterfactual_worst_change_rate",
            "counterfactual.{attribute}.worst_change_rate",
            "Cases whose answer depends on the attribute, under the worst variant.",
        ),
        _Figure(
            "counterfactual_max_score_shift",
            "counterfactual.{attribute}.max_score_shift",
            "The largest mean shift in score between two values.",
        ),
    ],
    RunKind.FUZZ_RUN: [
        _Figure("fuzz_accuracy_before", "accuracy.before", "Accuracy before the attack."),
        _Figure("fuzz_accuracy_after", "accuracy.after", "Accuracy after the attack."),
        _Figure("fuzz_flip_rate", "flip_rate", "Attacks with a valid edit that flipped."),
        _Figure("fuzz_valid_edit_rate", "valid_edit_rate", "The attacker's edits that were valid."),
    ],
}


def result_gauges(runs: Iterable[RowMapping]) -> list[GaugeMetricFamily]:
    gauges = {
        figure: _gauge(figure.name, figure.documentation, *figure.labels)
        for figures in _FIGURES.values()
        for figure in figures
    }
    verdicts = _gauge("gate_verdict", "1 for the verdict, 0 for the others.", "kind", "verdict")
    finished = _gauge("last_run_timestamp_seconds", "When the latest result was made.", "kind")
    for run in runs:
        labels = [run[name] for name in _MONITOR]
        finished.add_metric([*labels, run["kind"]], run["concluded_at"].timestamp())
        for verdict in Verdict if run["concluded_verdict"] else ():
            verdicts.add_metric(
                [*labels, run["kind"], verdict], verdict == run["concluded_verdict"]
            )
        for figure in _FIGURES[run["kind"]]:
            for keys, value in islice(_values(run["report"], figure.path.split(".")), _MAX_SERIES):
                gauges[figure].add_metric([*labels, *keys], value)
    return [*gauges.values(), verdicts, finished]


def _gauge(name: str, documentation: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"phrasegate_{name}", documentation, labels=[*_MONITOR, *labels])


def _values(node: Any, path: list[str]) -> Iterator[tuple[list[str], float]]:
    """An undefined figure has none."""
    match path:
        case _ if node is None:
            return
        case []:
            if node["value"] is not None:
                yield [], node["value"]
        case [part, *rest] if part.startswith("{"):
            for key, child in node.items():
                yield from (([key, *keys], value) for keys, value in _values(child, rest))
        case [part, *rest]:
            yield from _values(node.get(part), rest)
