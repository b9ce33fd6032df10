"""How each workflow stands on a commit, given all its runs and attempts in any order."""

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
    """The present result of one workflow, for one trigger, on a commit."""

    latest: RunRecord
    """The last attempt that is not `silent`, or the last of all if every one is."""
    before: RunRecord | None = None
    """The last attempt before `latest` that has a result."""

    @property
    def failure(self) -> RunRecord | None:
        """The failed attempt to report.

        An earlier failure is still reported while its re-run is under way and has not failed, and
        if the re-run was cancelled or skipped.
        """
        if self.latest.is_red:
            return self.latest
        if self.latest.outcome == "pending" and self.before and self.before.is_red:
            return self.before
        return None

    def to_run_state(
        self,
        evidence: EvidenceSources | None = None,
        inspected: Mapping[int, Diagnosis] | None = None,
    ) -> RunState:
        """Return the workflow as a report shows it.

        `inspected` has the diagnoses that were checked against the repository, by job id.
        """
        latest, failure = self.latest, self.failure
        inspected = inspected or {}
        running = tuple(job.name for job in latest.jobs if job.outcome == "pending")
        status: RunStatus = "silent" if latest.outcome == "forgotten" else latest.outcome
        if (
            failure is latest
            and not running
            and any(job.unread == "waiting" for job in latest.jobs)
        ):
            status = "failed"  # Every job has ended, and only the analysis is still going on.
        run = RunState(
            workflow=latest.workflow,
            url=latest.url,
            status=status,
            running=running if status == "pending" else (),
            merge_queue=latest.event == MERGE_QUEUE,
            forgotten=latest.outcome == "forgotten",
            retried=self._retry_evidence(),
        )
        if failure is None:
            return run
        jobs = tuple(
            FailedJob(
                name=job.name,
                url=job.url,
                conclusion=job.conclusion,
                diagnosis=inspected.get(job.id) or _without_patches(job.diagnosis),
                unread=job.unread,
                evidence=evidence.evidence_for(failure, job) if evidence else {},
                early=status == "pending" and failure is latest,
            )
            for job in failure.failed_jobs
        )
        outcomes = [job.outcome for job in failure.jobs]
        return replace(
            run,
            jobs=jobs,
            diagnosis=inspected.get(failure.jobless_key, failure.diagnosis),
            cancelled=outcomes.count("cancelled"),
            unanalysed=outcomes.count("unanalysed"),
        )

    def _retry_evidence(self) -> Evidence | None:
        """Return a link to the job that failed, if the run then passed in a later attempt."""
        before = self.before
        if self.latest.outcome != "passed" or before is None or before.id != self.latest.id:
            return None
        job = next((job for job in before.failed_jobs if job.comparable_findings), None)
        return Evidence(kind="passed_on_retry", url=job.url) if job else None


def _without_patches(diagnosis: Diagnosis | None) -> Diagnosis | None:
    """Drop the patches, since one is offered only after a check against the commit's files."""
    return with_checked_patches(diagnosis, {}) if diagnosis else None


def standings(
    stored: Sequence[RunRecord], live: Sequence[RunRecord], config: Config
) -> list[Standing]:
    """Return a standing for each workflow and trigger, from stored attempts and listed ones."""
    current_names = {run.workflow_id: run.workflow for run in live}
    histories = defaultdict(list)
    for run in _without_overtaken(merge_attempts(stored, live)):
        run = replace(run, workflow=current_names.get(run.workflow_id, run.workflow))
        if config.skips_workflow(run.workflow, run.path):
            continue
        # Each entry into the merge queue has a branch of its own.
        branch = "" if run.event == MERGE_QUEUE else run.branch
        histories[run.workflow_id, run.event, branch].append(_without_skipped_jobs(run, config))
    return [
        _standing_of(history)
        for _, runs in sorted(histories.items())
        for history in _split_by_pull(runs)
    ]


def merge_attempts(stored: Sequence[RunRecord], live: Sequence[RunRecord]) -> list[RunRecord]:
    """Return each attempt once. A stored result outranks GitHub's listing."""
    attempts = {(run.id, run.attempt): run for run in live}
    for run in stored:
        listed = attempts.get((run.id, run.attempt))
        if listed and run.outcome == "pending" and listed.outcome != "pending":
            # A listed run that may have failed is `pending` until it is read. So this one ended
            # without failing, and any failed job that is stored was allowed to fail.
            continue
        attempts[run.id, run.attempt] = run
    return list(attempts.values())


def _without_overtaken(attempts: Sequence[RunRecord]) -> list[RunRecord]:
    """Drop the pending attempts of runs that have a later attempt."""
    last_attempt: dict[int, int] = {}
    for run in attempts:
        last_attempt[run.id] = max(run.attempt, last_attempt.get(run.id, 0))
    return [
        run for run in attempts if run.outcome != "pending" or run.attempt == last_attempt[run.id]
    ]


def _split_by_pull(runs: list[RunRecord]) -> Iterable[list[RunRecord]]:
    """Split one workflow's runs by pull request, if their branch is open against several bases.

    A run for one base says nothing of another base, so a run whose base is unknown stands alone.
    """
    has_several_bases = any(run.shared or len(run.links) > 1 for run in runs)
    if not has_several_bases or runs[0].event != "pull_request":
        return [runs]
    pull_of_run = {run.id: run.links[0].pull for run in runs if len(run.links) == 1}
    groups = defaultdict(list)
    for run in runs:
        # The negated id of a run cannot be the number of a pull request.
        groups[pull_of_run.get(run.id, -run.id)].append(run)
    return groups.values()


def _standing_of(history: list[RunRecord]) -> Standing:
    history.sort(key=lambda run: (run.started_at, run.id, run.attempt))
    not_silent = [run for run in history if run.outcome != "silent"]
    *earlier, latest = not_silent or history
    results = (run for run in reversed(earlier) if run.outcome != "pending" or run.is_red)
    return Standing(latest, next(results, None))


def _without_skipped_jobs(run: RunRecord, config: Config) -> RunRecord:
    """Take the jobs that the config skips out of a failed run.

    If any is taken out, the passed and pending jobs are dropped too.

    The run becomes `silent` if it failed only through those jobs and gates that wait for them.
    """
    unsuccessful = [job for job in run.jobs if job.outcome not in ("passed", "pending")]
    remaining = [
        job for job in unsuccessful if job.outcome != "ignored" and not config.skips_job(job.name)
    ]
    if run.outcome != "failed" or len(remaining) == len(unsuccessful):
        return run
    if any(job.outcome != "cancelled" and not job.is_gate for job in remaining):
        return replace(run, jobs=tuple(remaining))
    return replace(run, jobs=(), outcome="silent")
