"""This process's Prometheus metrics. Those read from the database are in `api/prometheus/`."""

from functools import partial

import prometheus_client as prometheus

from app.schemas.exchange import TokenUsage

prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = prometheus.CollectorRegistry()
prometheus.ProcessCollector(registry=REGISTRY)
_counter = partial(prometheus.Counter, registry=REGISTRY)
_gauge = partial(prometheus.Gauge, registry=REGISTRY)
_histogram = partial(prometheus.Histogram, registry=REGISTRY)

HTTP_REQUESTS = _counter(
    "phrasegate_http_requests_total", "Requests answered.", ["method", "route", "status"]
)
HTTP_SECONDS = _histogram(
    "phrasegate_http_request_duration_seconds",
    "Time taken to answer a request.",
    ["method", "route"],
)
BACKEND_REQUESTS = _counter(
    "phrasegate_backend_requests_total",
    "Requests sent to model servers, by outcome: ok, refused, busy or fault.",
    ["server", "outcome"],
)
BACKEND_SECONDS = _histogram(
    "phrasegate_backend_request_duration_seconds",
    "Time that a model server took to answer.",
    ["server"],
    buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
)
BACKEND_IN_FLIGHT = _gauge(
    "phrasegate_backend_in_flight", "Inference requests under way.", ["server"]
)
BACKEND_LIMIT = _gauge(
    "phrasegate_backend_concurrency_limit",
    "The most that may be under way. It falls while the server is busy.",
    ["server"],
)
CACHE_LOOKUPS = _counter(
    "phrasegate_cache_lookups_total",
    "Prompts looked up in the prediction cache, by result: hit or miss.",
    ["result"],
)
PREDICTIONS = _counter("phrasegate_predictions_total", "Predictions made by a model.", ["status"])
TOKENS = _counter(
    "phrasegate_tokens_total", "Tokens sent and received, by kind: prompt or completion.", ["kind"]
)


def count_tokens(usage: TokenUsage) -> None:
    TOKENS.labels("prompt").inc(usage.prompt_tokens)
    TOKENS.labels("completion").inc(usage.completion_tokens)


# These series start at 0, since one that first appears at 1 shows no increase.
for _result in ("hit", "miss"):
    CACHE_LOOKUPS.labels(_result)
count_tokens(TokenUsage())
