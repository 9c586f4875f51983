"""Request logs and Prometheus metrics. Both name a route's pattern, and never a person or file."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from earwitness.base.types import Seconds
from earwitness.service.places import Places

_log = logging.getLogger(__name__)

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "WEBSOCKET")
_BUCKETS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2.5, 10, 60, 600)


class Monitor:
    def __init__(self, places: Mapping[str, Places]) -> None:
        own = self.registry = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter(
            "earwitness_requests", "Requests answered.", ("method", "route", "status"), registry=own
        )
        self._seconds = Histogram(
            "earwitness_request_seconds", "Their time.", ("route",), buckets=_BUCKETS, registry=own
        )
        self._errors = Counter("earwitness_errors", "Failures.", ("code",), registry=own)
        self.decisions = Counter("earwitness_decisions", "Verdicts.", ("decision",), registry=own)
        for name, each in places.items():
            gauge = Gauge(f"earwitness_{name}", "Places taken now.", registry=own)
            gauge.set_function(lambda own=each: own.taken)  # type: ignore[misc]

    def record(self, method: str, route: str, status: int, code: str, seconds: Seconds) -> None:
        """Count and log one request. `code` is that of its error, or empty."""
        method = method if method in _METHODS else "OTHER"  # a client chooses it freely
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)
        if code:
            self._errors.labels(code).inc()
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        _log.info(
            "%s %s %s %d %.0f ms%s", now, method, route, status, seconds * 1e3, code and f" {code}"
        )


def is_anonymous(record: logging.LogRecord) -> bool:
    """Whether a record may enter a server's log. The library's warnings name files and people."""
    return record.name.startswith(("earwitness.service", "earwitness.hub"))
