"""What the trends say of a repository's past."""

from bot.trends import render_html, render_markdown, render_text
from tests.harness.jobs import (
    EXIT,
    HEADLINE,
    OTHER,
    SUPERSEDED,
    TIMED_OUT,
    cancelled,
    failed,
    gate,
    job_with,
    passed,
    unclear,
)

HOUR = 3600


def failing_test(name="test"):
    lines = (
        "=========== short test summary info ===========",
        "FAILED tests/test_cart.py::test_race - TimeoutError: no lock",
        "=========== 1 failed, 9 passed in 1.00s ===========",
    )
    return job_with(name, *lines, EXIT, command="pytest")


async def test_causes_rank_by_pull_requests_and_then_by_minutes(past):
    pull, other_pull = past.repo.open_pull(), past.repo.open_pull()
    first = past.run(50, pull, failed("test (3.12)"), failed("test (3.13)"), gate(), minutes=2)
    past.run(40, pull, failed(error=OTHER), minutes=60)
    past.run(35, pull, failed(error="OSError: no disk"), minutes=5)
    last = past.run(30, other_pull, failed(), minutes=3)
    past.run(20, other_pull, passed())
    past.run(15 * 24, other_pull, failed(error="OSError: too long ago"))
    trends = await past.trends()
    ranked = [
        (cause.message, len(cause.pulls), cause.runs, cause.minutes) for cause in trends.causes
    ]
    assert ranked == [
        (HEADLINE, 2, 2, 7),
        (OTHER, 1, 1, 60),
        ("OSError: no disk", 1, 1, 5),
    ]
    assert (trends.runs, trends.failed_runs, trends.pulls_hit, trends.not_read) == (5, 4, 2, ())
    top = trends.causes[0]
    assert top.first.url.startswith(f"{first.html_url}/job/")
    assert top.last.url.startswith(f"{last.html_url}/job/")
    assert len((await past.trends(days=16)).causes) == 4


async def test_closed_forked_and_queued_pull_requests_are_counted_once_each(past):
    closed, queued = past.repo.open_pull(), past.repo.open_pull()
    forks = [past.repo.open_pull(fork=True, author=name, branch="fix") for name in ("bo", "cy")]
    for pull in (closed, queued, *forks):
        past.run(9, pull, failed())
    past.run(8, queued, failed(), event="merge_group")
    closed.close()
    [cause] = (await past.trends()).causes
    assert (sorted(pull.number for pull in cause.pulls), cause.runs) == ([1, 2, 3, 4], 5)


async def test_a_timeout_counts_and_a_superseded_run_does_not(past):
    past.push(9, cancelled("test", SUPERSEDED))
    past.push(8, cancelled("test", TIMED_OUT))
    trends = await past.trends()
    assert (trends.runs, [cause.runs for cause in trends.causes]) == (1, [1])


async def test_unclear_failures_are_grouped_by_job_and_claim_no_cause(past):
    past.push(9, unclear("deploy"), unclear("docs"))
    past.push(8, unclear("deploy"))
    assert [(cause.message, cause.jobs, cause.runs) for cause in (await past.trends()).causes] == [
        ("", ("CI / deploy",), 2),
        ("", ("CI / docs",), 1),
    ]


async def test_a_flaky_test_failed_and_then_passed_on_one_commit(past):
    run = past.run(9, past.repo.open_pull(), failing_test())
    failed_id = run.job("test").id
    past.rerun(8, run, passed())
    trends = await past.trends()
    [test] = trends.flaky_tests
    [flip] = test.flips
    assert (test.name, flip.sha) == ("tests/test_cart.py::test_race", run.head_sha)
    assert flip.failed_url.endswith(f"/job/{failed_id}")
    assert flip.passed_url.endswith(f"/job/{run.job('test').id}")
    assert (trends.failed_runs, trends.causes[0].passed_on_retry) == (1, 1)


async def test_two_nightly_runs_of_one_commit_are_evidence_too(past):
    past.run(30, "main", failing_test(), event="schedule")
    past.run(6, "main", passed(), event="schedule")
    assert len((await past.trends()).flaky_tests) == 1


async def test_a_pass_on_another_commit_or_in_another_job_is_no_evidence(past):
    past.push(9, failing_test("test (windows)"), passed("test (ubuntu)"))
    past.push(8, passed("test (windows)"))
    assert (await past.trends()).flaky_tests == ()


