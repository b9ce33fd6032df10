"""Check that the repositories which ask for retries have the permission that those need."""

from collections.abc import AsyncIterator, Sequence

from bot.github import App, AppInfo, Installation, Repository
from bot.report.text import listed
from bot.server.doctor.result import DoctorResult
from bot.triage.concurrency import map_concurrently
from bot.triage.fetch.config import fetch_config

MAX_REPOSITORIES = 100
"""Each config costs three calls, so no more than this many are read in all."""
_MAX_NAMES_SHOWN = 5


async def check_retries(
    app: App, info: AppInfo, installations: Sequence[Installation], settings_url: str
) -> AsyncIterator[DoctorResult]:
    """Yield a failure for each installation that has `retry: true` and lacks `actions: write`."""
    room = MAX_REPOSITORIES
    for installation in installations:
        if not room or installation.suspended_at or can_rerun(installation):
            continue
        repositories = [
            app.repository(installation.id, repository.id, repository.full_name)
            for repository in await app.repositories(installation.id, limit=room)
        ]
        room -= len(repositories)
        if names := await _asking_for_retries(repositories):
            remedy = f"Its owner accepts new permissions at {installation.html_url}."
            if not can_rerun(info):
                remedy = f"Grant that at {settings_url}/permissions. {remedy}"
            message = f"`retry: true` in {listed(names, _MAX_NAMES_SHOWN)} needs actions: write"
            yield DoctorResult("fail", "retry", message, remedy)


def can_rerun(holder: AppInfo | Installation) -> bool:
    return holder.permissions.get("actions") == "write"


async def _asking_for_retries(repositories: Sequence[Repository]) -> list[str]:
    configs = await map_concurrently(repositories, fetch_config)
    return [
        repository.full_name
        for repository, loaded in zip(repositories, configs, strict=True)
        if loaded.config.retry
    ]
