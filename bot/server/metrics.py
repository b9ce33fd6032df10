"""The Prometheus metrics of one server.

Anyone who reaches the port can read them, so no label holds an id or a name that a stranger chose.
"""

import math
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bot.github.tuning import ApiCall

_BUCKET_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 3600)
_QUOTA_SECONDS = 3600
"""GitHub renews a quota within this time, so an older response says nothing about it."""


class Metrics:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.deliveries = self._counter("deliveries", "Webhook deliveries", "outcome")
        self.redeliveries = self._counter("redeliveries", "Redeliveries asked of GitHub")
        self.tasks = self._counter("tasks", "Attempts at tasks", "kind", "outcome")
        self.errors = self._counter("errors", "Errors, also those that a retry mended", "type")
        self.takeovers = self._counter("takeovers", "Tasks taken over from dead replicas")
        self.queue_depth = self._gauge("queue_depth", "Unfinished tasks of all replicas", "state")
        self.queue_age = self._gauge("queue_age_seconds", "Wait of the oldest task that is due")
        self.failed_tasks = self._gauge("failed_tasks", "Tasks that failed for good, not run again")
        self.database_up = self._gauge("database_up", "Whether the database can be written")
        self.task_seconds = self._histogram("task_seconds", "Time spent on an attempt", "kind")
        self._diagnoses = self._counter("diagnoses", "Jobs diagnosed", "confidence")
        self._quotas: dict[int, tuple[float, int]] = {}
        """For each installation, the time of its last response and how many requests were left."""
        quota = self._gauge("github_quota_remaining", "The fewest API requests left anywhere")
        quota.set_function(self._least_quota)
        self._requests = self._counter("github_requests", "Requests to GitHub's API", "status")
        self._to_comment = self._histogram(
            "time_to_comment_seconds", "From a delivery to the comment that it changed"
        )

    def record_diagnosis(self, confidence: str | None) -> None:
        """Count a diagnosed job by its best finding's confidence, which is None without one."""
        self._diagnoses.labels(confidence or "none").inc()

    def record_comment(self, received_at: float | None) -> None:
        """Record the time from a delivery, at `received_at`, to the comment that it changed."""
        if received_at is not None:
            self._to_comment.observe(max(0, time.time() - received_at))

    def record_error(self, error: BaseException) -> None:
        """Count an error that was handled. The queue counts those that a handler raises."""
        self.errors.labels(type(error).__name__).inc()

    def record_github_call(self, call: ApiCall) -> None:
        self._requests.labels(str(call.status or "none")).inc()
        if call.installation_id is not None and call.quota_left is not None:
            self._quotas[call.installation_id] = self._clock(), call.quota_left

    def _least_quota(self) -> float:
        """Return the lowest recent quota, or NaN if none is known: zero would set off an alert."""
        since = self._clock() - _QUOTA_SECONDS
        recent = (left for seen_at, left in list(self._quotas.values()) if seen_at > since)
        return min(recent, default=math.nan)

    def _counter(self, name: str, description: str, *labels: str) -> Counter:
        return Counter(name, description, labels, namespace="whyred", registry=self.registry)

    def _gauge(self, name: str, description: str, *labels: str) -> Gauge:
        return Gauge(name, description, labels, namespace="whyred", registry=self.registry)

    def _histogram(self, name: str, description: str, *labels: str) -> Histogram:
        return Histogram(
            name,
            description,
            labels,
            namespace="whyred",
            registry=self.registry,
            buckets=_BUCKET_SECONDS,
        )
