"""Workflow runs, jobs and check runs, and the layer of a repository that holds them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path

from bot.demo.github.git import GitRepository
from bot.demo.github.objects import FakeApp, Json, new_id, now
from bot.demo.github.pulls import FakePull, RepositoryWithPulls

Log = bytes | str | Path | Callable[[], Iterable[bytes]]
"""A job's log. A file is streamed, and so is a function, which is called for each download."""


@dataclass
class FakeStep:
    name: str
    conclusion: str | None = "success"
    _: KW_ONLY
    number: int | None = None
    """The step's number, which defaults to its position in the job."""
    started_at: str | None = None
    completed_at: str | None = None


@dataclass(eq=False)
class FakeArtifact:
    name: str
    content: bytes = field(repr=False)
    """A zip, or a single file that was uploaded as it is."""
    expired: bool = False
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)


@dataclass(eq=False)
class FakeJob:
    """A job. A run stores a copy of it with an id and times, which `run.job(name)` returns."""

    name: str
    conclusion: str | None = "failure"
    """The conclusion is None while the work is in progress."""
    _: KW_ONLY
    log: Log | None = field(default=None, repr=False)
    """Without a log the API answers 404, as it does after a lost runner."""
    log_expired: bool = False
    """Whether the API answers 410 for the log."""
    steps: Sequence[FakeStep] = ()
    annotations: Sequence[str | Json] = ()
    """Each item is the message of a failure, or any fields of an annotation."""
    artifacts: Sequence[FakeArtifact] = ()
    """What the job uploaded. The API lists these under the run, and only the log names the job."""
    labels: Sequence[str] = ("ubuntu-latest",)
    """A job without labels and steps stands for a test reporter's check run among the jobs."""
    id: int = 0
    check_run_id: int = 0
    started_at: datetime | None = None
    completed_at: datetime | None = None


@dataclass(eq=False)
class FakeAttempt:
    run: "FakeRun" = field(repr=False)
    number: int
    started_at: datetime
    jobs: list[FakeJob] = field(default_factory=list)
    conclusion: str | None = None
    """The conclusion is None while the work is in progress."""

    @property
    def status(self) -> str:
        return "completed" if self.conclusion else "in_progress"

    @property
    def updated_at(self) -> datetime:
        return max([self.started_at, *(job.completed_at for job in self.jobs if job.completed_at)])

    def record(self, jobs: Iterable[FakeJob], conclusion: str | None) -> None:
        """Add these jobs, replacing any of the same name, and set the attempt's conclusion.

        Unless `conclusion` is given, it follows from the jobs.
        """
        index_by_name = {job.name: index for index, job in enumerate(self.jobs)}
        for job in jobs:
            ended_at = max(now(), self.started_at) if job.conclusion else None
            timed_job = replace(
                job,
                started_at=job.started_at or self.started_at,
                completed_at=job.completed_at or ended_at,
            )
            if (index := index_by_name.get(job.name)) is None:
                self.jobs.append(self.adopt(timed_job))
            else:
                self.jobs[index] = self.adopt(timed_job, self.jobs[index].id)
        self.conclusion = conclusion or _overall_conclusion({job.conclusion for job in self.jobs})

    def adopt(self, job: FakeJob, job_id: int | None = None) -> FakeJob:
        """Give the job its ids, and register it in the repository so that the API finds it."""
        repo = self.run.repo
        job.id = job_id or new_id()
        job.check_run_id = new_id() if repo.site.enterprise else job.id
        repo.jobs[job.id] = repo.jobs_by_check[job.check_run_id] = (self, job)
        return job


@dataclass(eq=False)
class FakeRun:
    repo: "RepositoryWithRuns" = field(repr=False)
    head_repo: GitRepository = field(repr=False)
    workflow: str
    workflow_id: int
    event: str
    head_sha: str
    head_branch: str
    number: int
    id: int = field(default_factory=new_id)
    created_at: datetime = field(default_factory=now)
    attempts: list[FakeAttempt] = field(default_factory=list)
    title: str = ""
    """The title of the run's pull request, or the subject of its commit."""
    run_name: str | None = None
    """A workflow's `run-name` takes the place of both the title and the run's name."""
    path: str | None = None
    """The path of the workflow's file, if it does not follow from the workflow's name."""
    rerun_requests: int = 0
    """The number of re-runs requested through the API. Each starts an attempt for `finish`."""

    @property
    def latest(self) -> FakeAttempt:
        return self.attempts[-1]

    @property
    def html_url(self) -> str:
        return f"{self.repo.html_url}/actions/runs/{self.id}"

    @property
    def artifacts(self) -> list[FakeArtifact]:
        """The uploads of all attempts, each once."""
        jobs = (job for attempt in self.attempts for job in attempt.jobs)
        return list(dict.fromkeys(artifact for job in jobs for artifact in job.artifacts))

    def job(self, name: str) -> FakeJob:
        """Return the job of this name in the latest attempt."""
        return next(job for job in self.latest.jobs if job.name == name)

    def finish(self, jobs: Iterable[FakeJob] = (), *, conclusion: str | None = None) -> None:
        """Record the results of the jobs that were still running."""
        self.latest.record(jobs, conclusion)

    def rerun(
        self, jobs: Iterable[FakeJob], *, conclusion: str | None = None, at: datetime | None = None
    ) -> FakeAttempt:
        """Run these jobs again. As on GitHub, the rest get new ids and keep their old times."""
        earlier = self.latest
        started = max(at or now(), earlier.updated_at + timedelta(seconds=1))
        attempt = FakeAttempt(self, earlier.number + 1, started)
        attempt.jobs = [attempt.adopt(replace(job)) for job in earlier.jobs]
        attempt.record(jobs, conclusion)
        self.attempts.append(attempt)
        return attempt


