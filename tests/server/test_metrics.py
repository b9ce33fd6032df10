"""The quota that `/metrics` shows."""

import math

from prometheus_client import generate_latest

from bot.github.tuning import ApiCall
from bot.server.metrics import Metrics


def answered(installation, left):
    return ApiCall(
        method="GET",
        route="/",
        status=200,
        seconds=0,
        installation_id=installation,
        quota_left=left,
    )


def quota(metrics):
    return metrics.registry.get_sample_value("whyred_github_quota_remaining")


def test_the_least_quota_of_the_last_hour_is_shown_without_its_installation():
    now = 0
    metrics = Metrics(clock=lambda: now)
    assert math.isnan(quota(metrics))

    metrics.record_github_call(answered(71234567, 150))
    now = 1800
    metrics.record_github_call(answered(81234567, 4000))
    assert quota(metrics) == 150
    rows = generate_latest(metrics.registry).decode().splitlines()
    assert [row for row in rows if "1234567" in row.rpartition(" ")[0]] == []

    now = 3700
    assert quota(metrics) == 4000
