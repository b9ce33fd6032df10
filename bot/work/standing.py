"""How each workflow stands on a commit, given all its runs and attempts in any order. Pure."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.config import Config
from bot.report.state import Evidence, FailedJob, Run, RunStatus
from bot.store.records import RunRecord
from bot.work.evidence import Witnesses, comparable

MERGE_QUEUE = "merge_group"


@dataclass(frozen=True, slots=True)
class Standing:
    latest: RunRecord
    """The last attempt that has something to say."""
    before: RunRecord | None = None
    """The result before it."""

    @property
    def failure(self) -> RunRecord | None:
        """What is to be reported. A failure stands until its re-run has finished."""
        run = self.before if self.latest.outcome == "pending" else self.latest
        return run if run and run.outcome == "failed" else None

    def shown(self, witnesses: Witnesses | None = None) -> Run:
        latest, failure = self.latest, self.failure
        status: RunStatus = "silent" if latest.outcome == "forgotten" else latest.outcome
        run = Run(
            workflow=latest.workflow,
            url=latest.url,
            status=status,
            merge_queue=latest.event == MERGE_QUEUE,
            retried=self._retried(),
        )
        if failure is None:
            return run
        jobs = tuple(
            FailedJob(
                name=job.name,
                url=job.url,
                conclusion=job.conclusion,
                diagnosis=job.diagnosis,
                unread=job.unread,
                evidence=witnesses.on(failure, job) if witnesses else {},
            )
            for job in failure.failed_jobs
        )
        outcomes = [job.outcome for job in failure.jobs]
        return replace(
            run,
            jobs=jobs,
            diagnosis=failure.diagnosis,
            cancelled=outcomes.count("cancelled"),
            unanalysed=outcomes.count("unanalysed"),
        )

    def _retried(self) -> Evidence | None:
        before = self.before
        if self.latest.outcome != "passed" or before is None or before.id != self.latest.id:
            return None
        job = next((job for job in before.failed_jobs if comparable(job)), None)
        return Evidence(kind="passed_on_retry", url=job.url) if job else None


def standings(
    stored: Iterable[RunRecord], live: Iterable[RunRecord], config: Config
) -> list[Standing]:
    """One for each workflow and trigger. What is stored of an attempt outranks GitHub's listing."""
    attempts = {(run.id, run.attempt): run for run in (*live, *stored)}
    last_attempt = dict(sorted(attempts.keys()))
    histories = defaultdict(list)
    for run in attempts.values():
        outdated = run.outcome == "pending" and run.attempt < last_attempt[run.id]
        if not outdated and not config.skips_workflow(run.workflow, run.path):
            # Each entry into the merge queue has a branch of its own.
            branch = "" if run.event == MERGE_QUEUE else run.branch
            histories[run.workflow_id, run.event, branch].append(_without_skipped(run, config))
    return [_standing(history) for _, history in sorted(histories.items())]


def _standing(history: list[RunRecord]) -> Standing:
    history.sort(key=lambda run: (run.started_at, run.id, run.attempt))
    *earlier, latest = [run for run in history if run.outcome != "silent"] or history
    return Standing(latest, next((r for r in reversed(earlier) if r.outcome != "pending"), None))


def _without_skipped(run: RunRecord, config: Config) -> RunRecord:
    """A run that failed only through skipped jobs, and gates that wait for them, says nothing."""
    jobs = [job for job in run.jobs if job.outcome not in ("passed", "pending")]
    kept = [job for job in jobs if job.outcome != "ignored" and not config.skips_job(job.name)]
    if run.outcome != "failed" or len(kept) == len(jobs):
        return run
    causes = [job for job in kept if job.outcome != "cancelled" and not job.is_gate]
    return replace(run, jobs=tuple(kept)) if causes else replace(run, jobs=(), outcome="silent")
