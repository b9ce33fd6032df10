"""The present state of a commit: GitHub's list of its runs, with what is stored about them."""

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
    """The runs that the report of a commit, or of a pull request's head, is made from."""

    loaded_config: LoadedConfig
    sha: str
    pull: Pull | None = None
    live: Sequence[WorkflowRun] = ()
    """The latest attempts, as GitHub lists them."""
    listed: Sequence[RunRecord] = ()
    """The attempts of `live` as records, in the same order."""
    stored: Sequence[RunRecord]
    standings: Sequence[Standing]
    partial: bool = False
    """GitHub did not list the runs, so only the stored ones are known."""

    @property
    def failures(self) -> list[RunRecord]:
        """The failed attempts to report."""
        return [standing.failure for standing in self.standings if standing.failure]

    @property
    def passed_workflow_ids(self) -> set[int]:
        """The ids of the workflows whose latest attempt passed."""
        latest = (standing.latest for standing in self.standings)
        return {run.workflow_id for run in latest if run.outcome == "passed"}

    @property
    def forgotten(self) -> bool:
        """Whether the latest attempt of any workflow has been forgotten."""
        return any(standing.latest.outcome == "forgotten" for standing in self.standings)

    @property
    def mixes_fingerprints(self) -> bool:
        """Whether the failures were read by releases that fingerprint a cause differently."""
        comparable = (
            run for run in self.failures if any(job.comparable_findings for job in run.failed_jobs)
        )
        return len({run.fingerprint_version for run in comparable}) > 1

    def links_of(self, run: RunRecord) -> list[Link]:
        """Return a run's link to the surveyed pull request, or all its links for a commit."""
        return [link for link in run.links if self.pull is None or link.pull == self.pull.number]

    def possibly_failed_runs(self, *, running: bool = False) -> list[RunRecord]:
        """Return the latest attempts that failed or may have, whether or not they are analysed.

        `running` adds the unfinished ones, in which a job may have failed without our hearing it.
        """
        latest = {run.id: run for run in self.stored}
        suspects = {
            run.id: run for run in latest.values() if run.is_red or run.outcome == "forgotten"
        }
        for run, record in zip(self.live, self.listed, strict=True):
            stored_attempt = latest[run.id].attempt if run.id in latest else 0
            if run.attempt < stored_attempt:
                continue  # GitHub's listing is behind the store.
            if may_have_failed(run) or (running and _is_unfinished(run)):
                suspects[run.id] = record
            elif run.attempt > stored_attempt or record.outcome != "pending":
                suspects.pop(run.id, None)
        config = self.loaded_config.config
        return [
            run for run in suspects.values() if not config.skips_workflow(run.workflow, run.path)
        ]

    def is_running(self, run: RunRecord) -> bool:
        """Tell whether GitHub lists a run as unfinished, and the store does not know its end."""
        if not any(live.id == run.id and _is_unfinished(live) for live in self.live):
            return False
        ended = (
            stored for stored in self.stored if stored.outcome in ("passed", "failed", "silent")
        )
        return not any(stored.id == run.id and stored.attempt == run.attempt for stored in ended)

    def missing_analyses(self) -> list[Task]:
        """Return a task for each run that may have failed and still needs an analysis.

        Its event may have been lost, or have come before the pull request or a readable config.
        An earlier release's findings are also renewed, if they must be grouped with this one's.
        """
        stored = {(run.id, run.attempt): run for run in self.stored}
        ended_ids = {run.id for run in self.live if may_have_failed(run)}

        def needs_analysis(run: RunRecord | None) -> bool:
            if run is None:
                return True
            if run.outcome == "pending":
                # If a job is waiting to be read, the run's analysis is under way.
                return run.id in ended_ids and all(job.unread != "waiting" for job in run.jobs)
            # Only a failed run has text to show. Reading any other again would change nothing.
            if (
                run.withheld
                and run.outcome == "failed"
                and not self.loaded_config.withhold_log_text
            ):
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
            for run in self.possibly_failed_runs()
            if needs_analysis(stored.get((run.id, run.attempt))) and not self._is_overtaken(run)
        ]

    def _is_overtaken(self, run: RunRecord) -> bool:
        """Tell whether a later run of the same workflow has a result, which is shown instead."""
        if run.shared:
            return False
        workflow_key = (run.workflow_id, run.event, run.branch)
        for standing in self.standings:
            latest = standing.latest
            same_workflow = (latest.workflow_id, latest.event, latest.branch) == workflow_key
            is_later = (latest.started_at, latest.id) > (run.started_at, run.id)
            if same_workflow and is_later and latest.outcome in ("passed", "failed"):
                return True
        return False


def _is_unfinished(run: WorkflowRun) -> bool:
    """Tell whether a run goes on. GitHub may call it `queued` again while jobs wait for runners."""
    return run.status != "completed"
