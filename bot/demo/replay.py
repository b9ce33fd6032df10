"""Play a scenario through the real server, against the stand-in GitHub."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.demo.github import FakeEvent, StandIn
from bot.demo.scenario import Scenario
from bot.report.text import counted
from bot.server.process import ServerError, ServerProcess

SITE = "https://github.example"
TIMEOUT_SECONDS = 1800
_ACCEPTED = 202


@dataclass(frozen=True)
class ReplayResult:
    """What the server posted to the stand-in GitHub."""

    comment: str | None
    check_titles: Sequence[str]
    annotations: Sequence[Mapping[str, Any]]


async def replay(scenario: Scenario, folder: Path, say: Callable[[str], None]) -> ReplayResult:
    """Deliver the scenario's webhooks to a new server, and return what it posts.

    The server keeps its database in `folder`. Raises ServerError.
    """
    say("Starting a stand-in GitHub and the real server, both on loopback")
    async with (
        StandIn(html_url=SITE) as github,
        ServerProcess(folder, **github.environment()) as server,
    ):
        repository = github.repository(scenario.repository, files=scenario.files())
        for workflow, jobs in scenario.on_main.items():
            repository.run("main", jobs, workflow=workflow)
        pull = repository.open_pull(files=scenario.changed)
        runs = [
            repository.run(pull, jobs, workflow=name) for name, jobs in scenario.on_pull.items()
        ]
        say(f"Delivering {counted(len(runs), 'signed workflow_run webhook')}")
        for run in runs:
            await _deliver(github, server, github.events.workflow_run(run))
        await server.idle(seconds=TIMEOUT_SECONDS)
        checks = repository.checks_at(pull.head_sha)
        return ReplayResult(
            comment=pull.app_comments[0].body if pull.app_comments else None,
            check_titles=[f"{check.name} ({check.conclusion}): {check.title}" for check in checks],
            annotations=[annotation for check in checks for annotation in check.annotations],
        )


async def _deliver(github: StandIn, server: ServerProcess, event: FakeEvent) -> None:
    status = await github.deliver(event, url=server.webhook_url)
    if status != _ACCEPTED:
        raise ServerError(f"the server answered the webhook with {status or 'nothing'}")
