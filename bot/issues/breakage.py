"""Which of a workflow's jobs are broken on the default branch, and since which commit.

A job is broken from a run in which it failed until a run in which it is seen to pass. Runs are
ordered by their ids, which only grow.
"""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from bot.issues.marker import IssueMarker
from bot.issues.results import NO_JOB, RUNS_EXAMINED, WorkflowResults, job_name
from bot.triage.records import RunRecord

RECENT_FAILURE_SECONDS = 86_400
"""A failure this recent counts even behind a green run, as a run that skips jobs ends sooner."""


@dataclass(frozen=True, slots=True)
class Breakage:
    """The failed runs for one event, since the jobs that failed in them last passed."""

    latest: RunRecord
    first: RunRecord
    run_count: int
    last_good: RunRecord | None
    """The green run before `first` in which the jobs that failed in `first` passed, if known."""


@dataclass(frozen=True, slots=True)
class JobHealth:
    broken: Mapping[str, int]
    """For each broken job's name, the run in which it last failed."""
    fixed_by: RunRecord | None
    """The newest green run in which a job that had been broken passed."""


async def health_of(
    results: WorkflowResults, open_marker: IssueMarker | None, dismissed: IssueMarker | None
) -> JobHealth:
    """Work out which jobs are broken.

    `open_marker` is the open issue's marker, and `dismissed` that of an issue a person closed.
    """
    config = results.config
    last_failures: dict[str, int] = {}
    if open_marker:
        last_failures = {
            job_name(name, config): run_id for name, run_id in open_marker.broken.items()
        }
    for run in reversed(results.newest_first):
        is_dismissed = dismissed is not None and run.id <= dismissed.run
        if _counts_as_failure(run, results, open_marker) and not is_dismissed:
            for name in await results.jobs_failed_in(run):
                last_failures[name] = max(run.id, last_failures.get(name, 0))
    names_by_run = defaultdict(set)
    for name, run_id in last_failures.items():
        names_by_run[run_id].add(name)

    broken: dict[str, int] = {}
    fixing_runs = []
    for failed_run_id, names in names_by_run.items():
        for run in results.newest_first:
            is_green = run.outcome == "passed"
            # A green run with the id of the failed run is a later attempt of it.
            is_later = run.id > failed_run_id or (run.id == failed_run_id and is_green)
            if not names or not is_later:
                continue
            fixed = await results.jobs_fixed_in(run, names, may_fetch=results.is_recent(run))
            if is_green:
                fixed |= {name for name in names if name != NO_JOB and config.skips_job(name)}
            names -= fixed
            if fixed and is_green:
                fixing_runs.append(run)
        broken |= dict.fromkeys(sorted(names), failed_run_id)
    return JobHealth(broken, max(fixing_runs, key=lambda run: run.order, default=None))


def failures_to_report(results: WorkflowResults, health: JobHealth) -> list[RunRecord]:
    """Return, for each event, the newest run in which a job that is still broken failed."""
    run_ids = set(health.broken.values())
    failures = []
    for runs in results.runs_by_event:
        newest = next((run for run in runs if run.id in run_ids), None)
        if newest and newest.outcome == "failed":
            failures.append(newest)
    return failures


async def breakage_up_to(latest: RunRecord, results: WorkflowResults) -> Breakage:
    """Walk back from a failed run to the first failure of its series, and the pass before that."""
    first, run_count = latest, 1
    green_runs_skipped = 0  # These are of the same event, and did not show the failed jobs passing.
    is_next_to_first = True
    for run in (run for run in results.newest_first if run.order < latest.order):
        is_same_event = run.event == latest.event
        if run.outcome == "passed":
            names = await results.jobs_failed_in(first)
            if await results.jobs_fixed_in(run, names, may_fetch=is_same_event) == names:
                return Breakage(latest, first, run_count, run)
            if is_same_event:
                green_runs_skipped += 1
                is_next_to_first = False
            if green_runs_skipped == RUNS_EXAMINED:
                break
        elif is_same_event:
            if not (is_next_to_first or await _share_a_failed_job(run, first, results)):
                break
            first = run
            run_count += 1
            is_next_to_first = True
    return Breakage(latest, first, run_count, None)


async def _share_a_failed_job(run: RunRecord, other: RunRecord, results: WorkflowResults) -> bool:
    return bool(await results.jobs_failed_in(run) & await results.jobs_failed_in(other))


def _counts_as_failure(
    run: RunRecord, results: WorkflowResults, open_marker: IssueMarker | None
) -> bool:
    """Tell whether the run's failed jobs count as broken until they pass.

    An old failure with green runs after it does not count, since its job may have been renamed.
    """
    if run.outcome != "failed" or not results.is_recent(run):
        return False
    if results.is_latest_for_its_event(run):
        return True
    if open_marker:
        return run.id >= open_marker.run
    return time.time() - run.started_at < RECENT_FAILURE_SECONDS
