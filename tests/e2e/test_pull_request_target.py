"""Such a run may carry the pull request's commit or the base's."""

import pytest

from tests.harness.jobs import HEADLINE, OTHER, failed
from tests.harness.project import ON_SERVER, WRITER, report_on

pytestmark = ON_SERVER

EVENT = "pull_request_target"


@pytest.mark.parametrize("carried", ["head", "base", "newer base"])
async def test_it_is_reported_on_the_pull_request_and_its_head(shop, carried):
    pull = shop.open_pull(fork=True)
    newer = shop.repo.commit({"news.txt": ""})
    sha = {"head": pull.head_sha, "base": pull.base_sha, "newer base": newer}[carried]
    await shop.run(pull, failed(), event=EVENT, head_sha=sha)

    assert HEADLINE in report_on(pull).body
    assert [check.head_sha for check in shop.repo.check_runs] == [pull.head_sha]
    assert HEADLINE in shop.check(pull.head_sha).text


async def test_a_late_one_for_an_earlier_head_is_not_shown(shop):
    pull = shop.open_pull(fork=True)
    run = shop.repo.run(pull, [failed()], event=EVENT)
    pull.push({"more.txt": ""})
    await shop.completed(run)

    assert report_on(pull) is None


async def test_the_bases_own_check_run_neither_shows_it_nor_is_forgotten_with_it(shop):
    pull = shop.open_pull(fork=True)
    await shop.run(pull, failed(), event=EVENT, head_sha=pull.base_sha, workflow="Label")
    await shop.run("main", failed(error=OTHER))
    assert HEADLINE not in shop.check(pull.base_sha).text

    await shop.say(pull, "/whyred forget", by=WRITER)
    assert HEADLINE not in shop.check(pull.head_sha).text
    assert OTHER in shop.check(pull.base_sha).text
