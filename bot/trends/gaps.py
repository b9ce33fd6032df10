"""The sentences that say what the trends lack, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.config import LoadedConfig
from bot.report.scrubbing import Scrubber
from bot.report.state import UNREAD_MESSAGES, UnreadReason
from bot.report.text import counted, listed
from bot.trends.attempts import RunWithAttempts
from bot.trends.budget import NO_ANSWER, CallBudget
from bot.trends.cache import AttemptCache
from bot.trends.listing import PullFinder, RunListing, creation_time
from bot.triage.records import JobRecord

MAX_NAMES = 5


def listing_gaps(listing: RunListing, deleted_runs: int) -> Iterator[str]:
    """Yield the sentences about runs that were not listed."""
    if listing.cut_short_reason:
        since = f"{listing.since:%Y-%m-%d %H:%M}"
        yield f"Runs before {since} UTC are left out: {listing.cut_short_reason}."
    elif listing.may_lack_its_start:
        before_oldest = ""
        if listing.runs:
            before_oldest = f" before {creation_time(listing.runs[-1]):%Y-%m-%d %H:%M} UTC"
        yield f"GitHub lists no run{before_oldest}. It deletes runs after the retention period."
    if deleted_runs:
        runs = counted(deleted_runs, "run")
        yield f"Gaps in the run numbers show {runs} that GitHub has deleted, in or near the period."


def reading_gaps(
    runs: Sequence[RunWithAttempts], budget: CallBudget, *, can_resume: bool
) -> Iterator[str]:
    """Yield the sentences about runs and jobs that were listed but not read."""
    if incomplete := [entry.run for entry in runs if entry.is_incomplete]:
        cancelled = sum(run.conclusion == "cancelled" for run in incomplete)
        kinds = []
        if failed := len(incomplete) - cancelled:
            kinds.append(counted(failed, "failed or repeated run"))
        if cancelled:
            kinds.append(f"{counted(cancelled, 'cancelled run')} that may have timed out")
        reason = budget.stop_reason or NO_ANSWER
        advice = " Another run goes on from here." if can_resume else ""
        yield f"Not read, or only in part: {' and '.join(kinds)}, because {reason}.{advice}"
    unread = Counter(_unread_reason(job) for entry in runs for _, job in entry.failed_jobs)
    for unread_reason, message in UNREAD_MESSAGES.items():
        if unread[unread_reason] and unread_reason != "waiting":
            yield f"{message}: {counted(unread[unread_reason], 'failed job')}."
    if past_limit := sum(entry.jobs_past_limit for entry in runs):
        yield f"Past the limit of jobs for one run: {counted(past_limit, 'failed job')}."


def look_back_gaps(
    workflow_names: Sequence[str], budget: CallBudget, *, may_be_others: bool
) -> Iterator[str]:
    """Yield the sentence about workflows whose last result before the period is not known."""
    names = listed(workflow_names, MAX_NAMES)
    if may_be_others:
        others = "any workflow that has not run lately"
        names = f"{names}, and {others}" if names else others
    if names:
        reason = f", because {budget.stop_reason}" if budget.stop_reason else ""
        yield f"The last result before the period is not known for {names}{reason}."


def other_gaps(
    settings: LoadedConfig, pulls: PullFinder, cache: AttemptCache, scrubber: Scrubber
) -> Iterator[str]:
    """Yield the sentences about trouble with the pull requests, the config and the cache."""
    if not pulls.is_complete:
        yield "Not every pull request could be listed: some may be missing, or counted by branch."
    if settings.problem:
        problem = scrubber.sentences([settings.problem])[0].rstrip(".")
        withheld = " Nothing from the logs is shown." if settings.withhold_log_text else ""
        yield f".github/whyred.yml: {problem}.{withheld}"
    if cache.write_error:
        yield f"The cache could not be written ({cache.write_error}), so the next run starts anew."


def _unread_reason(job: JobRecord) -> UnreadReason | None:
    # A job that lost its runner has no log, but GitHub's annotations have said why it failed.
    if job.unread == "missing" and job.comparable_findings:
        return None
    return job.unread
