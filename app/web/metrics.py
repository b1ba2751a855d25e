"""`GET /metrics`, for Prometheus. All but deliveries and settings is read from the store at each scrape."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from flask import Blueprint, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from app.settings import Settings
from app.store import census
from app.store.errors import StoreError
from app.store.outbox import Outbox
from app.store.store import Store
from app.web.backend import Backend, backend
from app.web.calls import bearer_grant
from app.web.problems import Problem

routes = Blueprint("metrics", __name__)


@routes.get("/metrics")
def metrics() -> Response:
    grant = bearer_grant()
    if grant.step is not None or grant.repositories is not None:
        raise Problem(
            403,
            "forbidden",
            "Metrics need a token for all repositories. Create one with `steersman-server tokens create NAME`.",
        )
    return Response(generate_latest(_Readings(backend())), content_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Readings(Collector):
    backend: Backend

    def collect(self) -> Iterable[Metric]:
        deliveries = CounterMetricFamily(
            "steersman_deliveries", "Webhook deliveries that this process answered.", labels=["outcome"]
        )
        for outcome, count in sorted({"stored": 0, "ignored": 0, **self.backend.deliveries}.items()):
            deliveries.add_metric([outcome], count)
        store = self.backend.store
        try:
            stored = [*_gauges(store), _latency(store.outbox), *_budgets(self.backend.settings, store)]
        except StoreError:
            stored = []
        watch = self.backend.follower.watch
        return [
            deliveries,
            _gauge(
                "settings_refused", "Whether the last edit of the settings was refused.", bool(watch.problem)
            ),
            _gauge(
                "settings_awaiting_restart", "Edited variables that take a restart.", len(watch.needs_restart)
            ),
            _gauge("store_up", "Whether the store answers.", bool(stored)),
            *stored,
        ]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"steersman_{name}", meaning, value)


def _gauges(store: Store) -> Iterator[Metric]:
    progress, (backlog, age) = store.server.progress(), store.intake.backlog()
    yield _gauge("workers", "Live workers.", store.server.live_workers())
    yield _gauge("on_hold", "Whether every run is on hold.", progress.hold is not None)
    held = len(store.reads.held_repositories())
    yield _gauge("syncing", "Whether any repository's runs wait for a catch-up.", progress.is_new or held > 0)
    yield _gauge("syncing_repositories", "Repositories whose runs wait until their comments are read.", held)
    yield _gauge(
        "catch_up_failures", "Checks of the delivery log that have failed in a row.", progress.failures
    )
    yield _gauge("backlog_issues", "Issues with deliveries that no worker has applied.", backlog)
    yield _gauge("backlog_age_seconds", "How long the oldest of those has waited.", age)
    yield _gauge(
        "set_aside_inputs", "Inputs that could not be applied.", sum(store.intake.set_aside().values())
    )
    yield _gauge("outbox_effects", "Reactions, comments and labels yet to be sent.", store.outbox.size())


def _latency(outbox: Outbox) -> Metric:
    counts, total = outbox.latencies()
    return HistogramMetricFamily(
        "steersman_directive_latency_seconds",
        "From a directive's delivery to its first reaction.",
        buckets=list(zip(map(floatToGoString, counts), accumulate(counts.values()), strict=True)),
        sum_value=total,
    )


def _budgets(settings: Settings, store: Store) -> list[Metric]:
    windows = (
        ("minute", 60, settings.github_writes_per_minute),
        ("hour", 3600, settings.github_writes_per_hour),
    )
    left = GaugeMetricFamily(
        "steersman_github_writes_left", "Writes left in our pacing budget.", labels=["installation", "window"]
    )
    throttled = GaugeMetricFamily(
        "steersman_github_throttled", "Whether GitHub has told us to wait.", labels=["installation"]
    )
    for installation, blocked in census.installations(store.connection).items():
        throttled.add_metric([str(installation)], blocked)
        for window, seconds, limit in windows:
            if limit:
                used = store.outbox.writes_since(installation, time.time() - seconds)
                left.add_metric([str(installation), window], max(0, limit - used))
    return [left, throttled]
