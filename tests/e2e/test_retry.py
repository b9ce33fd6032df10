"""`retry: true` in the App, and what the comment says of a transient failure without it."""

import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.github import FakeJob, FakeStep
from bot.demo.github.objects import now
from bot.report.state import MAX_RETRIES_PER_PULL, MAX_RETRIES_PER_REPOSITORY
from tests.harness.jobs import (
    BAD_GATEWAY,
    BY_PERSON,
    CANCELED,
    EXIT,
    FAIL_FAST,
    HEADLINE,
    TIMED_OUT,
    cancelled,
    download_failed,
    failed,
    gate,
    job_with,
    lost_runner,
    never_started,
    passed,
    running,
    unclear,
)
from tests.harness.project import ON_SERVER, WRITER, report_on

pytestmark = ON_SERVER

OFTEN = "often passes on another attempt"
HOW = "For another attempt"
RERUN = "/rerun-failed-jobs$"
WORKFLOW = ".github/workflows/ci.yml"
BUILD = "jobs:\n  docs:\n    steps:\n      - run: make html\n"
THEN_DEPLOY = BUILD + "  site:\n    needs: docs\n    environment: production\n"


@pytest.fixture
def retrying(shop):
    shop.configure("retry: true")
    shop.repo.installation.permissions["actions"] = "write"
    return shop


def requests_to_rerun(shop):
    return [call for call in shop.writes() if call.path.endswith("/rerun-failed-jobs")]


def then_another_step_fails(job, *output):
    """Add a step under `if: always()` that fails."""
    header = ("##[group]Run ./check", "./check", "shell: /usr/bin/bash -e {0}", "##[endgroup]")
    text = "".join(f"2026-01-02T03:04:09.1234567Z {line}\n" for line in (*header, *output, EXIT))
    steps = [replace(step, **ran_at("03:04:05")) for step in job.steps]
    check = FakeStep("Check", "failure", **ran_at("03:04:09"))
    return replace(job, log=job.log + text.encode(), steps=[*steps, check])


def ran_at(time):
    return dict.fromkeys(("started_at", "completed_at"), f"2026-01-02T{time}Z")


async def until_comment_says(shop, pull, words):
    await shop.github.until(lambda: report_on(pull) and words in report_on(pull).body)
    await shop.settle()


async def test_by_default_the_comment_says_how_to_start_another_attempt(shop):
    shop.repo.installation.permissions["actions"] = "write"
    pull = shop.open_pull()
    run = await shop.run(pull, download_failed())

    body = report_on(pull).body
    assert body.count(OFTEN) == 1
    assert f"{HOW} at CI / docs, push a commit." in body
    assert f"press “Re-run failed jobs” on [the run's page]({run.html_url})" in body
    assert "`/whyred rerun`" in body and "ignore" not in body
    assert "/whyred rerun" not in shop.check(pull.head_sha).summary
    assert requests_to_rerun(shop) == []


async def test_nothing_of_the_kind_is_said_of_a_real_failure(retrying):
    pull = retrying.open_pull()
    await retrying.run(pull, failed())

    assert "attempt" not in report_on(pull).body and "again," not in report_on(pull).body
    assert requests_to_rerun(retrying) == []


async def test_a_real_failure_comes_before_a_transient_one(shop):
    pull = shop.open_pull()
    await shop.run(pull, download_failed(), failed())
    assert report_on(pull).body.index(HEADLINE) < report_on(pull).body.index(BAD_GATEWAY)


@pytest.mark.parametrize("fork", [False, True])
async def test_a_transient_failure_is_run_again_and_its_pass_is_told(retrying, fork):
    pull = retrying.open_pull(fork=fork)
    run = await retrying.run(pull, download_failed(), passed("unit"), gate())
    failed_job = retrying.repo.runs[run.id].attempts[0].jobs[0]

    body, attempt = report_on(pull).body, f"{run.html_url}/attempts/2"
    assert run.rerun_requests == 1
    assert f"whyred is running CI / docs again in [a new attempt]({attempt}), since" in body
    assert BAD_GATEWAY in body and body.count(OFTEN) == 1 and HOW not in body

    run.finish([passed("docs"), passed("all green")])
    await retrying.completed(run)
    body = report_on(pull).body
    assert "✅ CI passed" in body
    assert f"whyred ran CI / docs again after [`{BAD_GATEWAY}`]" in body
    assert f"/job/{failed_job.id}" in body
    assert body.count("passed on retry") == 1 and f"[passed on retry]({attempt})" in body


