import json
import subprocess
import sys

import pytest

from bot.cli.remote_address import AddressError, GitHubAddress, parse_address
from bot.demo.github import FakeArtifact, FakeJob
from bot.github import PUBLIC_API
from tests.e2e.test_artifacts import MESSAGE, gradle, junit, uploading, zipped

HEADLINE = "KeyError: 'region'"
LOG = f"""\
2026-01-02T03:04:05.0000000Z ##[group]Run python -m shop
2026-01-02T03:04:05.0000000Z ##[endgroup]
2026-01-02T03:04:06.0000000Z Traceback (most recent call last):
2026-01-02T03:04:06.0000000Z   File "/home/runner/work/shop/shop/shop/tax.py", line 1, in rate_for
2026-01-02T03:04:06.0000000Z     rate = RATES[order['region']]
2026-01-02T03:04:06.0000000Z {HEADLINE}
2026-01-02T03:04:07.0000000Z ##[error]Process completed with exit code 1.
"""
ENTERPRISE = "https://git.example/api/v3"


@pytest.fixture(autouse=True)
def token(github, whyred, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", github.user_token())


def job_url(run, name):
    return f"{run.html_url}/job/{run.job(name).id}"


def lines(result):
    return [json.loads(line) for line in result.out.splitlines()]


async def test_a_pull_request_gets_the_apps_report_and_nothing_is_written(
    github, repo, whyred, tmp_path
):
    repo.run("main", [FakeJob("test (3.11)", "success")])
    pull = repo.open_pull(fork=True)
    repo.run(pull, [FakeJob("test (3.11)", log=LOG), FakeJob("test (3.12)", log=LOG)])
    repo.run(pull, [FakeJob("build", "success")], workflow="Docs")

    result = await whyred("diagnose", f"{repo.html_url}/pull/1/files", "--format", "markdown")

    assert result.status == 0
    assert "1 cause behind 2 failed jobs" in result.out and HEADLINE in result.out
    assert f"{repo.html_url}/blob/{pull.head_sha}/shop/tax.py#L1" in result.out
    assert "Reading CI" in result.err and "test (3.12)" in result.err
    assert {request.method for request in github.requests} == {"GET"}
    assert list(tmp_path.iterdir()) == []


async def test_a_run_is_compared_with_its_base_branch(repo, whyred):
    base = repo.run("main", [FakeJob("test", log=LOG)])
    run = repo.run(repo.open_pull(fork=True), [FakeJob("test", log=LOG)])

    result = await whyred("diagnose", run.html_url)

    assert HEADLINE in result.out and "\x1b" not in result.out
    assert f"Also fails on main: {job_url(base, 'test')}" in result.out


async def test_trouble_with_the_evidence_does_not_cost_the_report(github, repo, whyred):
    run = repo.run(repo.open_pull(), [FakeJob("test", log=LOG)])
    github.faults.add("error", path="/workflows/|/trees/", status=429, times=None)

    result = await whyred("diagnose", run.html_url)

    assert result.status == 0 and HEADLINE in result.out
    assert "Going without the base branch's run" in result.err


async def test_json_is_a_line_for_each_failed_job_of_the_attempt_named(repo, whyred):
    run = repo.run("main", [FakeJob("a", log=LOG), FakeJob("b", log=LOG), FakeJob("c", "success")])
    sources = [job_url(run, "a"), job_url(run, "b")]
    run.rerun([FakeJob("a", "success"), FakeJob("b", "success")])

    first = await whyred("diagnose", f"{run.html_url}/attempts/1", "--format", "json")
    latest = await whyred("diagnose", run.html_url, "--format", "json")

    assert [(line["schema"], line["source"]) for line in lines(first)] == [(1, s) for s in sources]
    assert lines(first)[0]["findings"][0]["headline"] == HEADLINE
    assert latest == (0, "", "No job has failed.\n")


async def test_a_jobs_address_reads_that_job_alone(github, repo, whyred):
    run = repo.run(
        "main",
        [FakeJob("a", log=LOG), FakeJob("b", log=LOG), FakeJob("c", "success"), FakeJob("d", None)],
    )

    failed = await whyred("diagnose", job_url(run, "b") + "?pr=1#step:2:3")
    passed = await whyred("diagnose", job_url(run, "c"), "--format", "json")
    passed_text = await whyred("diagnose", job_url(run, "c"))
    running = await whyred("diagnose", job_url(run, "d"))

    assert HEADLINE in failed.out and len(github.downloads) == 1
    assert lines(passed)[0]["verdict"] == "passed" and "passed" in passed_text.out.lower()
    assert running.status == 2 and "still running" in running.err


async def test_an_unfinished_run_shows_what_has_failed_so_far(repo, whyred):
    run = repo.run("main", [FakeJob("quick", log=LOG), FakeJob("slow", None)])

    result = await whyred("diagnose", run.html_url)

    assert HEADLINE in result.out and "slow is still running" in result.out


async def test_only_a_workflows_last_run_on_the_commit_is_read(github, repo, whyred):
    pull = repo.open_pull()
    repo.run(pull, [FakeJob("test", log=LOG)])
    repo.run(pull, [FakeJob("test", "success")])

    result = await whyred("diagnose", f"{repo.html_url}/pull/1")

    assert "passed" in result.out and github.downloads == []


async def test_a_broken_workflow_is_reported_under_its_run(repo, whyred):
    run = repo.run("main", conclusion="startup_failure")

    [line] = lines(await whyred("diagnose", run.html_url, "--format", "json"))

    assert (line["source"], line["findings"][0]["origin"]) == (run.html_url, "run")


async def test_an_expired_log_is_named_after_the_rest_is_reported(repo, whyred):
    run = repo.run("main", [FakeJob("old", log_expired=True), FakeJob("test", log=LOG)])

    result = await whyred("diagnose", run.html_url, "--format", "json")

    assert (result.status, len(lines(result))) == (2, 1)
    assert f"{job_url(run, 'old')}: The log has expired" in result.err


async def test_a_lost_runner_needs_no_log(repo, whyred):
    lost = "The hosted runner lost communication with the server."
    run = repo.run("main", [FakeJob("test", annotations=[lost])])

    result = await whyred("diagnose", run.html_url)

    assert result.status == 0 and "lost communication" in result.out


async def test_the_repositorys_config_applies_unless_another_is_given(repo, whyred, tmp_path):
    repo.commit({".github/whyred.yml": "redact: [region]"})
    (tmp_path / "mine.yml").write_text("rules: [{id: mine, pattern: KeyError, hint: Ask Maria.}]")
    run = repo.run("main", [FakeJob("test", log=LOG)])

    theirs = await whyred("diagnose", run.html_url)
    mine = await whyred("diagnose", run.html_url, "--config", "mine.yml")

    assert "KeyError" in theirs.out and "region" not in theirs.out
    assert HEADLINE in mine.out and "Ask Maria." in mine.out


async def test_a_given_config_skips_jobs_too(repo, whyred, tmp_path):
    (tmp_path / "mine.yml").write_text("skip: {jobs: [canary]}")
    run = repo.run("main", [FakeJob("test", log=LOG), FakeJob("canary", log=LOG)])

    result = await whyred("diagnose", run.html_url, "--config", "mine.yml")

    assert "CI / test" in result.out and "canary" not in result.out


async def test_a_jobs_name_cannot_drive_the_terminal(repo, whyred):
    run = repo.run("main", [FakeJob("te\x1b[2Jst\a", log=LOG)], workflow="C\x1b]0;title\aI")

    result = await whyred("diagnose", run.html_url)

    assert "CI / test" in result.out
    assert not {"\x1b", "\a"} & set(result.out + result.err)


@pytest.mark.parametrize(
    ("token", "private", "advice"),
    [
        ("", False, "GitHub gives out no log without a token"),
        ("", True, "not found, or private. Set GITHUB_TOKEN"),
        ("stale-token", False, "does not accept GITHUB_TOKEN"),
        ("stale-token\nmore", False, "GITHUB_TOKEN: holds characters"),
    ],
)
async def test_a_missing_or_bad_token_is_explained(
    repo, whyred, monkeypatch, token, private, advice
):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    repo.private = private

    result = await whyred("diagnose", repo.run("main", [FakeJob("test", log=LOG)]).html_url)

    assert result.status == 2 and advice in result.err
    assert "stale-token" not in result.out + result.err


async def test_an_address_on_another_site_is_never_contacted(github, whyred):
    result = await whyred("diagnose", f"{github.storage_url}/octo/shop/pull/1")

    assert result.status == 2 and "GITHUB_API_URL" in result.err
    assert github.requests == github.downloads == []


async def test_a_password_in_the_address_is_not_repeated(github, whyred):
    result = await whyred(
        "diagnose", github.url.replace("//", "//me:hunter2@") + "/octo/shop/pull/1"
    )

    assert result.status == 2 and "hunter2" not in result.err


@pytest.mark.parametrize(
    ("path", "address"),
    [
        ("actions/runs/7", GitHubAddress("run", "o/r.js", 7)),
        ("actions/runs/7/workflow?pr=3", GitHubAddress("run", "o/r.js", 7)),
        ("actions/runs/7/attempts/2/", GitHubAddress("run", "o/r.js", 7, 2)),
        ("actions/runs/7/job/9#step:3:14", GitHubAddress("job", "o/r.js", 9)),
        ("runs/9?check_suite_focus=true", GitHubAddress("job", "o/r.js", 9)),
        ("pull/3/checks", GitHubAddress("pull", "o/r.js", 3)),
    ],
)
def test_addresses_as_browsers_give_them(path, address):
    assert parse_address(f"https://WWW.github.com/o/r.js/{path}", PUBLIC_API) == address
    assert parse_address(f"https://git.example/o/r.js/{path}", ENTERPRISE) == address


@pytest.mark.parametrize(
    ("url", "api_url"),
    [
        ("https://github.com/o/r/issues/3", PUBLIC_API),
        ("https://github.com/o/r/pull/3x", PUBLIC_API),
        ("https://[broken/o/r/pull/3", PUBLIC_API),
        ("https://github.com.example/o/r/pull/3", PUBLIC_API),
        ("https://github.com/o/r/pull/3", ENTERPRISE),
        ("https://github.com/o/r/pull/3", "https://api.octo.ghe.com"),
    ],
)
def test_other_addresses_are_refused(url, api_url):
    with pytest.raises(AddressError):
        parse_address(url, api_url)


def test_neither_the_queue_nor_the_database_is_loaded():
    code = "import sys, bot.cli.remote; print({'dbos', 'sqlalchemy', 'aiohttp'} & set(sys.modules))"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("of_job", [False, True])
async def test_a_jobs_artifacts_are_linked_and_read(repo, whyred, of_job):
    results = FakeArtifact("test-results", zipped(junit()))
    run = repo.run("main", [uploading(gradle(), results)])

    result = await whyred("diagnose", job_url(run, "test") if of_job else run.html_url)

    assert MESSAGE in result.out
    assert f"Artifact test-results: {run.html_url}/artifacts/{results.id}" in result.out
