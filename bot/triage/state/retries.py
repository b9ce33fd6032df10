"""Which runs are to be retried, and how each retry stands."""

from collections.abc import Mapping

from bot.report.grouping import is_all_transient
from bot.report.state import Retry, RetryStatus, RunState
from bot.triage.recording import FAILED
from bot.triage.records import RetryRecord, RunOutcome, RunRecord
from bot.triage.state.standing import Standing, merge_attempts
from bot.triage.state.survey import Survey

RETRIED_EVENTS = ("pull_request", "push", "schedule")
"""Other runs are privileged, were started by hand, or like the merge queue's gain nothing by it."""

_STATUS_BY_OUTCOME: dict[RunOutcome, RetryStatus] = {
    "pending": "running",
    "passed": "passed",
    "failed": "failed",
    "forgotten": "failed",
    "silent": "stopped",
}


def retry_of(
    standing: Standing, shown: RunState, survey: Survey, retries: Mapping[int, RetryRecord]
) -> Retry | None:
    """Return what the report says of a workflow's retry. `shown` is the workflow in that report."""
    run = standing.latest
    record = retries.get(run.id)
    attempts = {
        attempt.attempt: attempt
        for attempt in merge_attempts(survey.stored, survey.listed)
        if attempt.id == run.id
    }
    has_moved_on = max(attempts) > 1
    if record and (record.state == "started" or (record.state == "asked" and has_moved_on)):
        return _started_retry(run, attempts)
    if has_moved_on:
        return None
    if record and record.state not in ("asked", "started"):
        return Retry(status=record.state, job=record.job)
    return Retry(status="planned") if _is_candidate(attempts[1], shown) else None


def _started_retry(run: RunRecord, attempts: Mapping[int, RunRecord]) -> Retry | None:
    if max(attempts) > 2:
        return None  # A person has run it since, so the retry's result is no longer the run's.
    # GitHub's listing can lag behind the attempt's start.
    status = _STATUS_BY_OUTCOME[attempts[2].outcome] if 2 in attempts else "running"
    first = Standing(attempts[1]).to_run_state() if 1 in attempts else None
    return Retry(status=status, url=f"{run.url}/attempts/2", first_attempt=first)


def _is_candidate(run: RunRecord, shown: RunState) -> bool:
    """Tell whether every failed job is in the report, with only transient causes.

    The report leaves out a job that the config skips or that is past the limit.
    """
    shown_urls = {job.url for job in shown.jobs}
    are_all_shown = all(job.url in shown_urls for job in run.jobs if job.conclusion in FAILED)
    return run.event in RETRIED_EVENTS and are_all_shown and is_all_transient(shown)
