"""Which runs are to be retried, and how each retry stands."""

import time
from collections.abc import Mapping

from bot.diagnosis import Diagnosis, StepEnd
from bot.diagnosis.signs import sign_pattern
from bot.report.grouping import causes_of, group_causes, is_gate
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
    return are_all_shown and _is_all_transient(shown)


def _is_all_transient(run: RunState) -> bool:
    """Whether the run has failed, and all of its causes are known and transient."""
    causes = group_causes([run])
    if not causes or not all(cause.is_transient for cause in causes):
        return False
    diagnoses = (job.diagnosis for job in run.jobs if job.diagnosis and not is_gate(job))
    return not any(map(_has_unexplained_failure, diagnoses))


def _has_unexplained_failure(diagnosis: Diagnosis) -> bool:
    """Whether more has failed than the causes account for: another step, or further tests."""
    causes = causes_of(diagnosis)
    failed_steps = {finding.step for finding in diagnosis.findings if finding.fatal}
    # A later step that has no clear cause gets no finding.
    failed_steps |= {step.name for step in diagnosis.steps if not _only_misses_results(step)}
    if diagnosis.omitted or failed_steps - {cause.step for cause in causes}:
        return True
    failed_tests = diagnosis.tests.failed if diagnosis.tests else 0
    return failed_tests > sum(cause.count for cause in causes)


def _only_misses_results(step: StepEnd) -> bool:
    """Whether a step ends for lack of what an earlier one should have made, such as a report."""
    return any(sign_pattern("missing_result").search(line.text) for line in step.tail[-3:])
