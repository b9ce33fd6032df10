"""Reading the attempts that have something to tell, the most telling first, each only once."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from bot.config import LoadedConfig
from bot.github import BadCredentials, GitHubError, WorkflowJob, WorkflowRun
from bot.trends.budget import Budget, Stopped
from bot.trends.cache import Cache
from bot.trends.records import Attempt, Found, ReadJob, causes_in
from bot.triage.analyse.job import diagnose_job
from bot.triage.analyse.plan import Plan, plan_for
from bot.triage.concurrency import map_concurrently
from bot.triage.context import Context
from bot.triage.recording import FAILED, is_finished, is_trusted, may_have_failed

IsForgotten = Callable[[WorkflowRun], Awaitable[bool]]
"""Whether `/whyred forget` has deleted the findings of this attempt."""


@dataclass(slots=True)
class ReadRun:
    run: WorkflowRun
    """Its latest attempt, under its workflow's name."""
    attempts: dict[int, Attempt] = field(default_factory=dict)
    """Those that have been read, by number."""
    missed: bool = False
    """An attempt that was wanted could not be read."""

    @property
    def failed_jobs(self) -> Iterator[tuple[Attempt, ReadJob]]:
        return ((each, job) for _, each in sorted(self.attempts.items()) for job in each.jobs)

    @property
    def result(self) -> str:
        """Of the latest attempt: `passed`, `failed`, or another word if it has none."""
        if latest := self.attempts.get(self.run.attempt):
            return latest.outcome
        return result_of(self.run)

    @property
    def has_result(self) -> bool:
        """One of its attempts is known to have passed or failed."""
        outcomes = (self.result, *(attempt.outcome for attempt in self.attempts.values()))
        return any(outcome in ("passed", "failed") for outcome in outcomes)

    @property
    def past_limit(self) -> int:
        return sum(attempt.past_limit for attempt in self.attempts.values())

    @property
    def has_failed(self) -> bool:
        return self.result == "failed" or any(a.outcome == "failed" for a in self.attempts.values())


def result_of(run: WorkflowRun) -> str:
    return "failed" if run.conclusion in FAILED else "passed" * (run.conclusion == "success")


def repeats_of(run: WorkflowRun) -> tuple[object, ...]:
    """The same for runs that test the same code. A pull request's are each merged anew."""
    if not is_trusted(run):
        return (run.id,)
    return run.workflow_id, run.event, run.head_branch, run.head_sha


@dataclass(frozen=True, slots=True)
class Reader:
    context: Context
    settings: LoadedConfig
    cache: Cache
    budget: Budget
    now: datetime
    is_forgotten: IsForgotten | None = None

    async def read(
        self, runs: Sequence[WorkflowRun], progress: Callable[[int, int], None]
    ) -> list[ReadRun]:
        """`runs` are newest first, and so is the result."""
        found = {run.id: ReadRun(run) for run in runs}
        wanted, done = _wanted(runs), 0

        async def one(run: WorkflowRun) -> None:
            nonlocal done
            await self._read_run(found[run.id])
            progress(done := done + 1, len(wanted))

        await map_concurrently(wanted, one)
        return list(found.values())

    async def _read_run(self, read: ReadRun) -> None:
        run, kept = read.run, self.cache.get(read.run.id)
        read.attempts = kept.attempts
        for number in range(1, run.attempt + is_finished(run)):
            if number in kept.attempts and kept.attempts[number].is_final:
                continue
            try:
                await self._read_attempt(read, number, partial(self.cache.put, run.id, kept))
            except BadCredentials:
                self.budget.stopped = "GitHub no longer accepts the token"
                read.missed = True
            except (Stopped, GitHubError) as error:
                self.budget.note(failed=isinstance(error, GitHubError))
                read.missed = True

    async def _read_attempt(self, read: ReadRun, number: int, keep: Callable[[], None]) -> None:
        github, scanner, run = self.context.github, self.context.process.scanner, read.run
        if number != run.attempt:
            run = await self.budget.spend(partial(github.run, run.id, number))
        config, limit = self.settings.config, scanner.limits.jobs_per_run
        plan = await self.budget.spend(partial(plan_for, github, run, config, limit))
        before = read.attempts[number].jobs if number in read.attempts else []
        known = {job.id: job for job in before if job.final}
        jobs = [job for job in plan.jobs if not _is_carried_over(job, run)]
        waiting = {record.id: record for record in plan.record.jobs}
        if jobs and await self._is_forgotten(run):
            deleted = {job.id: replace(waiting[job.id], unread="forgotten") for job in jobs}
            known = {job.id: ReadJob.of(job, deleted[job.id], self.now) for job in jobs}
        attempt = read.attempts[number] = _attempt(run, plan, self.now)
        attempt.jobs += [known.get(j.id) or ReadJob.of(j, waiting[j.id], self.now) for j in jobs]
        if not jobs:
            self.budget.note(failed=False)
        try:
            for place, job in enumerate(jobs):
                if job.id not in known:
                    attempt.jobs[place] = await self._read_job(job, plan)
            if plan.was_called_off and not any(job.causes or job.unread for job in attempt.jobs):
                attempt.outcome = "silent"
        finally:
            keep()

    async def _is_forgotten(self, run: WorkflowRun) -> bool:
        if self.is_forgotten is None:
            return False
        return await self.budget.spend(partial(self.is_forgotten, run))

    async def _read_job(self, job: WorkflowJob, plan: Plan) -> ReadJob:
        examine = partial(
            diagnose_job,
            self.context.github,
            job,
            self.context.process.scanner,
            self.settings,
            annotations=plan.annotations.get(job.id),
            read_log=job.id not in plan.without_log,
        )
        record = await self.budget.spend(examine)
        self.budget.note(failed=record.unread == "download")
        return ReadJob.of(job, record, self.now)


def _wanted(runs: Sequence[WorkflowRun]) -> list[WorkflowRun]:
    """Failures and the passes that followed one, then cancelled runs, of which few timed out."""
    failing, mending = set(), set()
    for run in reversed(runs):
        if may_have_failed(run):
            failing.add(repeats_of(run))
        elif run.conclusion == "success" and repeats_of(run) in failing:
            failing.remove(repeats_of(run))
            mending.add(run.id)
    wanted = (r for r in runs if may_have_failed(r) or r.attempt > 1 or r.id in mending)
    return sorted(wanted, key=lambda run: run.conclusion == "cancelled" and run.attempt == 1)


def _is_carried_over(job: WorkflowJob, run: WorkflowRun) -> bool:
    started = job.started_at and run.started_at and job.started_at < run.started_at
    return run.attempt > 1 and bool(started)


def _attempt(run: WorkflowRun, plan: Plan, now: datetime) -> Attempt:
    """Without the jobs that are to be read."""
    record, ended = plan.record, run.updated_at or now
    outcomes = [job.outcome for job in record.jobs]
    # An attempt that waited for approval never ran.
    is_silent = record.outcome == "pending" or ("ignored" in outcomes and not plan.jobs)
    attempt = Attempt(
        number=run.attempt,
        outcome="silent" if is_silent else record.outcome,
        url=f"{run.html_url}/attempts/{run.attempt}",
        ended_at=ended,
        passed={job.name: job.url for job in record.jobs if job.outcome == "passed"},
        past_limit=outcomes.count("unanalysed"),
    )
    if attempt.outcome == "failed" and not plan.jobs:
        causes = causes_in(record.diagnosis) or (Found(),)
        attempt.jobs = [ReadJob(url=attempt.url, started_at=ended, ended_at=ended, causes=causes)]
    return attempt
