"""How each workflow stands on a commit, given all its runs and attempts in any order. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.config import Config
from bot.diagnosis import Diagnosis
from bot.diagnosis.repository.patches import with_checked_patches
from bot.report.state import Evidence, FailedJob, RunState, RunStatus
from bot.triage.records import MERGE_QUEUE, RunRecord
from bot.triage.state.evidence import EvidenceSources


@dataclass(frozen=True, slots=True)
class Standing:
    latest: RunRecord
    """The last attempt that has something to say."""
    before: RunRecord | None = None
    """The result before it."""

    @property
    def failure(self) -> RunRecord | None:
        """What is to be reported. A failure stands until its re-run has failed too, or ended."""
        stands = self.latest.outcome == "pending" and not self.latest.is_red
        run = self.before if stands else self.latest
        return run if run and run.is_red else None

    def shown(
        self,
        witnesses: EvidenceSources | None = None,
        inspected: Mapping[int, Diagnosis] | None = None,
    ) -> RunState:
        """`inspected` has, by job, the diagnoses that were held against the repository."""
        latest, failure = self.latest, self.failure
        running = tuple(job.name for job in latest.jobs if job.outcome == "pending")
        status: RunStatus = "silent" if latest.outcome == "forgotten" else latest.outcome
        if failure is latest and not running and any(j.unread == "waiting" for j in latest.jobs):
            status = "failed"  # Only we are still at work.
        run = RunState(
            workflow=latest.workflow,
            url=latest.url,
            status=status,
            running=running if status == "pending" else (),
            merge_queue=latest.event == MERGE_QUEUE,
            forgotten=latest.outcome == "forgotten",
            retried=self._retried(),
        )
        if failure is None:
            return run
        jobs = tuple(
            FailedJob(
                name=job.name,
                url=job.url,
                conclusion=job.conclusion,
                diagnosis=(inspected or {}).get(job.id) or _without_patches(job.diagnosis),
                unread=job.unread,
                evidence=witnesses.on(failure, job) if witnesses else {},
                early=status == "pending" and failure is latest,
            )
            for job in failure.failed_jobs
        )
        outcomes = [job.outcome for job in failure.jobs]
        return replace(
            run,
            jobs=jobs,
            diagnosis=(inspected or {}).get(failure.jobless_key, failure.diagnosis),
            cancelled=outcomes.count("cancelled"),
            unanalysed=outcomes.count("unanalysed"),
        )

    def _retried(self) -> Evidence | None:
        before = self.before
        if self.latest.outcome != "passed" or before is None or before.id != self.latest.id:
            return None
        job = next((job for job in before.failed_jobs if job.comparable), None)
        return Evidence(kind="passed_on_retry", url=job.url) if job else None


def _without_patches(diagnosis: Diagnosis | None) -> Diagnosis | None:
    """A patch is offered only once it has been checked against the commit's files."""
    return diagnosis and with_checked_patches(diagnosis, {})


def standings(
    stored: Sequence[RunRecord], live: Sequence[RunRecord], config: Config
) -> list[Standing]:
    """One for each workflow and trigger. A kept result outranks GitHub's listing."""
    attempts = {(run.id, run.attempt): run for run in live}
    for run in stored:
        listed = attempts.get((run.id, run.attempt), run)
        # A job that was allowed to fail is taken back when its run passes.
        attempts[run.id, run.attempt] = (
            listed if run.outcome == "pending" != listed.outcome else run
        )
    last_attempt = dict(sorted(attempts.keys()))
    names = {run.workflow_id: run.workflow for run in live}
    histories = defaultdict(list)
    for run in attempts.values():
        run = replace(run, workflow=names.get(run.workflow_id, run.workflow))
        outdated = run.outcome == "pending" and run.attempt < last_attempt[run.id]
        if not outdated and not config.skips_workflow(run.workflow, run.path):
            # Each entry into the merge queue has a branch of its own.
            branch = "" if run.event == MERGE_QUEUE else run.branch
            histories[run.workflow_id, run.event, branch].append(_without_skipped(run, config))
    return [_standing(own) for _, runs in sorted(histories.items()) for own in _by_pull(runs)]


def _by_pull(runs: list[RunRecord]) -> Iterable[list[RunRecord]]:
    """A run for one base says nothing of another's, so one whose base is unknown stands alone."""
    if not any(run.shared or len(run.links) > 1 for run in runs) or runs[0].event != "pull_request":
        return [runs]
    pulls = {run.id: run.links[0].pull for run in runs if len(run.links) == 1}
    parts = defaultdict(list)
    for run in runs:
        parts[pulls.get(run.id, -run.id)].append(run)
    return parts.values()


def _standing(history: list[RunRecord]) -> Standing:
    history.sort(key=lambda run: (run.started_at, run.id, run.attempt))
    *earlier, latest = [run for run in history if run.outcome != "silent"] or history
    results = (run for run in reversed(earlier) if run.outcome != "pending" or run.is_red)
    return Standing(latest, next(results, None))


def _without_skipped(run: RunRecord, config: Config) -> RunRecord:
    """A run that failed only through skipped jobs, and gates that wait for them, says nothing."""
    jobs = [job for job in run.jobs if job.outcome not in ("passed", "pending")]
    kept = [job for job in jobs if job.outcome != "ignored" and not config.skips_job(job.name)]
    if run.outcome != "failed" or len(kept) == len(jobs):
        return run
    causes = [job for job in kept if job.outcome != "cancelled" and not job.is_gate]
    return replace(run, jobs=tuple(kept)) if causes else replace(run, jobs=(), outcome="silent")
