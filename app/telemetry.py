"""This process's Prometheus counters. Figures read from the database are in `api/metrics.py`."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from app.schemas.exchange import TokenUsage

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

HTTP_REQUESTS = Counter(
    "phrasegate_http_requests_total",
    "Requests answered.",
    ["method", "route", "status"],
    registry=REGISTRY,
)
HTTP_SECONDS = Histogram(
    "phrasegate_http_request_duration_seconds",
    "Time taken to answer a request.",
    ["method", "route"],
    registry=REGISTRY,
)
BACKEND_REQUESTS = Counter(
    "phrasegate_backend_requests_total",
    "Requests sent to model servers, by outcome: ok, refused, busy or fault.",
    ["server", "outcome"],
    registry=REGISTRY,
)
BACKEND_SECONDS = Histogram(
    "phrasegate_backend_request_duration_seconds",
    "Time that a model server took to answer.",
    ["server"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
    registry=REGISTRY,
)
BACKEND_IN_FLIGHT = Gauge(
    "phrasegate_backend_in_flight", "Inference requests under way.", ["server"], registry=REGISTRY
)
BACKEND_LIMIT = Gauge(
    "phrasegate_backend_concurrency_limit",
    "The most that may be under way. It falls while the server is busy.",
    ["server"],
    registry=REGISTRY,
)
CACHE_LOOKUPS = Counter(
    "phrasegate_cache_lookups_total",
    "Prompts looked up in the prediction cache, by result: hit or miss.",
    ["result"],
    registry=REGISTRY,
)
PREDICTIONS = Counter(
    "phrasegate_predictions_total",
    "Predictions made by a model.",
    ["status"],
    registry=REGISTRY,
)
TOKENS = Counter(
    "phrasegate_tokens_total",
    "Tokens sent and received, by kind: prompt or completion.",
    ["kind"],
    registry=REGISTRY,
)


def count_tokens(usage: TokenUsage) -> None:
    TOKENS.labels("prompt").inc(usage.prompt_tokens)
    TOKENS.labels("completion").inc(usage.completion_tokens)


# A series that first appears at 1 shows no increase.
for _result in ("hit", "miss"):
    CACHE_LOOKUPS.labels(_result)
count_tokens(TokenUsage())
