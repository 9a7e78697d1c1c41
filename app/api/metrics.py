"""Prometheus metrics. The number of series is bounded, whatever the requests contain."""

import os
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from newsbayes.analysis import Analysis
from newsbayes.api.schemas import Results
from newsbayes.classify.classifier import Classification

Prediction = tuple[str, str, int]  # model, label, and confidence decile from 0 to 9

_MAX_LABELS = 1000  # feedback can create and delete any number of classes
_REGISTRY = CollectorRegistry()
_REQUESTS = Counter(
    "newsbayes_requests", "Requests answered.", ["path", "status"], registry=_REGISTRY
)
_LATENCY = Histogram(
    "newsbayes_request_duration_seconds",
    "From a request's head to the end of its reply.",
    ["path"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
    registry=_REGISTRY,
)
_PREDICTIONS = Counter(
    "newsbayes_predictions",
    "Labels given, by confidence rounded down to a tenth.",
    ["model", "label", "confidence"],
    registry=_REGISTRY,
)
LOST_LINES = Counter("newsbayes_log_lines_lost", "Lines that nobody read.", registry=_REGISTRY)
# Looking up a metric by its labels takes longer than incrementing it.
_get_request_counter, _get_latency_histogram = cache(_REQUESTS.labels), cache(_LATENCY.labels)
_get_prediction_counter = cache(
    lambda model, label, decile: _PREDICTIONS.labels(model, label, f"0.{decile}")
)
_seen_labels: set[tuple[str, str]] = set()


def count_request(path: str, status: int, seconds: float) -> None:
    """Record a finished request and its duration."""
    _get_request_counter(path, status).inc()
    _get_latency_histogram(path).observe(seconds)


def extract_predictions(result: Any) -> list[Prediction]:
    """Return every label in an endpoint's `result`. A null label is the empty string."""
    if isinstance(result, Classification):
        labels = [result.label] if result.labels is None else result.labels
        probabilities, model = result.probabilities, result.model
        predictions = [
            (model, label, int(probabilities[label] * 9.999999)) for label in labels if label
        ]
        return predictions or [(model, "", 0)]
    if isinstance(result, Analysis):
        result = Results(list((result.classes or {}).values()))
    parts = result.results if isinstance(result, Results) else []
    return [prediction for part in parts for prediction in extract_predictions(part)]


def count_predictions(predictions: list[Prediction]) -> None:
    """Increment the counter of each prediction."""
    for model, label, decile in predictions:
        if len(_seen_labels) < _MAX_LABELS:
            _seen_labels.add((model, label))
        _get_prediction_counter(
            model, label if (model, label) in _seen_labels else "(other)", decile
        ).inc()


def render_metrics() -> bytes:
    """Return the metrics of all workers in Prometheus' text format."""
    registry = _REGISTRY
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        registry = CollectorRegistry()
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
