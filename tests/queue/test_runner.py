import asyncio

import pytest

from bot.github import BadCredentials, Forbidden, RateLimited, Suspended, Unavailable, Uninstalled
from bot.server.metrics import Metrics
from bot.server.queue.runner import RetryPolicy, TaskRunner
from bot.server.store.database import DatabaseUnavailable
from bot.server.store.turns import SubjectBusy
from bot.triage.tasks import Origin
from tests.queue.probe import Probe


async def attempt(error, failures=0, metrics=None, **policy):
    async def handler(task):
        raise error

    runner = TaskRunner(handler, RetryPolicy(**policy), metrics or Metrics())
    return await runner.run(Probe(key="k", failures=failures))


async def delays_until_failure(error):
    delays = []
    while not (outcome := await attempt(error, len(delays))).failure:
        [retry] = outcome.to_queue
        assert retry.failures == len(delays) + 1
        delays.append(retry.delay)
    assert outcome.to_queue == []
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
    [retry] = (await attempt(RateLimited("limited", 100), failures=39)).to_queue
    assert 100 <= retry.delay <= 110
    assert (retry.failures, retry.key) == (39, "k")


async def test_work_for_an_app_that_was_uninstalled_is_dropped():
    assert await attempt(Uninstalled("gone")) == ("dropped", [], None)


async def test_a_rate_limit_among_a_task_groups_errors_decides():
    group = ExceptionGroup(
        "", [KeyError(), ExceptionGroup("", [Unavailable(""), RateLimited("", 50)])]
    )
    [retry] = (await attempt(group)).to_queue
    assert retry.delay >= 50


@pytest.mark.parametrize(("error", "failures"), [(Unavailable("502"), 1), (SubjectBusy(), 0)])
async def test_a_follow_up_that_skips_the_queue_and_cannot_be_done_is_queued(error, failures):
    async def handler(task):
        if task.name == "comment":
            raise error
        if task.name == "check":
            return [Probe(name="last")]
        return [Probe(name=name, skips_queue=True) for name in ("comment", "check")]

    runner = TaskRunner(handler, RetryPolicy(), Metrics())
    again, last = (await runner.run(Probe(origin=Origin(delivery="d")))).to_queue
    assert (again.name, again.failures, again.skips_queue) == ("comment", failures, False)
    assert (last.name, last.origin.delivery) == ("last", "d")


async def test_a_task_that_follows_from_itself_has_all_its_attempts_again():
    async def handler(task):
        return task.again_after([20])

    runner = TaskRunner(handler, RetryPolicy(), Metrics())
    assert (await runner.run(Probe(failures=3))).to_queue == [Probe(tries=1, delay=20)]


async def test_a_task_that_hangs_is_ended():
    policy = RetryPolicy(timeout=0.01, attempts=1)
    runner = TaskRunner(lambda task: asyncio.Event().wait(), policy, Metrics())
    outcome = await runner.run(Probe())
    assert outcome.failure.startswith("TimeoutError")


async def test_failing_for_good_is_counted_and_keeps_a_clean_message():
    metrics = Metrics()
    outcome = await attempt(Forbidden("POST /comments: 403"), metrics=metrics, attempts=1)
    assert outcome.failure == "Forbidden: POST /comments: 403"
    sample = metrics.registry.get_sample_value
    assert sample("whyred_tasks_total", {"kind": "probe", "outcome": "failed"}) == 1
    assert sample("whyred_errors_total", {"type": "Forbidden"}) == 1
