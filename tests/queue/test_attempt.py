import asyncio

import pytest

from bot.github import BadCredentials, Forbidden, RateLimited, Suspended, Unavailable, Uninstalled
from bot.server.store.database import DatabaseUnavailable
from bot.work.metrics import Metrics
from bot.work.queue import AtOnce, Task
from bot.work.queue.attempt import Attempts, RetryPolicy, entry_for


async def attempt(error, failures=0, metrics=None, **policy):
    async def handler(task):
        raise error

    attempts = Attempts(handler, RetryPolicy(**policy), metrics or Metrics())
    return await attempts.make(entry_for(Task(kind="t", key="k"), failures))


async def delays_until_failure(error):
    delays = []
    while not (outcome := await attempt(error, len(delays)))["failure"]:
        [entry] = outcome["enqueue"]
        assert entry["failures"] == len(delays) + 1
        delays.append(entry["task"]["delay"])
    assert outcome["enqueue"] == []
    return delays


@pytest.mark.parametrize(
    "error", [Unavailable("502"), DatabaseUnavailable("away"), BadCredentials("401")]
)
async def test_an_outage_is_waited_out_for_hours_with_growing_pauses(error):
    delays = await delays_until_failure(error)
    assert delays[0] < 3 < delays[2] < delays[5] < max(delays) <= 720
    assert 4 * 3600 < sum(delays) < 7 * 3600


@pytest.mark.parametrize("error", [KeyError("x"), Forbidden("403"), Suspended("403")])
async def test_other_errors_get_a_few_attempts(error):
    assert len(await delays_until_failure(error)) == 3


async def test_a_rate_limit_is_waited_out_as_told_and_uses_no_attempt():
    [entry] = (await attempt(RateLimited("limited", 100), failures=39))["enqueue"]
    assert 100 <= entry["task"]["delay"] <= 110
    assert (entry["failures"], entry["task"]["key"]) == (39, "k")


async def test_work_for_an_app_that_was_uninstalled_is_dropped():
    assert await attempt(Uninstalled("gone")) == {"enqueue": [], "failure": None}


async def test_a_rate_limit_among_a_task_groups_errors_decides():
    group = ExceptionGroup(
        "", [KeyError(), ExceptionGroup("", [Unavailable(""), RateLimited("", 50)])]
    )
    [entry] = (await attempt(group))["enqueue"]
    assert entry["task"]["delay"] >= 50


async def test_a_follow_up_that_is_done_at_once_is_retried_by_itself():
    async def fails(task):
        raise Unavailable("502")

    async def works(task):
        return [Task(kind="last")]

    async def handler(task):
        return [AtOnce(Task(kind="comment"), fails), AtOnce(Task(kind="check"), works)]

    attempts = Attempts(handler, RetryPolicy(), Metrics())
    again, last = (await attempts.make(entry_for(Task(kind="t", delivery="d"))))["enqueue"]
    assert (again["task"]["kind"], again["failures"]) == ("comment", 1)
    assert (last["task"]["kind"], last["task"]["delivery"]) == ("last", "d")


async def test_a_task_that_hangs_is_ended():
    policy = RetryPolicy(timeout=0.01, attempts=1)
    attempts = Attempts(lambda task: asyncio.Event().wait(), policy, Metrics())
    outcome = await attempts.make(entry_for(Task(kind="t")))
    assert outcome["failure"].startswith("TimeoutError")


async def test_failing_for_good_is_counted_and_keeps_a_clean_message():
    metrics = Metrics()
    outcome = await attempt(Forbidden("POST /comments: 403"), metrics=metrics, attempts=1)
    assert outcome["failure"] == "Forbidden: POST /comments: 403"
    sample = metrics.registry.get_sample_value
    assert sample("whyred_tasks_total", {"kind": "t", "outcome": "failed"}) == 1
    assert sample("whyred_errors_total", {"type": "Forbidden"}) == 1
