"""The present state of a commit: GitHub's list of its runs, with what is kept about them."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.config import LoadedConfig
from bot.github import Pull, WorkflowRun
from bot.triage.recording import may_have_failed
from bot.triage.records import Link, RunRecord
from bot.triage.state.standing import Standing
from bot.triage.tasks import AnalyseMissedRun, Task


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    settings: LoadedConfig
    sha: str
    pull: Pull | None = None
    live: Sequence[WorkflowRun] = ()
    """The latest attempts, as GitHub lists them."""
    listed: Sequence[RunRecord] = ()
    """The same, as records."""
    stored: Sequence[RunRecord]
    standings: Sequence[Standing]
    partial: bool = False
    """GitHub did not list the runs, so only the kept ones are known."""

    @property
    def failures(self) -> list[RunRecord]:
        return [each.failure for each in self.standings if each.failure]

    @property
    def passed(self) -> set[int]:
        """The workflows."""
        latest = (each.latest for each in self.standings)
        return {run.workflow_id for run in latest if run.outcome == "passed"}

    @property
    def forgotten(self) -> bool:
        return any(each.latest.outcome == "forgotten" for each in self.standings)

    @property
    def mixes_fingerprints(self) -> bool:
        """Whether releases that fingerprint a cause differently have read its failures."""
        clear = (run for run in self.failures if any(job.comparable for job in run.failed_jobs))
        return len({run.fingerprint_version for run in clear}) > 1

    def links_of(self, run: RunRecord) -> list[Link]:
        return [link for link in run.links if self.pull is None or link.pull == self.pull.number]

    def suspects(self, *, running: bool = False) -> list[RunRecord]:
        """The latest attempts that failed or may have, whether or not they have been analysed.

        `running` adds those in which a job may have failed unheard of.
        """
        latest = {run.id: run for run in self.stored}
        found = {run.id: run for run in latest.values() if run.is_red or run.outcome == "forgotten"}
        for run, record in zip(self.live, self.listed, strict=True):
            # The listing can be behind what is kept, as well as ahead of it.
            stored = latest[run.id].attempt if run.id in latest else 0
            if run.attempt >= stored and (may_have_failed(run) or (running and _goes_on(run))):
                found[run.id] = record
            elif run.attempt > stored or (run.attempt == stored and record.outcome != "pending"):
                found.pop(run.id, None)
        config = self.settings.config
        return [run for run in found.values() if not config.skips_workflow(run.workflow, run.path)]

    def is_running(self, run: RunRecord) -> bool:
        ended = (r for r in self.stored if r.outcome in ("passed", "failed", "silent"))
        is_listed = any(live.id == run.id and _goes_on(live) for live in self.live)
        return is_listed and (run.id, run.attempt) not in {(r.id, r.attempt) for r in ended}

    def missing_analyses(self) -> list[Task]:
        """For an event that was lost, or came before the pull request or a readable config.

        And for an earlier release's findings, where they must be grouped with this one's.
        """
        stored = {(run.id, run.attempt): run for run in self.stored}
        ended = {run.id for run in self.live if may_have_failed(run)}

        def is_wanting(run: RunRecord | None) -> bool:
            if run is None:
                return True
            if run.outcome == "pending":
                # With a job that is waiting, its analysis is under way.
                return run.id in ended and all(job.unread != "waiting" for job in run.jobs)
            if run.withheld and not self.settings.withhold_log_text:
                return True
            # The release with other fingerprints left no `read_at`, so each log is asked for once.
            if not all(job.read_at for job in run.failed_jobs) and self.mixes_fingerprints:
                return True
            return run.outcome == "failed" and self.pull is not None and not self.links_of(run)

        return [
            AnalyseMissedRun(
                run=run.id,
                attempt=run.attempt,
                pull=self.pull.number if self.pull else None,
                deduplicated=(run.id, run.attempt) not in stored,
            )
            for run in self.suspects()
            if is_wanting(stored.get((run.id, run.attempt))) and not self._is_overtaken(run)
        ]

    def _is_overtaken(self, run: RunRecord) -> bool:
        """A later run of its workflow has a result, and only that is shown."""
        return not run.shared and any(
            (last.workflow_id, last.event, last.branch) == (run.workflow_id, run.event, run.branch)
            and (last.started_at, last.id) > (run.started_at, run.id)
            for last in (each.latest for each in self.standings)
            if last.outcome in ("passed", "failed")
        )


def _goes_on(run: WorkflowRun) -> bool:
    """While some of its jobs wait for a runner, GitHub may call a run `queued` again."""
    return run.status != "completed"
