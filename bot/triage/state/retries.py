"""Which runs are to be retried, and how each retry stands."""

import time
from collections.abc import Mapping

from bot.report.grouping import is_all_transient
from bot.report.state import Retry, RetryStatus, RunState
from bot.triage.recording import FAILED
from bot.triage.records import RetryRecord, RunOutcome, RunRecord
from bot.triage.state.standing import Standing, merge_attempts
from bot.triage.state.survey import Survey

DAY_SECONDS = 86_400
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
    attempts = {
        attempt.attempt: attempt
        for attempt in merge_attempts(survey.stored, survey.listed)
        if attempt.id == run.id
    }
    if record := retries.get(run.id):
        has_moved_on = max(attempts) > record.attempt
        if record.state == "started" or (record.state == "asked" and has_moved_on):
            return _started_retry(run, record.attempt + 1, attempts)
        if record.state != "asked":
            return None if has_moved_on else Retry(status=record.state, job=record.job)
    return Retry(status="planned") if _is_candidate(attempts, shown) else None


def may_follow_approval(run: RunRecord) -> bool:
    """Tell whether an attempt can be a run's first, although it is numbered 2.

    A run that awaits a maintainer's approval ends attempt 1 as `action_required`, with no job
    (microsoft/BCApps#8929).
    """
    return run.attempt == 2 and run.event == "pull_request"


def _started_retry(run: RunRecord, number: int, attempts: Mapping[int, RunRecord]) -> Retry | None:
    if max(attempts) > number:
        return None  # A person has run it since, so the retry's result is no longer the run's.
    earlier, started = attempts.get(number - 1), attempts.get(number)
    return Retry(
        # GitHub's listing can lag behind the attempt's start.
        status=_STATUS_BY_OUTCOME[started.outcome] if started else "running",
        url=f"{run.url}/attempts/{number}",
        earlier_attempt=Standing(earlier).to_run_state() if earlier else None,
    )


def _is_candidate(attempts: Mapping[int, RunRecord], shown: RunState) -> bool:
    run = attempts[max(attempts)]
    if run.event not in RETRIED_EVENTS or run.started_at < time.time() - DAY_SECONDS:
        return False
    first = attempts.get(1)
    has_first_run = first is not None and (first.outcome != "pending" or bool(first.jobs))
    if run.attempt > 1 and (has_first_run or not may_follow_approval(run)):
        return False
    # The report leaves out a failed job that the config skips, or that is past the limit.
    shown_urls = {job.url for job in shown.jobs}
    are_all_shown = all(job.url in shown_urls for job in run.jobs if job.conclusion in FAILED)
    return are_all_shown and is_all_transient(shown)
