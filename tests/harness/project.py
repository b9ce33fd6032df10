"""One repository on the stand-in, with what people and workflows do there."""

import sqlite3
from contextlib import closing

import pytest

from bot.report.markdown.comment import MARKER
from bot.report.markdown.replies import REPLY_MARKER
from tests.harness.jobs import FILES
from tests.waiting import eventually

ON_SERVER = pytest.mark.asyncio(loop_scope="session")

AUTHOR, WRITER, STRANGER = "alice", "maria", "mallory"


def report_on(pull):
    """The pull request's one report comment, or None."""
    return _only(pull, MARKER)


def reply_on(pull):
    return _only(pull, REPLY_MARKER)


def _only(pull, marker):
    found = [comment for comment in pull.app_comments if comment.body.startswith(marker)]
    assert len(found) <= 1, f"{len(found)} comments hold {marker}"
    return found[0] if found else None


class Project:
    """Each coroutine returns when the server has done all that is due."""

    def __init__(self, github, server, full_name):
        self.github = github
        self.server = server
        self.repo = github.repository(full_name, files=FILES)
        self.repo.collaborators[WRITER] = "write"

    def beside(self, name):
        """Another repository of the same installation."""
        return Project(self.github, self.server, f"{self.repo.owner}/{name}")

    def open_pull(self, **options):
        return self.repo.open_pull(**{"author": AUTHOR, **options})

    def configure(self, text):
        self.repo.commit({".github/whyred.yml": text})

    async def deliver(self, *events):
        for event in events:
            assert await self.github.deliver(event) in (200, 202)
        await self.settle()

    async def settle(self):
        await self.server.idle(delayed=False)

    async def skip_delays(self):
        """Make the repository's delayed tasks due now, and wait until they are done."""
        ours = "status = 'DELAYED' AND json_extract(attributes, '$.repository') = ?"
        self.sql(
            f"UPDATE workflow_status SET delay_until_epoch_ms = 1 WHERE {ours}", self.repo.full_name
        )
        due = f"SELECT 1 FROM workflow_status WHERE delay_until_epoch_ms = 1 AND {ours}"
        await eventually(lambda: not self.sql(due, self.repo.full_name))
        await self.settle()

    async def until_running(self, tasks):
        async def are_running():
            return (await self.server.metrics())['whyred_queue_depth{state="running"}'] >= tasks

        await eventually(are_running)

    async def completed(self, *runs, attempt=None):
        await self.deliver(*(self.github.events.workflow_run(run, attempt=attempt) for run in runs))

    async def run(self, on, *jobs, **options):
        run = self.repo.run(on, jobs, **options)
        await self.completed(run)
        return run

    async def rerun(self, run, *jobs):
        run.rerun(jobs)
        await self.completed(run)

    async def changed(self, pull, action):
        await self.deliver(self.github.events.pull_request(pull, action))

    async def say(self, pull, body, by=AUTHOR):
        comment = pull.comment(by, body)
        await self.deliver(self.github.events.issue_comment(comment))
        return comment

    def check(self, sha):
        """The check run that the commit's page shows, or None."""
        checks = self.repo.checks_at(sha)
        assert len(checks) <= 1
        return checks[0] if checks else None

    def annotated(self, sha, level="failure"):
        """Where it marks a failure. A changed line gets a notice."""
        notes = (note for note in self.check(sha).annotations if note["annotation_level"] == level)
        return [(note["path"], note["start_line"]) for note in notes]

    def link_to(self, run, name):
        return f"{run.html_url}/job/{run.job(name).id}"

    def calls(self):
        return [call for call in self.github.requests if call.repository == self.repo.full_name]

    def writes(self):
        return [call for call in self.calls() if call.is_write]

    def downloads(self):
        """The ids of the jobs whose logs were asked for, in order."""
        paths = (call.path.split("/") for call in self.calls())
        return [int(path[-2]) for path in paths if path[-1] == "logs"]

    def errors(self):
        """Logged errors, and retries after anything but an outage of GitHub's."""
        own = [line for line in self.server.logs() if line.get("repository") == self.repo.full_name]
        return [line for line in own if line["level"] == "error" or "exception" in line]

    def rows(self, table):
        column = "id" if table == "repositories" else "repository_id"
        return self.sql(f"SELECT * FROM {table} WHERE {column} = ?", self.repo.id)

    def sql(self, statement, *values):
        path = self.server.folder / "whyred.db"
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as database:
            return database.execute(statement, values).fetchall()

    def everything_kept(self):
        """The bytes of every file that the server has written: tables, queue and log."""
        files = (path for path in self.server.folder.iterdir() if path.is_file())
        return b"".join(path.read_bytes() for path in files).decode(errors="replace")

    def everything_posted(self):
        return repr([call.body for call in self.writes()])
