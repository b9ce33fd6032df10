"""Choosing the attempts to read, and having `read_attempt` read them within the budget."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.github import BadCredentials, GitHubError, WorkflowRun
from bot.trends.attempts import RunWithAttempts, failed_jobs_of
from bot.trends.budget import CallBudget, ReadingStopped
from bot.trends.cache import AttemptCache
from bot.trends.store import WriteThroughStore
from bot.triage.analyse.attempt import RefetchOptions, read_attempt
from bot.triage.concurrency import MAX_CONCURRENT_CALLS, map_concurrently
from bot.triage.context import Context
from bot.triage.flakes import CodeUnderTest, code_under_test
from bot.triage.hooks import Listener
from bot.triage.recording import is_finished, is_trusted, may_have_failed
from bot.triage.records import JobRecord, RunRecord

LOG_LAG_SECONDS = 3600
"""A log that is missing this soon after its job's end may still appear."""
CALLS_PER_JOB = 2
"""A failed job costs a call for its log, and may cost one for its annotations."""

IsForgotten = Callable[[WorkflowRun], Awaitable[bool]]
"""A function that tells whether `/whyred forget` has deleted the findings of an attempt."""


@dataclass(frozen=True, slots=True)
class RunReader:
    """Reads the attempts that the cache lacks. A run that cannot be read is marked incomplete."""

    context: Context
    cache: AttemptCache
    budget: CallBudget
    is_forgotten: IsForgotten | None = None

    async def read(
        self, runs: Sequence[WorkflowRun], progress: Callable[[int, int], None] = lambda *_: None
    ) -> list[RunWithAttempts]:
        """Return all the runs, with the attempts that matter.

        `runs` must be newest first, and the result keeps that order.
        """
        entries = {run.id: RunWithAttempts(run) for run in runs}
        to_read = _runs_worth_reading(runs)
        done = 0

        async def read_and_count(run: WorkflowRun) -> None:
            nonlocal done
            await self._read_run(entries[run.id])
            done += 1
            progress(done, len(to_read))

        await map_concurrently(to_read, read_and_count)
        return list(entries.values())

    async def _read_run(self, entry: RunWithAttempts) -> None:
        run = entry.run
        entry.attempts = {attempt.attempt: attempt for attempt in self.cache.load(run.id)}
        last_ended = run.attempt if is_finished(run) else run.attempt - 1
        for number in range(1, last_ended + 1):
            if number in entry.attempts and _is_final(entry.attempts[number]):
                continue
            try:
                await self._update_attempt(entry, number)
            except BadCredentials:
                self.budget.stop_reason = "GitHub no longer accepts the token"
                entry.is_incomplete = True
            except (ReadingStopped, GitHubError) as error:
                self.budget.record_result(failed=isinstance(error, GitHubError))
                entry.is_incomplete = True

    async def _update_attempt(self, entry: RunWithAttempts, number: int) -> None:
        """Read an attempt into `entry` and the cache. After an error, both hold what was read."""
        run = entry.run
        if number != run.attempt:
            run = await self.budget.spend(partial(self.context.github.run, run.id, number))
        cached = entry.attempts.get(number)
        refetch = RefetchOptions(lagging=cached is not None and _has_lagging_log(cached))
        is_forgotten = partial(self._is_forgotten, run)
        store = WriteThroughStore(self.cache, entry.attempts.values(), is_forgotten)
        context = replace(self.context, store=store, listener=_DownloadListener(self.budget))
        read_so_far: RunRecord | None = None

        def on_progress(attempt: RunRecord) -> None:
            nonlocal read_so_far
            read_so_far = attempt
            self._check_budget_for_jobs(attempt)

        try:
            attempt = await self.budget.spend(
                partial(read_attempt, context, run, refetch, on_progress=on_progress)
            )
        except (ReadingStopped, GitHubError):
            # The jobs that are known to have failed count, even with their logs unread.
            if read_so_far:
                await store.save_run(read_so_far)
            raise
        else:
            if not is_finished(run):
                # This earlier attempt waited for approval, and will never run.
                await store.save_run(replace(attempt, outcome="silent"))
            if not attempt.failed_jobs:
                self.budget.record_result(failed=False)
        finally:
            entry.attempts = {stored.attempt: stored for stored in store.runs.values()}

    def _check_budget_for_jobs(self, attempt: RunRecord) -> None:
        """Raise ReadingStopped if the attempt has logs left to read, and the budget is spent."""
        waiting = sum(job.unread == "waiting" for job in attempt.jobs)
        if waiting:
            # Jobs that are already being read cannot be stopped, so allow for the calls that they
            # will still make.
            other_jobs = MAX_CONCURRENT_CALLS * (min(waiting, MAX_CONCURRENT_CALLS) - 1)
            self.budget.check(calls_under_way=CALLS_PER_JOB * other_jobs)

    async def _is_forgotten(self, run: WorkflowRun) -> bool:
        if self.is_forgotten is None:
            return False
        return await self.budget.spend(partial(self.is_forgotten, run))


class _DownloadListener(Listener):
    """Tells the budget whether each log could be downloaded."""

    def __init__(self, budget: CallBudget) -> None:
        self._budget = budget

    def diagnosed(self, job: JobRecord) -> None:
        self._budget.record_result(failed=job.unread == "download")


def _runs_worth_reading(runs: Sequence[WorkflowRun]) -> list[WorkflowRun]:
    """Return the runs that may have failed, were re-run, or passed on code that had just failed.

    `runs` are newest first. Cancelled runs are put last, because few of them timed out.
    """
    failing_code: set[CodeUnderTest] = set()
    passed_after_failure: set[int] = set()
    for run in reversed(runs):
        code = _code_of(run)
        if may_have_failed(run):
            failing_code.add(code)
        elif run.conclusion == "success" and code in failing_code:
            failing_code.remove(code)
            passed_after_failure.add(run.id)
    first, last = [], []
    for run in runs:
        if run.conclusion == "cancelled" and run.attempt == 1 and is_finished(run):
            last.append(run)
        elif may_have_failed(run) or run.attempt > 1 or run.id in passed_after_failure:
            first.append(run)
    return first + last


def _code_of(run: WorkflowRun) -> CodeUnderTest:
    branch = run.head_branch or ""
    return code_under_test(
        run.id, run.workflow_id, run.event, branch, run.head_sha, trusted=is_trusted(run)
    )


def _is_final(attempt: RunRecord) -> bool:
    """Tell whether reading a cached attempt again would add nothing to the trends."""
    if attempt.outcome == "pending" or _has_lagging_log(attempt):
        return False
    return all(job.unread != "download" for job in failed_jobs_of(attempt))


def _has_lagging_log(attempt: RunRecord) -> bool:
    """Tell whether a log was missing so soon after its job's end that it may have appeared since.

    A job that has a finding from its annotations is not counted: it lost its runner, so its log
    will never appear.
    """
    missing = (job for job in failed_jobs_of(attempt) if job.unread == "missing")
    return any(
        not job.comparable_findings and job.read_at - job.ended_at < LOG_LAG_SECONDS
        for job in missing
    )