async def test_a_second_failure_is_told_and_left_to_a_person(retrying):
    pull = retrying.open_pull()
    run = await retrying.run(pull, download_failed())
    run.finish([download_failed()])
    await retrying.completed(run)
    await retrying.completed(run, attempt=1)
    await retrying.say(pull, "/whyred")

    assert len(requests_to_rerun(retrying)) == 1
    assert "failed in the same way" in report_on(pull).body and HOW in report_on(pull).body


async def test_a_forgotten_failure_is_not_said_to_be_the_same(retrying):
    pull = retrying.open_pull()
    run = await retrying.run(pull, download_failed())
    run.finish([failed("docs")])
    await retrying.completed(run)
    await retrying.say(pull, "/whyred forget", by=WRITER)
    await retrying.run(pull, failed(), workflow="Tests")

    assert "whyred ran CI again" in report_on(pull).body
    assert "in the same way" not in report_on(pull).body


async def test_another_failure_in_the_retry_is_told_from_the_first(retrying):
    pull = retrying.open_pull()
    run = await retrying.run(pull, download_failed())
    run.finish([failed("docs")])
    await retrying.completed(run)

    body = report_on(pull).body
    assert HEADLINE in body and f"again after [`{BAD_GATEWAY}`]" in body
    assert "What fails now is from [the new attempt]" in body and HOW not in body


@pytest.mark.parametrize("was_heard_of", [True, False])
async def test_the_first_attempt_after_a_maintainers_approval_is_retried(retrying, was_heard_of):
    pull = retrying.open_pull(fork=True)
    run = retrying.repo.run(pull, [], conclusion="action_required")
    if was_heard_of:
        await retrying.completed(run)
    await retrying.rerun(run, download_failed())
    assert run.rerun_requests == 1 and f"{run.html_url}/attempts/3" in report_on(pull).body

    run.finish([download_failed()])
    await retrying.completed(run)
    assert run.rerun_requests == 1 and "failed in the same way" in report_on(pull).body


async def test_an_old_run_is_left_alone(retrying):
    pull = retrying.open_pull()
    await retrying.run(pull, download_failed(), at=now() - timedelta(hours=25))
    assert requests_to_rerun(retrying) == [] and HOW in report_on(pull).body


async def test_a_cancelled_retry_is_not_left_running(retrying):
    pull = retrying.open_pull()
    run = await retrying.run(pull, download_failed())
    run.finish([cancelled("docs", BY_PERSON)])
    await retrying.completed(run)

    body = report_on(pull).body
    assert "was cancelled" in body and "is running" not in body and BAD_GATEWAY in body


async def test_the_end_of_a_retry_is_told_beside_another_workflows_failure(retrying):
    pull = retrying.open_pull()
    await retrying.run(pull, failed(), workflow="Tests")
    run = await retrying.run(pull, download_failed())
    run.finish([passed("docs")])
    await retrying.completed(run)

    assert HEADLINE in report_on(pull).body and "passed on retry" in report_on(pull).body


async def test_it_waits_for_the_end_of_the_run(retrying):
    pull = retrying.open_pull()
    run = retrying.repo.run(pull, [download_failed(), running("unit")])
    await retrying.deliver(retrying.github.events.workflow_job(run, "docs"))
    assert "whyred may run CI again, if nothing else fails" in report_on(pull).body
    assert requests_to_rerun(retrying) == []

    run.finish([passed("unit")])
    await retrying.completed(run)
    assert run.rerun_requests == 1


@pytest.mark.parametrize(
    "jobs",
    [
        [lost_runner()],
        [never_started()],
        [download_failed("docs (a)"), cancelled("docs (b)", FAIL_FAST)],
        [download_failed("docs (a)"), cancelled("docs (b)", CANCELED)],
    ],
    ids=["lost runner", "no runner", "fail-fast", "fail-fast in other words"],
)
async def test_what_github_stopped_is_run_again(retrying, jobs):
    run = await retrying.run(retrying.open_pull(), *jobs)
    assert run.rerun_requests == 1


async def test_a_later_step_that_only_misses_the_results_is_no_other_failure(retrying):
    job = then_another_step_fails(download_failed(), "No test report files were found")
    assert (await retrying.run(retrying.open_pull(), job)).rerun_requests == 1