@dataclass(eq=False)
class FakeCheckRun:
    """A check run created through the API. Annotations and actions are stored as they were sent."""

    repo: "RepositoryWithRuns" = field(repr=False)
    name: str
    head_sha: str
    id: int = field(default_factory=new_id)
    status: str = "queued"
    conclusion: str | None = None
    external_id: str = ""
    title: str | None = None
    summary: str | None = None
    text: str | None = None
    annotations: list[Json] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    started_at: datetime = field(default_factory=now)
    edits: int = 0
    app: FakeApp | None = None
    """The App that created the check run, or None for whyred's."""
    filed_under: FakeAttempt | None = field(default=None, repr=False)
    """A check run made with a workflow's token joins the suite of the commit's first run."""

    @property
    def is_hidden(self) -> bool:
        """Whether a new attempt has replaced the check run's suite. The API still lists it then."""
        return self.filed_under is not None and self.filed_under is not self.filed_under.run.latest


@dataclass(eq=False, repr=False)
class RepositoryWithRuns(RepositoryWithPulls):
    workflows: dict[str, int] = field(default_factory=dict)
    """The id of each workflow, by name."""
    runs: dict[int, FakeRun] = field(default_factory=dict)
    jobs: dict[int, tuple[FakeAttempt, FakeJob]] = field(default_factory=dict)
    jobs_by_check: dict[int, tuple[FakeAttempt, FakeJob]] = field(default_factory=dict)
    check_runs: list[FakeCheckRun] = field(default_factory=list)
    """The check runs that were created through the API, oldest first."""

    def run(
        self,
        on: FakePull | str,
        jobs: Iterable[FakeJob] = (),
        *,
        workflow: str = "CI",
        event: str | None = None,
        conclusion: str | None = None,
        head_sha: str | None = None,
        run_name: str | None = None,
        at: datetime | None = None,
    ) -> FakeRun:
        """Run a workflow on a pull request or on a branch, at its head unless told otherwise.

        The conclusion follows from the jobs; a job without one leaves the run in progress.
        `event="merge_group"` puts the pull request on a temporary commit, as the queue does.
        """
        if isinstance(on, FakePull) and event == "merge_group":
            queue = f"gh-readonly-queue/{on.base}/pr-{on.number}-{self.branches[on.base].sha}"
            self.commit(on.head.files, branch=queue)
            on = queue
        title = "Change"
        if isinstance(on, FakePull):
            source, branch, sha = on.head_repo, on.branch, on.head_sha
            event = event or "pull_request"
            if event.startswith("pull_request"):
                title = on.title
        else:
            source, branch, sha = self, on, self.branches[on].sha
            event = event or "push"
        workflow_id = self.workflows.setdefault(workflow, new_id())
        number = 1 + sum(run.workflow_id == workflow_id for run in self.runs.values())
        run = FakeRun(self, source, workflow, workflow_id, event, head_sha or sha, branch, number)
        run.title = title
        run.run_name = run_name
        run.created_at = at or run.created_at
        run.attempts.append(FakeAttempt(run, 1, run.created_at))
        run.finish(jobs, conclusion=conclusion)
        self.runs[run.id] = run
        return run

    def artifact(self, artifact_id: int) -> FakeArtifact | None:
        artifacts = (artifact for run in self.runs.values() for artifact in run.artifacts)
        return next((artifact for artifact in artifacts if artifact.id == artifact_id), None)

    def checks_at(self, sha: str) -> list[FakeCheckRun]:
        """Return the check runs that the commit's page shows: each app's latest of each name."""
        at_commit = (check for check in self.check_runs if check.head_sha == sha)
        latest = {(check.app, check.name): check for check in at_commit}.values()
        return [check for check in latest if not check.is_hidden]


def _overall_conclusion(job_conclusions: set[str | None]) -> str | None:
    if None in job_conclusions:
        return None
    for conclusion in ("failure", "timed_out", "cancelled"):
        if conclusion in job_conclusions:
            return conclusion
    return "success"
