"""The GitHub that the kept databases were made against. Its ids are in them, so never change one."""

from dataclasses import dataclass

from bot.demo.github import FakeEvent, FakePull, FakeRun, StandIn
from tests.harness.jobs import FILES, failed, running

STATES = ("failed", "delayed", "publishing", "analysing", "waiting")
"""How far the work for each pull request had come when the server was killed."""
REASONS = ("job", "again", "missed")
"""Why else an analysis was waiting. The oldest database has none of these."""


@dataclass
class Case:
    pull: FakePull
    run: FakeRun
    event: FakeEvent


def stand_in():
    return StandIn(html_url="https://github.com")


def populate(github):
    return {state: _case(github, state, 1000 * n) for n, state in enumerate(STATES + REASONS, 1)}


def _case(github, state, base):
    repository = github.repository(f"{state}/shop", files=FILES)
    repository.installation.id, repository.id = base + 1, base + 2
    repository.workflows["CI"] = base + 3
    _pin(repository, repository.branches["main"], base + 4)
    pull = repository.open_pull()
    _pin(repository, pull.head, base + 5)
    still_running = [running("lint")] if state == "job" else []
    run = repository.run(pull, [failed(error=f"KeyError: '{state}'"), *still_running])
    run.id = base + 6
    repository.runs = {run.id: run}
    run.latest.adopt(run.job("test"), base + 7)
    if state == "job":
        event = github.events.workflow_job(run, "test")
    elif state == "again":
        event = github.events.issue_comment(pull.comment("alice", "/whyred"))
    elif state == "missed":
        event = github.events.pull_request(pull, "opened")
    else:
        event = github.events.workflow_run(run)
    event.guid = f"delivery-{state}"
    return Case(pull, run, event)


def _pin(repository, commit, number):
    commit.sha = str(number) * 10
    repository.commits[commit.sha] = commit