async def test_a_repositorys_own_rule_can_call_a_failure_transient(retrying):
    retrying.configure(
        "retry: true\nrules: [{id: rig, pattern: 'rig \\d+ is busy', transient: true}]"
    )
    run = await retrying.run(retrying.open_pull(), job_with("test", "rig 4 is busy", EXIT))
    assert run.rerun_requests == 1


async def test_a_cause_that_has_passed_on_retry_before_is_run_again(retrying):
    earlier = await retrying.run(retrying.open_pull(), failed())
    assert earlier.rerun_requests == 0
    await retrying.rerun(earlier, passed())

    pull = retrying.open_pull()
    run = await retrying.run(pull, failed())
    assert run.rerun_requests == 1 and "flaky before" in report_on(pull).body


@pytest.mark.parametrize(
    "job",
    [
        cancelled("slow", TIMED_OUT),
        job_with("test", "remote: Invalid username or token.", "fatal: Authentication failed for 'https://github.com/octo/parts.git/'", EXIT),
    ],
    ids=["job time-out", "refused token"],
)  # fmt: skip
async def test_an_earlier_pass_does_not_make_these_transient(retrying, job):
    await retrying.rerun(await retrying.run(retrying.open_pull(), job), passed(job.name))
    pull = retrying.open_pull()
    await retrying.run(pull, job)

    assert "flaky before" in report_on(pull).body and OFTEN not in report_on(pull).body
    assert requests_to_rerun(retrying) == []


@pytest.mark.parametrize(
    "other",
    [
        failed(),
        unclear(),
        replace(failed(), log_expired=True),
        cancelled("slow", TIMED_OUT),
        failed("nightly"),
        then_another_step_fails(download_failed("site")),
    ],
    ids=["real", "unclear", "unread", "timed out", "skipped by the config", "another step"],
)
async def test_one_job_with_any_other_cause_prevents_it(retrying, other):
    retrying.configure("retry: true\nskip:\n  jobs: [nightly]")
    pull = retrying.open_pull()
    await retrying.run(pull, download_failed(), other)

    assert requests_to_rerun(retrying) == []
    assert HOW in report_on(pull).body and "whyred may" not in report_on(pull).body


@pytest.mark.parametrize("conclusion", ["cancelled", "failure"])
async def test_never_after_a_person_has_cancelled_the_run(retrying, conclusion):
    pull = retrying.open_pull()
    run = retrying.repo.run(pull, [download_failed(), running("unit")])
    await retrying.deliver(retrying.github.events.workflow_job(run, "docs"))
    run.finish([cancelled("unit", BY_PERSON)], conclusion=conclusion)
    await retrying.completed(run)

    assert requests_to_rerun(retrying) == []
    assert (
        "whyred did not run CI again: the run, or a job in it, was cancelled."
        in report_on(pull).body
    )


@pytest.mark.parametrize(
    ("jobs", "conclusion"),
    [
        ([download_failed(), cancelled("unit", CANCELED)], "failure"),
        ([download_failed(), FakeJob("unit", "cancelled")], "failure"),
        ([never_started(), cancelled("unit", CANCELED)], "cancelled"),
    ],
)
async def test_nor_if_github_does_not_say_why_a_job_was_cancelled(retrying, jobs, conclusion):
    pull = retrying.open_pull()
    await retrying.run(pull, *jobs, conclusion=conclusion)
    assert requests_to_rerun(retrying) == [] and "was cancelled" in report_on(pull).body


@pytest.mark.parametrize("fault", ["refused", "not YAML"])
async def test_nor_if_the_workflows_file_cannot_be_read(retrying, fault):
    retrying.repo.commit({WORKFLOW: BUILD if fault == "refused" else "jobs: ["})
    if fault == "refused":
        retrying.github.faults.add("error", "GET", "/workflows/ci.yml", times=None, status=403)
    pull = retrying.open_pull()
    await retrying.run(pull, download_failed())

    assert requests_to_rerun(retrying) == [] and "could not be read" in report_on(pull).body


async def test_a_tag_with_a_branchs_name_is_not_taken_for_that_branch(retrying):
    for_tags = "    if: startsWith(github.ref, 'refs/tags/')\n"
    retrying.repo.commit({WORKFLOW: THEN_DEPLOY + for_tags}, branch="v1")
    jobs = (download_failed(), FakeJob("site", "skipped"))
    assert (await retrying.run("v1", *jobs)).rerun_requests == 1

    retrying.repo.commit(branch="v1")
    retrying.repo.tags["v1"] = retrying.repo.branches["v1"]
    assert (await retrying.run("v1", *jobs)).rerun_requests == 0


