"""What every `Store` must do: the App's on each database, the Action's, and the one in memory."""

from dataclasses import replace

import pytest

from bot.action.store import ActionStore
from bot.server.store.repository import DatabaseStore
from bot.triage.flakes import find_flakes
from bot.triage.memory_store import MemoryStore
from bot.triage.records import Link, PullRecord, RetryRecord
from tests.store.records import CAUSE, SHA, SHOP, database_at, run, save


@pytest.fixture(params=["sqlite", "postgres", "action", "memory"])
def store(request, tmp_path):
    if request.param == "memory":
        yield MemoryStore()
    elif request.param == "action":
        yield ActionStore(github=None)
    else:
        url = f"sqlite:///{tmp_path / 'whyred.db'}"
        if request.param == "postgres":
            url = request.getfixturevalue("postgres_url")
        with database_at(url) as database:
            yield DatabaseStore(database, SHOP)


async def test_a_run_comes_back_as_it_was_saved(store):
    first, second = run(), run(attempt=2, outcome="passed")
    await save(store, second, first)

    assert await store.attempts(first.id) == await store.runs_at(SHA) == [first, second]


async def test_a_commit_also_has_the_runs_linked_to_it(store):
    queued = run(1, sha="b" * 40)
    await save(store, queued)
    await store.save_links([Link(run_id=1, pull=3, head_sha=SHA)])
    await store.save_links([Link(run_id=1, pull=3, head_sha="c" * 40)])

    assert await store.runs_at(SHA) == [queued]
    assert await store.runs_at("c" * 40) == []


async def test_the_latest_on_a_branch_is_trusted_and_has_a_result(store):
    wanted = run(2, attempt=2, outcome="passed", trusted=True)
    await save(store, wanted, run(2, trusted=True), run(1, attempt=3, trusted=True))
    await save(store, run(3), run(4, outcome="silent", trusted=True))
    await save(store, run(5, trusted=True, workflow_id=2), run(6, trusted=True, branch="other"))

    assert await store.branch_history("main", 1, 1) == [wanted]


async def test_a_link_follows_its_pull_request_to_another_base(store):
    failure = run(1)
    await save(store, failure)
    for base in ("main", "next"):
        await store.save_links([Link(run_id=1, pull=3, head_sha=SHA, base_ref=base)])

    assert await store.failures_against("next", 1, 5) == [failure]
    assert await store.failures_against("main", 1, 5) == []


async def test_a_pending_attempt_replaces_neither_a_finished_one_nor_a_job_that_was_read(store):
    finished, running = run(1), replace(run(2), outcome="pending")
    read = replace(running.jobs[0], read_at=5)
    waiting = replace(read, read_at=0, diagnosis=None, unread="waiting")
    await save(store, finished, replace(finished, outcome="pending", jobs=()))
    await store.save_job(running, read)
    await save(store, running.with_jobs([waiting]))

    assert await store.runs_at(SHA) == [finished, running.with_jobs([read])]


async def test_an_attempt_that_has_passed_takes_no_failed_job(store):
    passed, failed = run(1, outcome="passed"), run(1)
    await save(store, passed)
    await store.save_job(replace(failed, outcome="pending"), failed.jobs[0])

    assert await store.attempts(1) == [passed]


async def test_what_a_comment_said_is_remembered_until_it_is_reset(store):
    await store.save_comment(1, head_repository_id=None, branch="fix", red_sha=SHA, told={"5.1"})
    assert await store.pull(1) == PullRecord(commented=True, red_sha=SHA, told=frozenset({"5.1"}))

    await store.reset_reported(1)
    assert await store.pull(1) == PullRecord(commented=True, red_sha=SHA)


def pushed(*arguments, **fields):
    return run(*arguments, trusted=True, **fields)


def carried_over(attempt, earlier):
    """The attempt, with its job started when the job of the earlier one was."""
    return attempt.with_jobs([replace(attempt.jobs[0], started_at=earlier.jobs[0].started_at)])


FLAKES = {
    "a re-run": (run(1), run(1, 2, "passed")),
    "a second push or schedule": (pushed(1), pushed(2, 1, "passed")),
    "a re-run in which another job fails": (run(1), replace(run(1, 2, "passed"), outcome="failed")),
}
NO_FLAKES = {
    "one commit on two branches": (pushed(1), pushed(2, 1, "passed", branch="release")),
    "two merges of one head": (run(1), run(2, 1, "passed")),
    "a fork's run and our own": (run(1), pushed(2, 1, "passed")),
    "a pass before the failure": (run(1, 2), run(1, 1, "passed")),
    "another commit": (pushed(1), pushed(2, 1, "passed", sha="b" * 40)),
    "another event": (pushed(1), pushed(2, 1, "passed", event="schedule")),
    "another workflow": (pushed(1), pushed(2, 1, "passed", workflow_id=2)),
    "another job": (run(1), run(1, 2, "passed", job_name="other")),
    "a job that did not run again": (run(1), carried_over(run(1, 2, "passed"), run(1))),
    "a failure that is too old": (run(1, started_at=1), run(1, 2, "passed")),
}


async def flakes_in(store, fingerprint=CAUSE):
    flakes = find_flakes(await store.job_results([fingerprint], since=50))
    return [(flake.failed.url, flake.failed.fingerprints, flake.passed.url) for flake in flakes]


@pytest.mark.parametrize("case", FLAKES)
async def test_a_job_that_failed_and_then_passed_on_the_same_code_is_a_flake(store, case):
    red, green = FLAKES[case]
    await save(store, red, green)

    assert await flakes_in(store) == [(red.jobs[0].url, {CAUSE}, green.jobs[0].url)]
    assert await flakes_in(store, "another cause") == []


@pytest.mark.parametrize("case", NO_FLAKES)
async def test_any_other_pass_makes_no_flake(store, case):
    await save(store, *NO_FLAKES[case])

    assert await flakes_in(store) == []


async def test_flakes_come_oldest_first_and_cite_the_last_pass(store):
    attempts = [run(1), run(1, 2, "passed"), run(1, 3), run(1, 4, "passed")]
    await save(store, *reversed(attempts))

    first, _, third, last = (attempt.jobs[0].url for attempt in attempts)
    assert await flakes_in(store) == [(first, {CAUSE}, last), (third, {CAUSE}, last)]


async def test_a_retry_replaces_only_the_record_that_its_writer_has_seen(store):
    asked = RetryRecord.of(run(1), "asked", 100.25)
    rival, started = replace(asked, at=101), replace(asked, state="started", at=102)

    assert await store.save_retry(asked, replacing=None)
    assert not await store.save_retry(rival, replacing=None)
    assert not await store.save_retry(started, replacing=rival)
    assert await store.retries([1, 2]) == {1: asked}
    assert await store.save_retry(started, replacing=asked)
    assert await store.retries([1]) == {1: started}


# The Action's store asks GitHub for these, which tests/action/test_retry.py covers.
@pytest.mark.parametrize("store", ["sqlite", "postgres", "memory"], indirect=True)
async def test_only_recent_retries_that_may_have_started_count(store):
    states = [("started", 99), ("started", 100), ("asked", 101), ("deploys", 102)]
    for run_id, (state, at) in enumerate(states):
        await store.save_retry(RetryRecord.of(run(run_id), state, at), replacing=None)

    assert {retry.run_id for retry in await store.retries_since(100)} == {1, 2}
