"""`/metrics`. Result gauges are read from the database, so they survive a restart."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection

from app.api.dependencies import TheDatabase
from app.schemas.evaluation import RunStatus
from app.schemas.gate import Verdict
from app.store import monitoring
from app.store.database import UNAVAILABLE
from app.telemetry import REGISTRY

router = APIRouter(tags=["operations"])

_MOST_MONITORS = 200
_MONITOR = ["team", "monitor", "model", "task"]


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(database: TheDatabase) -> PlainTextResponse:
    """For Prometheus."""
    text = generate_latest(REGISTRY)
    # The process's own figures matter most when the database is down.
    with suppress(*UNAVAILABLE):
        text += await database.run(lambda connection: generate_latest(_Stored(connection)))
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


class _Stored:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def collect(self) -> Iterator[GaugeMetricFamily]:
        counts = monitoring.runs_by_status(self._connection)
        by_status = GaugeMetricFamily("phrasegate_runs", "Stored runs.", labels=["status"])
        for status in RunStatus:
            by_status.add_metric([status], counts.get(status, 0))
        yield by_status
        yield from self._results()

    def _results(self) -> Iterator[GaugeMetricFamily]:
        worst = _gauge("worst_case", "The worst variant's figure.", "metric")
        spread = _gauge("spread", "The best variant's figure minus the worst's.", "metric")
        flips = _gauge("flip_rate", "The share of cases whose answer depends on the variant.")
        gap = _gauge("fairness_gap", "The largest gap between groups.", "attribute", "metric")
        verdicts = _gauge("gate_verdict", "1 for the gate's verdict, 0 for the others.", "verdict")
        finished = _gauge("last_run_timestamp_seconds", "When the latest result was made.")
        for run in monitoring.latest_results(self._connection, _MOST_MONITORS):
            labels, report = [run[name] for name in _MONITOR], run["report"]
            finished.add_metric(labels, run["finished_at"].timestamp())
            for verdict in Verdict if run["verdict"] else ():
                verdicts.add_metric([*labels, verdict], verdict == run["verdict"])
            _add(flips, labels, report["sensitivity"]["flip_rate"])
            for metric, estimate in report["worst_case"].items():
                _add(worst, [*labels, metric], estimate)
            for metric, estimate in report["sensitivity"]["spread"].items():
                _add(spread, [*labels, metric], estimate)
            for attribute, fairness in report["fairness"].items():
                for metric, estimate in fairness["max_gap"].items():
                    _add(gap, [*labels, attribute, metric], estimate)
        yield from (worst, spread, flips, gap, verdicts, finished)


def _gauge(name: str, documentation: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"phrasegate_{name}", documentation, labels=[*_MONITOR, *labels])


def _add(gauge: GaugeMetricFamily, labels: Sequence[str], estimate: dict[str, Any]) -> None:
    if estimate["value"] is not None:
        gauge.add_metric(labels, estimate["value"])
