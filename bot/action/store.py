"""The store for one run of the Action. It starts empty, and is filled from what GitHub holds."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any, NamedTuple

from bot.action.saved import fetch_saved, without_findings
from bot.action.stamp import digest_of_redactions
from bot.action.thread import CommentThread
from bot.config import Config, LoadedConfig
from bot.github import Pull, Repository, Unavailable, WorkflowRun
from bot.report.state import MAX_RETRIES_PER_REPOSITORY
from bot.triage.analyse.attempt import is_fully_read
from bot.triage.analyse.links import queued_pull
from bot.triage.memory_store import MemoryStore
from bot.triage.recording import may_have_failed, run_record
from bot.triage.records import PULL_TARGET, Admission, PullRecord, RetryRecord, RunRecord
from bot.triage.retry.obstacles import is_rerun
from bot.triage.state.retries import DAY_SECONDS

MAX_RUNS_COUNTED = 1_000


class PullWithThread(NamedTuple):
    pull: Pull
    thread: CommentThread


class ActionStore(MemoryStore):
    def __init__(self, github: Repository) -> None:
        super().__init__()
        self._github = github
        self.threads: dict[int, PullWithThread] = {}
        """The pull requests whose comments have been read, by number."""
        self.analysed_attempts: set[tuple[int, int]] = set()
        """The run id and attempt number of each attempt that needs no further analysis."""
        self.model_calls: dict[str, Any] = {}
        self.restore_errors: dict[str, Unavailable] = {}
        """The outage that kept each commit from being restored, with what is forgotten on it."""
        self._restored_commits: set[str] = set()
        self._admitted_comments: set[int] = set()

    async def restore(self, sha: str, settings: LoadedConfig) -> None:
        """Load what an earlier run of the Action saved in the commit's check run."""
        if sha in self._restored_commits:
            return
        self._restored_commits.add(sha)
        try:
            saved = await fetch_saved(self._github, sha)
        except Unavailable as error:
            self.restore_errors[sha] = error
            return
        if saved is None:
            return
        is_complete = saved.stamp is not None and bool(saved.stamp.runs)
        self.model_calls |= saved.model_calls
        for retry in saved.retries:
            await self.save_retry(retry, replacing=None)
        has_same_redactions = saved.redactions == digest_of_redactions(settings)
        for run in saved.runs:
            key = (run.id, run.attempt)
            if not has_same_redactions:
                run = without_findings(run)
            if run.outcome == "forgotten" or key not in self.runs:
                await self.save_run(run)
                await self.save_links(run.links)
                if is_complete and run.outcome != "pending" and is_fully_read(run):
                    self.analysed_attempts.add(key)

    def save_thread(self, pull: Pull, thread: CommentThread, red_sha: str | None = None) -> None:
        """Keep a pull request's comments, and the record that the App would have of it."""
        self.threads[pull.number] = PullWithThread(pull, thread)
        self.pulls[pull.number] = PullRecord(
            commented=bool(thread.reports),
            muted=thread.muted,
            chosen_by_writer=thread.chosen_by_writer,
            red_sha=red_sha,
        )

    async def retries_since(self, since: float) -> list[RetryRecord]:
        """Add the re-runs that GitHub lists, since the other commits' records are out of reach.

        A run shows only who started its last attempt, so those that people started count too. Runs
        are listed by their creation, and are retried for up to a day after it.
        """
        retries = {retry.run_id: retry for retry in await super().retries_since(since)}
        async with aclosing(self._github.all_runs()) as newest_first:
            for _ in range(MAX_RUNS_COUNTED):
                listed = await anext(newest_first, None)
                run = run_record(listed, Config()) if listed else None
                is_past_limit = len(retries) > MAX_RETRIES_PER_REPOSITORY
                if run is None or run.created_at < since - DAY_SECONDS or is_past_limit:
                    break
                if run.started_at >= since and await is_rerun(self._github, run):
                    retries[run.id] = RetryRecord.of(run, "started", run.started_at)
        return list(retries.values())

    async def set_muted(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """Apply the command only if the thread lacks it, since the thread may hold a later one."""
        if comment_id not in self.threads[number].thread.admissions:
            await super().set_muted(number, comment_id, muted=muted, writer=writer)

    async def admit_command(self, number: int, comment_id: int, *, costly: bool) -> Admission:
        admission = self.threads[number].thread.admissions.get(comment_id, Admission())
        repeated = comment_id in self._admitted_comments
        self._admitted_comments.add(comment_id)
        return replace(admission, repeated=repeated)

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        """Mark the pull request's failed attempts as forgotten, and return their commits.

        GitHub is asked for the runs, because earlier commits have check runs too, even those that
        a force push left behind.
        """
        pull = await self._github.pull(number)
        runs = [
            run
            for run in await self._github.branch_runs(pull.head_ref)
            if ran_on_branch_of(pull, run)
        ]
        runs += [run for run in await self._github.merge_queue_runs() if queued_pull(run) == number]
        # A run for `pull_request_target` may carry the base's commit, so its link gives the head.
        linked_commits = {
            link.head_sha for run in self._all() for link in run.links if link.pull == number
        }
        suspects = [run for run in runs if run.conclusion != "success" or run.attempt > 1]
        for run in suspects:
            last_attempt = run.attempt if may_have_failed(run) else run.attempt - 1
            for attempt in range(1, last_attempt + 1):
                self.mark_forgotten(
                    replace(run_record(run, Config()), attempt=attempt, workflow="")
                )
        commits = {run.head_sha for run in suspects if run.event != PULL_TARGET}
        return sorted({*await super().forget(number, live), *commits, *linked_commits})


def ran_on_branch_of(pull: Pull, run: WorkflowRun) -> bool:
    """Compare the repository as well as the branch, since forks often use the same branch names."""
    return (run.head_repository_id, run.head_branch) == (pull.head_repository_id, pull.head_ref)