async def test_a_job_that_a_rerun_carried_over_is_counted_once(past):
    run = past.push(9, failed("one"), failed("two", OTHER))
    past.rerun(8, run, passed("two"))
    assert (await past.trends()).minutes_lost == 20


async def test_retries_are_counted_with_the_minutes_of_the_jobs_that_ran_again(past):
    past.push(20, failed())
    run = past.push(9, failed("one"), failed("two", OTHER), passed("three"))
    past.rerun(8, run, passed("one"), failed("two", OTHER))
    past.rerun(7, run, passed("two"))
    trends = await past.trends()

    assert (trends.retries, trends.retry_minutes) == (2, 30)
    for render in (render_text, render_markdown, render_html):
        assert "Retries took 30 runner minutes, in 2 further attempts." in render(trends)


async def test_the_branch_is_red_while_any_workflow_is(past):
    past.push(50, passed())
    past.push(40, failed())
    past.push(35, failed(), workflow="Docs")
    past.push(33, failed())
    past.push(30, passed())
    past.push(28, passed(), workflow="Docs")
    past.run(20, past.repo.open_pull(fork=True, branch="main", files={}), failed())
    trends = await past.trends()
    assert [(lane.name, lane.seconds / HOUR) for lane in trends.lanes] == [("CI", 10), ("Docs", 7)]
    assert trends.red_seconds == 12 * HOUR


async def test_red_from_before_the_period_counts_from_its_start(past):
    past.push(30, failed())
    past.push(12, passed(), minutes=0)
    [spell] = (await past.trends(days=1)).lanes[0].spells
    assert (spell.began_earlier, round(spell.seconds / HOUR)) == (True, 12)


async def test_a_rerun_of_an_old_commit_does_not_make_the_branch_green(past):
    old = past.push(30, failed())
    past.push(20, failed())
    past.rerun(10, old, passed())
    assert [spell.ongoing for spell in (await past.trends()).lanes[0].spells] == [True]


async def test_the_repositorys_config_applies_even_to_what_was_cached(past):
    past.push(9, failed(error="ValueError: ACME-12 is refused"), failed("canary", OTHER))
    past.push(8, failed(), workflow="Stale")
    assert len((await past.trends()).causes) == 3
    config = "redact: ['ACME-\\d+']\nskip: {jobs: [canary], workflows: [Stale]}"
    past.repo.commit({".github/whyred.yml": config})
    trends = await past.trends()
    assert len(trends.causes) == 1
    assert "ACME-12" not in repr(trends)


async def test_a_pass_of_the_same_commit_on_another_branch_is_no_evidence(past):
    on_main = past.push(9, failing_test())
    past.repo.commit(branch="release")
    past.run(8, "release", passed(), head_sha=on_main.head_sha)
    # The re-run makes the trends read this run's jobs.
    past.rerun(6, past.run(7, "release", passed(), head_sha=on_main.head_sha), passed())
    trends = await past.trends()
    assert (trends.flaky_tests, trends.causes[0].passed_on_retry) == ((), 0)


async def test_a_pass_in_another_run_of_a_pull_request_is_no_evidence(past):
    pull = past.repo.open_pull()
    past.run(9, pull, failing_test())
    past.rerun(7, past.run(8, pull, passed()), passed())
    assert (await past.trends()).flaky_tests == ()


async def test_a_run_that_failed_with_no_job_has_a_cause_and_costs_no_minutes(past):
    run = past.push(9, conclusion="startup_failure")
    for _ in range(2):
        [cause] = (await past.trends()).causes
        assert (cause.jobs, cause.minutes) == (("CI",), 0)
        assert cause.last.url == f"{run.html_url}/attempts/1"


async def test_a_spell_names_a_failure_before_a_timeout(past):
    past.push(9, cancelled("slow", TIMED_OUT), failed())
    assert [spell.message for spell in (await past.trends()).lanes[0].spells] == [HEADLINE]


async def test_a_gate_that_fails_in_a_superseded_run_costs_no_minutes(past):
    past.push(9, cancelled("test", SUPERSEDED), gate())
    trends = await past.trends()
    assert (trends.failed_runs, trends.minutes_lost) == (0, 0)
