"""The memory of one run of the Action, with what GitHub can tell of the past."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from bot.action.saved import saved_for, without_findings
from bot.action.stamp import digest_of_redactions
from bot.action.thread import Thread
from bot.config import Config, LoadedConfig
from bot.github import Pull, Repository, Unavailable, WorkflowRun
from bot.triage.analyse.attempt import is_fully_read
from bot.triage.analyse.links import queued_pull
from bot.triage.memory_store import MemoryStore
from bot.triage.recording import may_have_failed, run_record
from bot.triage.records import PULL_TARGET, Admission, PullRecord, RunRecord


class ActionStore(MemoryStore):
    def __init__(self, github: Repository) -> None:
        super().__init__()
        self._github = github
        self.threads: dict[int, tuple[Pull, Thread]] = {}
        self.done: set[tuple[int, int]] = set()
        """The attempts, by run and number, that need no analysis."""
        self.model_calls: dict[str, Any] = {}
        self.outages: dict[str, Unavailable] = {}
        """By commit: why it is not known what was saved, and so what is forgotten."""
        self._restored: set[str] = set()
        self._admitted: set[int] = set()

    async def restore(self, sha: str, settings: LoadedConfig) -> None:
        """Take in what an earlier run saved of a commit."""
        if sha in self._restored:
            return
        self._restored.add(sha)
        try:
            saved = await saved_for(self._github, sha)
        except Unavailable as error:
            self.outages[sha] = error
            return
        if saved is None:
            return
        is_whole = saved.stamp is not None and bool(saved.stamp.runs)
        self.model_calls |= saved.model_calls
        is_redacted_alike = saved.redactions == digest_of_redactions(settings)
        for run in saved.runs:
            key = (run.id, run.attempt)
            if not is_redacted_alike:
                run = without_findings(run)
            if run.outcome == "forgotten" or key not in self.runs:
                await self.save_run(run)
                await self.save_links(run.links)
                if is_whole and run.outcome != "pending" and is_fully_read(run):
                    self.done.add(key)

    def learn(self, pull: Pull, thread: Thread, red_sha: str | None = None) -> None:
        self.threads[pull.number] = pull, thread
        self.pulls[pull.number] = PullRecord(
            commented=bool(thread.reports),
            muted=thread.muted,
            chosen_by_writer=thread.chosen_by_writer,
            red_sha=red_sha,
        )

    async def set_muted(self, number: int, comment_id: int, *, muted: bool, writer: bool) -> None:
        """The thread has the last word: it may hold a later command than this one."""
        if comment_id not in self.threads[number][1].admissions:
            await super().set_muted(number, comment_id, muted=muted, writer=writer)

    async def admit_command(self, number: int, comment_id: int, *, costly: bool) -> Admission:
        answer = self.threads[number][1].admissions.get(comment_id, Admission())
        repeated = comment_id in self._admitted
        self._admitted.add(comment_id)
        return replace(answer, repeated=repeated)

    async def forget(self, number: int, live: Sequence[RunRecord]) -> list[str]:
        """Earlier commits have check runs too, even those that a force push left behind."""
        pull = await self._github.pull(number)
        runs = [run for run in await self._github.branch_runs(pull.head_ref) if is_of(pull, run)]
        runs += [run for run in await self._github.queue_runs() if queued_pull(run) == number]
        # A run for `pull_request_target` may carry the base's commit.
        heads = {k.head_sha for run in self._all() for k in run.links if k.pull == number}
        red = [run for run in runs if run.conclusion != "success" or run.attempt > 1]
        for run in red:
            last = run.attempt if may_have_failed(run) else run.attempt - 1
            for attempt in range(1, last + 1):
                self.mark_forgotten(
                    replace(run_record(run, Config()), attempt=attempt, workflow="")
                )
        commits = {run.head_sha for run in red if run.event != PULL_TARGET}
        return sorted({*await super().forget(number, live), *commits, *heads})


def is_of(pull: Pull, run: WorkflowRun) -> bool:
    """Forks' branches often have the same name."""
    return (run.head_repository_id, run.head_branch) == (pull.head_repository_id, pull.head_ref)