async def test_never_for_a_commit_that_is_no_longer_the_head(retrying):
    pull = retrying.open_pull()
    on_pull = retrying.repo.run(pull, [download_failed()])
    on_main = retrying.repo.run("main", [download_failed()])
    pull.push()
    retrying.repo.commit()
    await retrying.completed(on_pull, on_main)

    assert requests_to_rerun(retrying) == []
    assert "is not the head" in retrying.check(on_main.head_sha).summary


async def test_a_push_that_arrives_while_it_decides_stops_it(retrying):
    pull = retrying.open_pull()
    hold = retrying.github.faults.hold("GET", r"^/app/installations/\d+$")
    handling = asyncio.ensure_future(retrying.run(pull, download_failed()))
    await hold.reached.wait()
    pull.push()
    hold.release()
    await handling

    assert requests_to_rerun(retrying) == []


async def test_the_head_of_a_branch_is_run_again_but_not_a_tag(retrying):
    assert (await retrying.run("main", download_failed())).rerun_requests == 1

    retrying.repo.commit()
    tagged = retrying.repo.run("main", [download_failed()])
    tagged.head_branch = "v1.0"
    await retrying.completed(tagged)
    assert tagged.rerun_requests == 0


@pytest.mark.parametrize("event", ["pull_request_target", "merge_group", "workflow_dispatch"])
async def test_never_for_these_events(retrying, event):
    pull = retrying.open_pull()
    await retrying.run(pull, download_failed(), event=event)

    assert BAD_GATEWAY in report_on(pull).body
    assert requests_to_rerun(retrying) == []


@pytest.mark.parametrize(
    ("job", "name"),
    [(download_failed("deploy"), "deploy"), (download_failed(command="npm publish"), "docs")],
    ids=["by name", "by command"],
)
async def test_never_for_a_job_that_deploys(retrying, job, name):
    pull = retrying.open_pull()
    await retrying.run(pull, job)

    assert requests_to_rerun(retrying) == []
    assert f"would start the job `{name}`, which may deploy or publish." in report_on(pull).body
    assert HOW in report_on(pull).body


@pytest.mark.parametrize("where", ["head", "base"])
async def test_never_if_a_job_that_deploys_needs_the_failed_one(retrying, where):
    retrying.repo.commit({WORKFLOW: BUILD})
    pull = retrying.open_pull(files={WORKFLOW: THEN_DEPLOY} if where == "head" else {"a.txt": "a"})
    job = download_failed()
    if where == "base":
        tip = retrying.repo.commit({WORKFLOW: THEN_DEPLOY})
        merge = f"HEAD is now at 1234567 Merge {pull.head_sha} into {tip}"
        job.log = job.log.replace(b"Working directory", f"{merge}\nWorking directory".encode())
    await retrying.run(pull, job, FakeJob("site", "skipped"))

    assert requests_to_rerun(retrying) == []
    assert "the job `site`" in report_on(pull).body


async def test_a_deployment_that_pull_requests_never_reach_is_no_obstacle(retrying):
    retrying.repo.commit({WORKFLOW: THEN_DEPLOY + "    if: github.ref == 'refs/heads/main'\n"})
    jobs = (download_failed(), FakeJob("site", "skipped"))

    assert (await retrying.run(retrying.open_pull(), *jobs)).rerun_requests == 1
    assert (await retrying.run("main", *jobs)).rerun_requests == 0


async def test_the_missing_permission_is_named_once(shop):
    shop.configure("retry: true")
    pull = shop.open_pull()
    await shop.run(pull, download_failed())
    await shop.run(pull, download_failed(), workflow="Docs")

    body = report_on(pull).body
    assert body.count("`actions: write`") == 1 and "did not run CI and Docs again" in body
    assert requests_to_rerun(shop) == []


async def test_a_pull_request_cannot_switch_it_on(shop):
    shop.repo.installation.permissions["actions"] = "write"
    await shop.run(shop.open_pull(files={".github/whyred.yml": "retry: true"}), download_failed())
    assert requests_to_rerun(shop) == []


