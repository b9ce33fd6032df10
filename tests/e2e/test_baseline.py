"""When the cause is in doubt, the job's last passing log shows which lines are harmless."""

import pytest

from tests.harness.jobs import CHATTER, COMPLAINT, EXIT, chatty, doubtful, failed, job_with
from tests.harness.project import ON_SERVER, report_on

pytestmark = ON_SERVER


async def headline(shop, *jobs):
    pull = shop.open_pull()
    await shop.run(pull, *jobs)
    [named] = [text for text in (CHATTER, COMPLAINT) if f"`{text}`" in report_on(pull).body]
    return named


@pytest.mark.parametrize("heard_of", [True, False], ids=["stored", "asked for"])
async def test_a_line_that_a_passing_run_prints_too_loses(shop, heard_of):
    green = shop.repo.run("main", [chatty()])
    if heard_of:
        await shop.completed(green)

    assert await headline(shop, doubtful()) == COMPLAINT


async def test_a_forks_passing_log_is_not_trusted(shop):
    await shop.run(shop.open_pull(author="bob", fork=True), chatty())

    assert await headline(shop, doubtful()) == CHATTER


async def test_a_passing_log_that_has_expired_leaves_the_first_diagnosis(shop):
    (await shop.run("main", chatty())).job("test").log_expired = True

    assert await headline(shop, doubtful()) == CHATTER


async def test_a_matrix_shares_one_passing_log(shop):
    await shop.run("main", *(chatty(f"test ({n})") for n in range(5)))

    assert await headline(shop, *(doubtful(f"test ({n})") for n in range(5))) == COMPLAINT
    assert len(shop.downloads()) == 5 + 1


async def test_none_is_fetched_for_a_sure_cause_or_a_bare_exit_code(shop):
    await shop.run("main", chatty(), chatty("docs"))
    await shop.run(shop.open_pull(), failed(), job_with("docs", EXIT))

    assert len(shop.downloads()) == 2
