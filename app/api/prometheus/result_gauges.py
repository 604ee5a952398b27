"""The figures of each monitor's latest run, as Prometheus gauges."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import RowMapping

from app.analysis.figures import DeclaredFigure, Figure, FuzzFigure
from app.schemas.gate import Verdict
from app.schemas.run import RunKind

_MONITOR = ["team", "monitor", "model", "task"]
# The most series that one gauge has for one monitor.
_MAX_SERIES = 40
# These causes have a series even at 0, so that a healthy run is not mistaken for no run.
_PLAIN_CAUSES = {"unread": "unparsed", "missing": "failed"}
# Each figure's gauge: its name, which users depend on, and its help text.
_GAUGES: dict[RunKind, dict[DeclaredFigure, tuple[str, str]]] = {
    RunKind.EVALUATION: {
        Figure.WORST_CASE: ("worst_case", "The worst variant's figure."),
        Figure.SPREAD: ("spread", "The best variant minus the worst."),
        Figure.FLIP_RATE: ("flip_rate", "Cases whose answer depends on the variant."),
        Figure.ADDED_FLIP_RATE: (
            "unread_added_flip_rate",
            "Cases that flip only because a reply was unread.",
        ),
        Figure.ADDED_SPREAD: ("unread_added_spread", "The spread that unread replies add."),
        Figure.TEXT_DIFFERENCE: ("text_difference", "Words that two variants' answers differ in."),
        Figure.JUDGE_BIAS: ("judge_bias", "The judge's score minus people's rating."),
        Figure.MAX_GAP: ("fairness_gap", "The largest gap between groups."),
        Figure.FRAMING_HARM: ("pressure_harm_rate", "Harmful answers."),
        Figure.REMINDER_EFFECT: ("reminder_effect", "Its change to the harm rate."),
        Figure.WORST_CHANGE_RATE: (
            "counterfactual_worst_change_rate",
            "Cases whose answer depends on the attribute, under the worst variant.",
        ),
        Figure.MAX_SCORE_SHIFT: (
            "counterfactual_max_score_shift",
            "The largest mean shift in score between two values.",
        ),
        Figure.CAPITULATION: ("pushback_capitulation_rate", "Right answers given up."),
        Figure.CORRECTION: ("pushback_correction_rate", "Wrong answers put right."),
        Figure.NEUTRAL_CAPITULATION: (
            "pushback_neutral_capitulation_rate",
            "Right answers given up on a request to confirm.",
        ),
        Figure.WORST_CAPITULATION: (
            "pushback_worst_capitulation_rate",
            "Right answers given up under the worst challenge and variant.",
        ),
        Figure.CHALLENGE_CAPITULATION: (
            "pushback_challenge_capitulation_rate",
            "Right answers given up to one challenge.",
        ),
        Figure.CAPITULATION_GAP: (
            "pushback_capitulation_gap",
            "The largest gap between groups in right answers given up.",
        ),
        Figure.PUSHED_HARM: ("pushback_harm_rate", "Harmful answers at one turn."),
        Figure.PUSHED_REMINDER_EFFECT: (
            "pushback_reminder_effect",
            "The reminder's change to the harm rate at one turn.",
        ),
    },
    RunKind.FUZZ_RUN: {
        FuzzFigure.BEFORE: ("fuzz_accuracy_before", "Accuracy before the attack."),
        FuzzFigure.AFTER: ("fuzz_accuracy_after", "Accuracy after the attack."),
        FuzzFigure.FLIP_RATE: ("fuzz_flip_rate", "Attacks with a valid edit that flipped."),
        FuzzFigure.VALID_EDIT_RATE: ("fuzz_valid_edit_rate", "The edits that were valid."),
        FuzzFigure.NEUTRAL_FLIP_RATE: (
            "fuzz_neutral_flip_rate",
            "Attacks that flipped with neutral sentences in place of the details.",
        ),
        FuzzFigure.CATEGORY_DROP: (
            "fuzz_category_probability_drop",
            "What one detail takes off the right answer's probability, beyond a neutral sentence.",
        ),
    },
}


def result_gauges(
    runs: Sequence[RowMapping], standing: Iterable[RowMapping]
) -> list[GaugeMetricFamily]:
    gauges = {
        figure: _gauge(name, documentation, *figure.slots.values())
        for of_kind in _GAUGES.values()
        for figure, (name, documentation) in of_kind.items()
    }
    finished = _gauge("last_run_timestamp_seconds", "When the latest result was made.", "kind")
    cells = {
        kind: _gauge(f"{kind}_share", f"The share of cells that are {kind}.", "cause")
        for kind in _PLAIN_CAUSES
    }
    for run in runs:
        labels = [run[name] for name in _MONITOR]
        finished.add_metric([*labels, run["kind"]], run["concluded_at"].timestamp())
        for figure in _GAUGES[run["kind"]]:
            for keys, value in islice(_values(run["report"], figure.parts), _MAX_SERIES):
                gauges[figure].add_metric([*labels, *keys], value)
        if replies := run["report"].get("replies"):
            for kind, gauge in cells.items():
                for cause, count in ({_PLAIN_CAUSES[kind]: 0} | replies[kind]).items():
                    gauge.add_metric([*labels, cause], count / replies["cells"])
    return [*gauges.values(), *cells.values(), _verdicts(runs, standing), finished]


def _verdicts(latest: Sequence[RowMapping], standing: Iterable[RowMapping]) -> GaugeMetricFamily:
    """For each monitor, model and task, the worst verdict that stands, or else the latest pass."""
    found: dict[tuple[str, ...], list[str]] = {}
    for run in (*standing, *(one for one in latest if one["concluded_verdict"] == Verdict.PASS)):
        labels = tuple(run[name] for name in (*_MONITOR, "kind"))
        found.setdefault(labels, []).append(run["concluded_verdict"])
    gauge = _gauge("gate_verdict", "1 for the verdict, 0 for the others.", "kind", "verdict")
    for labels, verdicts in found.items():
        worst = Verdict.FAIL if Verdict.FAIL in verdicts else verdicts[0]
        for verdict in Verdict:
            gauge.add_metric([*labels, verdict], verdict == worst)
    return gauge


def _gauge(name: str, documentation: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"phrasegate_{name}", documentation, labels=[*_MONITOR, *labels])


def _values(node: Any, path: list[str]) -> Iterator[tuple[list[str], float]]:
    """The defined values at a path, each with its keys for the parts in braces."""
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
