"""A repository that has whyred's workflow. Each event gets a job that starts with nothing."""

from dataclasses import replace
from datetime import timedelta

from bot.action.delays import DEFAULT_DELAYS, ActionDelays
from bot.cli.action import act
from bot.demo.github.runner import PERMISSIONS, RunnerJob
from bot.report.markdown.comment import MARKER
from bot.report.markdown.replies import REPLY_MARKER
from bot.triage.context import Delays
from bot.triage.events import ACTIONS_LOGIN
from tests.harness.jobs import FILES, failed, passed, running
from tests.harness.project import AUTHOR, WRITER

SHORT_DELAYS = ActionDelays(
    patience=replace(DEFAULT_DELAYS.patience, backoff=0.001),
    triage=Delays(ask_again=(0.01, 0.02, 300), ask_for_retry_again=0.02),
)


def comments_on(pull, marker=MARKER):
    return [
        comment
        for comment in pull.comments
        if comment.author == ACTIONS_LOGIN and comment.body.startswith(marker)
    ]


def report_on(pull):
    (comment,) = comments_on(pull)
    return comment.body.partition("\n\n<!-- whyred:made-from")[0]


def reply_on(pull):
    (comment,) = comments_on(pull, REPLY_MARKER)
    return comment.body


class Site:
    def __init__(self, github, folder, name="octo/shop"):
        self.github = github
        self.folder = folder
        self.repo = github.repository(name, files=FILES)
        self.repo.collaborators[WRITER] = "write"
        self.permissions = dict(PERMISSIONS)
        self.variables = {}
        self.delays = SHORT_DELAYS

    def job(self, event):
        job = RunnerJob(self.repo, event, self.folder, self.permissions)
        job.environment |= self.variables
        return job

    async def handle(self, event):
        job, before = self.job(event), len(self.github.requests)
        await act(job.environment, self.delays)
        job.calls = self.github.requests[before:]
        return job

    async def completed(self, run):
        return await self.handle(self.github.events.workflow_run(run))

    async def run(self, on, *jobs, **options):
        return await self.completed(self.repo.run(on, jobs, **options))

    async def one_red_of_eight(self, pull, place):
        """End eight workflows in turn, with CI failing at index `place`. Return whyred's jobs."""
        names = [f"Green {number}" for number in range(7)]
        names.insert(place, "CI")
        jobs = []
        for run in [self.repo.run(pull, [running()], workflow=name) for name in names]:
            run.finish([failed() if run.workflow == "CI" else passed()])
            jobs.append(await self.completed(run))
        return jobs

    async def say(self, pull, body, by=AUTHOR):
        return await self.handle(self.github.events.issue_comment(pull.comment(by, body)))

    def configure(self, text):
        self.repo.commit({".github/whyred.yml": text})

    def check(self, sha):
        return next(
            (check for check in reversed(self.repo.check_runs) if check.head_sha == sha), None
        )

    def wait(self, seconds=5):
        """Move all that has happened into the past: GitHub's times are whole seconds."""
        attempts = [attempt for run in self.repo.runs.values() for attempt in run.attempts]
        jobs = [job for attempt in attempts for job in attempt.jobs]
        things = [*self.repo.runs.values(), *attempts, *jobs]
        things += [comment for pull in self.repo.pulls.values() for comment in pull.comments]
        for thing in things:
            for name, value in vars(thing).items():
                if name.endswith("_at") and value:
                    setattr(thing, name, value - timedelta(seconds=seconds))
