"""The GitHub that the kept databases were made against. Its ids are in them, so never change one."""

from dataclasses import dataclass

from bot.demo.github import Event, FakePull, FakeRun, StandIn
from tests.harness.jobs import FILES, failed

STATES = ("failed", "delayed", "publishing", "analysing", "waiting")
"""How far the work for each pull request had come when the server was killed."""


@dataclass
class Case:
    pull: FakePull
    run: FakeRun
    event: Event


def stand_in():
    return StandIn(html_url="https://github.com")


def populate(github):
    return {state: _case(github, state, 1000 * n) for n, state in enumerate(STATES, 1)}


def _case(github, state, base):
    repository = github.repository(f"{state}/shop", files=FILES)
    repository.installation.id, repository.id = base + 1, base + 2
    repository.workflows["CI"] = base + 3
    _pin(repository, repository.branches["main"], base + 4)
    pull = repository.open_pull()
    _pin(repository, pull.head, base + 5)
    run = repository.run(pull, [failed(error=f"KeyError: '{state}'")])
    run.id = base + 6
    repository.runs = {run.id: run}
    run.latest.adopt(run.job("test"), base + 7)
    event = github.events.workflow_run(run)
    event.guid = f"delivery-{state}"
    return Case(pull, run, event)


def _pin(repository, commit, number):
    commit.sha = str(number) * 10
    repository.commits[commit.sha] = commit
