"""What a run costs in API calls, and what happens past a limit."""

import pytest

from bot.demo.github import FakeJob, FakeStep
from tests.harness.jobs import FAIL_FAST, SUPERSEDED, cancelled, failed, numbered, passed, unclear
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER


async def cost(shop, run):
    """Every request to the API counts, also those for the App and its tokens."""
    before = len(shop.github.requests)
    await shop.completed(run)
    others = (None, shop.repo.full_name)
    return sum(call.repository in others for call in shop.github.requests[before:])


@pytest.mark.parametrize(("failures", "cancellations"), [(1, 0), (20, 10)])
async def test_a_run_costs_at_most_2n_plus_c_plus_15_calls(shop, failures, cancellations):
    """The dearest case: a fork, and a file that both it and the base have changed."""
    pull = shop.open_pull(fork=True, files={"shop/tax.py": numbered(130)})
    pull.base_sha = shop.repo.commit({"shop/tax.py": "import os\n" + numbered()})
    await shop.run("main", passed("test (0)"))
    jobs = [failed("test (0)"), *(unclear(f"test ({n})") for n in range(1, failures))]
    jobs += [cancelled(f"other ({n})", FAIL_FAST) for n in range(cancellations)]

    calls = await cost(shop, shop.repo.run(pull, jobs))

    assert calls <= 2 * failures + cancellations + 15
    assert "job passed on" in report_on(pull).body
    assert shop.annotated(pull.head_sha) == [("shop/tax.py", 40)]


async def test_lost_runners_stay_within_the_budget(shop):
    await shop.run("main", passed())
    pull, lost = shop.open_pull(), ["The hosted runner lost communication with the server."]
    jobs = [
        FakeJob(f"test ({n})", steps=[FakeStep("Test", None)], annotations=lost) for n in range(10)
    ]

    assert await cost(shop, shop.repo.run(pull, jobs)) <= 2 * 10 + 15
    assert "1 cause behind 10 failed jobs" in report_on(pull).body


async def test_a_passing_run_costs_one_call_and_a_superseded_one_three(shop):
    await shop.run("main", passed())
    pull = shop.open_pull(fork=True)
    superseded = [cancelled(f"test ({n})", SUPERSEDED) for n in range(20)]

    assert await cost(shop, shop.repo.run(pull, [passed()])) == 1
    assert await cost(shop, shop.repo.run(pull, superseded)) == 3