async def test_a_pull_request_has_a_daily_limit_that_racing_runs_cannot_pass(retrying):
    pull = retrying.open_pull(fork=True)
    names = [f"Workflow {number}" for number in range(MAX_RETRIES_PER_PULL + 2)]
    runs = [retrying.repo.run(pull, [download_failed()], workflow=name) for name in names]
    await retrying.completed(*runs, *runs)
    assert sorted(run.rerun_requests for run in runs) == [0, 0] + [1] * MAX_RETRIES_PER_PULL

    pull.push()
    assert (await retrying.run(pull, download_failed())).rerun_requests == 0
    assert f"gets {MAX_RETRIES_PER_PULL} retries a day" in report_on(pull).body
    assert (await retrying.run(retrying.open_pull(), download_failed())).rerun_requests == 1


async def test_a_repository_has_a_daily_limit_which_lifts_after_a_day(retrying):
    first = await retrying.run(retrying.open_pull(), download_failed())
    for number in range(1, MAX_RETRIES_PER_REPOSITORY):
        retrying.sql(
            "INSERT INTO retries SELECT repository_id, ?, 1, NULL, ?, state, at, 0, '' FROM retries"
            " WHERE run_id = ?",
            *(number, f"other-{number}", first.id),
        )
    pull = retrying.open_pull()
    assert (await retrying.run(pull, download_failed())).rerun_requests == 0
    assert f"gets {MAX_RETRIES_PER_REPOSITORY} retries a day" in report_on(pull).body

    retrying.sql("UPDATE retries SET at = at - 86401 WHERE run_id = ?", first.id)
    assert (await retrying.run(retrying.open_pull(), download_failed())).rerun_requests == 1


@pytest.mark.parametrize(("fault", "requests"), [("lost", 1), ("lost_error", 1), ("error", 2)])
async def test_a_request_with_no_answer_is_repeated_only_if_nothing_started(
    retrying, fault, requests
):
    pull = retrying.open_pull()
    retrying.github.faults.add(fault, "POST", RERUN)
    run = await retrying.run(pull, download_failed())
    await until_comment_says(retrying, pull, "whyred is running")

    assert (run.rerun_requests, len(requests_to_rerun(retrying))) == (1, requests)


async def test_a_lost_answer_starts_no_third_attempt_though_the_second_has_failed(retrying):
    pull = retrying.open_pull()
    hold = retrying.github.faults.hold("POST", RERUN, applied=True)
    run = retrying.repo.run(pull, [download_failed()])
    event = retrying.github.events.workflow_run(run)
    await retrying.github.deliver(event)
    await hold.reached.wait()
    run.finish([download_failed()])
    for late in (event, retrying.github.events.workflow_run(run)):
        await retrying.github.deliver(late)
    await retrying.github.until(
        lambda: report_on(pull) and "failed in the same way" in report_on(pull).body
    )
    hold.release()
    await retrying.settle()

    assert len(requests_to_rerun(retrying)) == 1


async def test_it_gives_up_on_a_request_that_never_works_and_says_so(retrying):
    pull = retrying.open_pull()
    retrying.github.faults.add("error", "POST", RERUN, times=None)
    await retrying.run(pull, download_failed())
    await until_comment_says(retrying, pull, "GitHub did not start it")

    assert len(requests_to_rerun(retrying)) == 5 and HOW in report_on(pull).body


@pytest.mark.parametrize("attempts_heard_of", [(1, 2), (2,)])
async def test_a_run_that_a_person_has_run_again_is_left_alone(retrying, attempts_heard_of):
    pull = retrying.open_pull()
    run = retrying.repo.run(pull, [download_failed()])
    run.rerun([download_failed()])
    for attempt in attempts_heard_of:
        await retrying.completed(run, attempt=attempt)

    assert requests_to_rerun(retrying) == []
    assert "whyred ran" not in report_on(pull).body and HOW in report_on(pull).body


async def test_forget_takes_the_quoted_failure_out_of_a_green_comment(retrying):
    pull = retrying.open_pull()
    run = await retrying.run(pull, download_failed())
    run.finish([passed("docs")])
    await retrying.completed(run)
    await retrying.say(pull, "/whyred forget", by=WRITER)
    await retrying.changed(pull, "reopened")

    assert not any(BAD_GATEWAY in comment.body for comment in pull.comments)
    assert BAD_GATEWAY not in retrying.check(pull.head_sha).summary
