"""Say what whyred did about transient failures, and how a person starts another attempt."""

from collections.abc import Sequence

from bot.report.compose.arrangement import jobs_in
from bot.report.compose.names import Namer
from bot.report.grouping import CommitCause, JobSighting, group_causes
from bot.report.scrubbing import Scrubber
from bot.report.state import (
    MAX_RETRIES_PER_PULL,
    MAX_RETRIES_PER_REPOSITORY,
    CommitState,
    RetryStatus,
    RunState,
)
from bot.report.text import counted, listed, shortened
from bot.report.view import Phrase, TextPiece
from bot.report.wording import TRANSIENT

MAX_NAMES = 3
MESSAGE_WIDTH = 80

_OBSTACLES: dict[RetryStatus, str] = {
    "outdated": "this commit is not the head of its pull request or branch",
    "cancelled": "the run was cancelled",
    "pull_limit": f"a pull request or branch gets {MAX_RETRIES_PER_PULL} retries a day",
    "repository_limit": f"a repository gets {MAX_RETRIES_PER_REPOSITORY} retries a day",
    "overtaken": "somebody else has done so",
    "refused": "GitHub did not start it",
}


def retry_sentences(
    head: CommitState, causes: Sequence[CommitCause], scrub: Scrubber
) -> tuple[Phrase, ...]:
    """Return a sentence for each way that retries stand, and then the one on starting another."""
    runs_by_status: dict[RetryStatus, list[RunState]] = {}
    for run in head.runs:
        if run.retry:
            runs_by_status.setdefault(run.retry.status, []).append(run)
    sentences = [_of_retry(status, runs, head, scrub) for status, runs in runs_by_status.items()]
    return tuple(filter(None, (*sentences, _how_to_start_one(head, causes, scrub))))


def _of_retry(
    status: RetryStatus, runs: Sequence[RunState], head: CommitState, scrub: Scrubber
) -> Phrase:
    """Return the sentence on the runs whose retries have this status."""
    retries = [run.retry for run in runs if run.retry]
    causes = group_causes(retry.first_attempt for retry in retries if retry.first_attempt)
    workflows = listed(sorted({scrub.name(run.workflow) for run in runs}), MAX_NAMES)
    jobs = listed(Namer(head, scrub).jobs(jobs_in(causes)), MAX_NAMES) or workflows
    attempt = TextPiece("attempt 2", retries[0].url if len(runs) == 1 else "")
    ran = (TextPiece(f"whyred ran {jobs} again"), *_after_which_failure(causes, scrub))
    match status:
        case "planned":
            return (TextPiece(f"whyred may run {workflows} again, if nothing else fails in it."),)
        case "running":
            return _running(jobs, attempt, is_snapshot=head.is_snapshot)
        case "passed":
            return *ran, TextPiece(". It"), attempt._replace(text="passed on retry"), TextPiece(".")
        case "failed":
            return *ran, TextPiece(", and"), attempt, TextPiece("failed too. It retries only once.")
        case "stopped":
            return *ran, TextPiece(", and"), attempt, TextPiece("was cancelled.")
    reason = _obstacle(status, retries[0].job, scrub, is_action=head.is_snapshot)
    return TextPiece(f"whyred did not run {workflows} again:"), *reason, TextPiece(".")


def _running(jobs: str, attempt: TextPiece, *, is_snapshot: bool) -> Phrase:
    why = TextPiece(f", since {TRANSIENT}.")
    if not is_snapshot:
        return TextPiece(f"{jobs} is being run again by whyred, as"), attempt, why
    return (
        *(TextPiece(f"whyred started {jobs} again, as"), attempt, why),
        TextPiece("If this report does not change when that ends,"),
        TextPiece("/whyred", code=True),
        TextPiece("brings it up to date."),
    )


def _after_which_failure(causes: Sequence[CommitCause], scrub: Scrubber) -> Phrase:
    """Quote the first attempt's failure, which the report no longer has an entry for."""
    finding = causes[0].first.finding if causes else None
    if finding is None or not (message := scrub.line(finding.message).strip()):
        return ()
    quoted = TextPiece(shortened(message, MESSAGE_WIDTH), causes[0].first.log_url, code=True)
    others = [TextPiece(f"and {counted(len(causes) - 1, 'other failure')}")] if causes[1:] else []
    return TextPiece("after"), quoted, *others


def _obstacle(status: RetryStatus, job: str, scrub: Scrubber, *, is_action: bool) -> Phrase:
    if status == "deploys":
        name = TextPiece(scrub.name(job), code=True)
        return (
            TextPiece("that would start the job"),
            name,
            TextPiece(", which may deploy or publish"),
        )
    if status == "permission":
        where = "in whyred's workflow file" if is_action else "for the App"
        return (
            *(TextPiece("retry: true", code=True), TextPiece("needs the permission")),
            *(TextPiece("actions: write", code=True), TextPiece(where)),
        )
    return (TextPiece(_OBSTACLES[status]),)


def _how_to_start_one(head: CommitState, causes: Sequence[CommitCause], scrub: Scrubber) -> Phrase:
    """Say how to start another attempt, if a transient failure is not about to get one."""
    sightings = (sighting for cause in causes if cause.is_transient for sighting in cause.sightings)
    runs = {sighting.run.url: sighting.run for sighting in sightings if _awaits_a_person(sighting)}
    if not runs or "" in runs:  # A saved log has no run.
        return ()
    is_running = any(run.status == "pending" for run in runs.values())
    pages: list[TextPiece] = []
    for url, run in list(runs.items())[:MAX_NAMES]:
        pages += TextPiece("and of"), TextPiece(scrub.name(run.workflow), url)
    command = (TextPiece("or comment"), TextPiece("/whyred rerun", code=True))
    return (
        TextPiece(f"To start another attempt{' once the run has ended' if is_running else ''},"),
        TextPiece("press “Re-run failed jobs” on the page of"),
        *pages[1:],
        *(command if head.is_of_pull else ()),
        TextPiece(". Without write access, push a commit."),
    )


def _awaits_a_person(sighting: JobSighting) -> bool:
    run = sighting.run
    has_retry_ahead = run.retry is not None and run.retry.status in ("planned", "running")
    # A pull request that has left the merge queue does not return when the queue's run passes.
    return not (has_retry_ahead or sighting.is_running_again or run.merge_queue)
