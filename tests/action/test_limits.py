"""The token's calls and permissions, and what the runner is told when things go wrong."""

import asyncio
import json
import sys
from dataclasses import replace
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest

from bot.action.delays import DEFAULT_DELAYS
from bot.cli.action import act
from bot.demo.github import FakeEvent, StandIn
from bot.github.quota import RESERVE
from tests.action.site import Site, report_on
from tests.github.fixtures import SkippingClock
from tests.harness.jobs import (
    EXIT,
    HEADLINE,
    SUPERSEDED,
    cancelled,
    failed,
    job_with,
    many_errors,
    passed,
)

ROOT = Path(__file__).parents[2]


def warnings(capsys):
    return [line for line in capsys.readouterr().out.splitlines() if line.startswith("::")]


@pytest.mark.parametrize("on", ["own", "fork", "main", "branch"])
@pytest.mark.parametrize("past", ["none", "approved", "superseded"])
async def test_a_green_run_with_no_report_costs_at_most_four_calls(site, on, past):
    site.repo.commit(branch="branch")
    target = on if on in ("main", "branch") else site.repo.open_pull(fork=on == "fork")
    if past == "superseded":
        site.repo.run(target, [cancelled("test", SUPERSEDED)])
    run = site.repo.run(target, [passed()])
    if past == "approved":
        run.rerun([passed()])

    job = await site.completed(run)

    assert len(job.calls) <= 4
    assert not any(call.is_write for call in job.calls)
    assert job.outputs["verdict"] == "passed"


async def test_with_few_calls_left_it_reads_fewer_logs_and_still_reports(site, github):
    pull = site.repo.open_pull()
    job = site.job(github.events.workflow_run(site.repo.run(pull, many_errors(120))))
    github.tokens[job.environment["GITHUB_TOKEN"]].installation.quota = RESERVE + 100

    await act(job.environment, site.delays)

    assert "past the limit" in report_on(pull)
    assert {call.status for call in github.requests} <= {200, 201, 302, 404}


async def test_a_report_too_large_for_an_output_is_whole_in_its_file(site):
    job = await site.run(site.repo.open_pull(), *many_errors(70))

    short, whole = job.outputs["report"], job.whole_report
    assert len(short) <= 100_000 < len(whole)
    assert len(json.loads(short)["jobs"]) + json.loads(short)["jobs_left_out"] == 70
    assert len(json.loads(whole)["jobs"]) == 70


@pytest.mark.parametrize(
    ("weak", "named"),
    [
        ({"pull_requests": "read"}, "`pull-requests: write`"),
        ({"checks": "read"}, "`checks: write`"),
        ({"checks": "read", "pull_requests": "read"}, "`checks: write` and `pull-requests: write`"),
        ({"checks": "none"}, "`checks: write`"),
    ],
)
async def test_a_token_that_cannot_write_gets_the_summary_and_one_line(site, capsys, weak, named):
    site.permissions |= weak
    pull = site.repo.open_pull()

    job = await site.run(pull, failed())

    (line,) = warnings(capsys)
    assert f"lacks {named}." in line
    assert HEADLINE in job.summary
    assert job.summary.count("lacks") == 1
    assert job.outputs["verdict"] == "failed"
    assert bool(pull.comments) == ("pull_requests" not in weak)
    assert bool(site.repo.check_runs) == ("checks" not in weak)


async def test_a_token_that_cannot_read_runs_is_told_so(site, capsys):
    del site.permissions["actions"]

    job = await site.run(site.repo.open_pull(), failed())

    (line,) = warnings(capsys)
    assert "`actions: read`" in line
    assert job.outputs["verdict"] == "error"


async def test_a_locked_conversation_is_not_blamed_on_the_token(site, capsys):
    pull = site.repo.open_pull()
    pull.locked = True

    await site.run(pull, failed())

    (line,) = warnings(capsys)
    assert "locked" in line
    assert site.check(pull.head_sha)


async def test_a_comment_whose_answer_is_lost_is_not_doubled(site, github, capsys):
    github.faults.add("lost", "POST", "/comments$")
    pull = site.repo.open_pull()

    await site.run(pull, failed())

    assert HEADLINE in report_on(pull)
    assert site.check(pull.head_sha)
    assert warnings(capsys) == []


