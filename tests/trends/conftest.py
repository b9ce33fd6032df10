from dataclasses import replace
from datetime import timedelta

import pytest

from bot.demo.github.objects import now
from bot.github import Patience, TokenClient
from bot.trends import gather
from tests.harness.jobs import FILES


class Past:
    """A repository whose runs are placed by how many hours ago they began."""

    def __init__(self, github, cache):
        self.github, self.cache, self.now = github, cache, now()
        self.repo = github.repository("octo/shop", files=FILES)
        self.token = github.user_token()

    def ago(self, hours):
        return self.now - timedelta(hours=hours)

    def run(self, hours, on, *jobs, minutes=10, **options):
        return self.repo.run(on, self._timed(hours, jobs, minutes), at=self.ago(hours), **options)

    def push(self, hours, *jobs, **options):
        self.repo.commit()
        return self.run(hours, "main", *jobs, **options)

    def rerun(self, hours, run, *jobs):
        run.rerun(self._timed(hours, jobs, 10), at=self.ago(hours))

    def delete_runs_before(self, hours):
        """As GitHub does after the retention period. The other runs keep their numbers."""
        for run in list(self.repo.runs.values()):
            if run.created_at < self.ago(hours):
                del self.repo.runs[run.id]

    def downloads(self):
        return sum(call.path.endswith("/logs") for call in self.github.requests)

    async def trends(self, **options):
        async with TokenClient(
            self.token, self.github.api_url, patience=Patience(attempts=1)
        ) as client:
            return await gather(client.repository("octo/shop"), **{"cache": self.cache, **options})

    def _timed(self, hours, jobs, minutes):
        end = self.ago(hours) + timedelta(minutes=minutes)
        return [replace(job, started_at=self.ago(hours), completed_at=end) for job in jobs]


@pytest.fixture
def past(github, tmp_path):
    return Past(github, tmp_path / "trends")