async def test_a_rate_limit_at_the_write_leaves_the_summary(site, github, capsys):
    github.faults.add("primary", "POST", seconds=900)

    job = await site.run(site.repo.open_pull(), failed())

    assert HEADLINE in job.summary
    assert "rate limited" in warnings(capsys)[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "does not hold a JSON object"),
        ("[]", "does not hold a JSON object"),
        ('{"action": "completed"}', "workflow_run.id"),
    ],
)
async def test_a_broken_event_is_named(site, capsys, content, cause):
    job = site.job(FakeEvent("workflow_run", {}))
    (job.folder / "event.json").write_text(content)

    await act(job.environment, site.delays)

    assert cause in warnings(capsys)[0]
    assert job.outputs["verdict"] == "error"


async def test_another_event_is_skipped(site, github):
    job = await site.handle(github.events.pull_request(site.repo.open_pull()))

    assert (job.calls, job.outputs["verdict"]) == ([], "skipped")


@cache
def not_in_the_lock():
    lines = (ROOT / "requirements-action.lock").read_text().splitlines()
    locked = {"whyred", *(line.partition("==")[0] for line in lines)}
    return [
        module
        for module, names in metadata.packages_distributions().items()
        if not locked & {name.lower().replace("_", "-") for name in names}
    ]


async def whyred_action(environment):
    """The real command, which can import only what the Action installs."""
    hide = f"import sys; sys.modules.update(dict.fromkeys({not_in_the_lock()}))"
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-c", f"{hide}; import bot.cli; sys.exit(bot.cli.main(['action']))"),
        env=environment,
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    printed = (await process.communicate())[0].decode()
    assert process.returncode == 0, printed
    return printed


async def test_nothing_of_a_strangers_reaches_the_steps_log(site, github):
    text = "::error::x ##[stop-commands]y"
    log = job_with(text, f"ValueError: {text}", text, "verdict=passed", EXIT)
    pull = site.repo.open_pull(branch="##[error]z", fork=True)
    job = site.job(github.events.workflow_run(site.repo.run(pull, [log], workflow=text)))

    assert await whyred_action(job.environment) == "whyred: failed.\n"
    assert list(job.outputs) == ["verdict", "report", "report-file"]
    assert "##[" not in job.outputs["report"]
    assert json.loads(job.outputs["report"])["jobs"][0]["job"] == text


async def test_an_outage_does_not_fail_the_step(site, github, capsys):
    github.faults.add("error", times=None)

    job = await site.run(site.repo.open_pull(), failed())

    assert "502" in warnings(capsys)[0]
    assert job.outputs["verdict"] == "error"


async def test_off_a_runner_it_says_what_is_missing():
    assert "Not set: GITHUB_EVENT_NAME" in await whyred_action({})


@pytest.mark.parametrize("method", [None, "POST"])
async def test_a_blip_of_three_seconds_is_sat_out(site, github, capsys, method):
    # With the real backoff, the try that follows these failures comes after the blip has ended.
    failures = 3
    assert sum(DEFAULT_DELAYS.patience.backoff * 2**i for i in range(failures)) > 3
    pull = site.repo.open_pull()
    github.faults.add("error", method, times=failures)

    await site.run(pull, failed())

    assert HEADLINE in report_on(pull)
    assert site.check(pull.head_sha).annotations
    assert warnings(capsys) == []


@pytest.mark.parametrize(
    ("kind", "method", "status"),
    [
        ("secondary", "GET", 403),
        ("secondary", "POST", 403),
        ("dated", "GET", 429),
        ("dated", "GET", 503),
    ],
)
async def test_retry_after_is_waited_out(tmp_path, capsys, kind, method, status):
    clock = SkippingClock()
    async with StandIn(clock=clock) as github:
        site = Site(github, tmp_path)
        patience = replace(site.delays.patience, clock=clock, sleep=clock.sleep)
        site.delays = replace(site.delays, patience=patience)
        pull = site.repo.open_pull()
        github.faults.add(kind, method, seconds=60, status=status)

        job = await site.run(pull, failed())

    assert [call.status for call in job.calls].count(status) == 1
    assert 59 <= sum(clock.sleeps) <= 62
    assert HEADLINE in report_on(pull)
    assert warnings(capsys) == []


async def test_a_run_whose_large_pages_of_jobs_fail_is_reported(site):
    site.repo.most_jobs_a_page = 50
    pull = site.repo.open_pull()

    await site.run(pull, *(passed(f"shard {i}") for i in range(87)), failed())

    assert HEADLINE in report_on(pull)
