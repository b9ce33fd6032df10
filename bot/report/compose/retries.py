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
    Retry,
    RetryStatus,
    RunState,
)
from bot.report.text import counted, listed, shortened
from bot.report.view import Phrase, TextPiece
from bot.report.wording import TRANSIENT

MAX_NAMES = 3
MESSAGE_WIDTH = 80

_STOP = TextPiece(".")
_OBSTACLES: dict[RetryStatus, str] = {
    "cancelled": "the run, or a job in it, was cancelled",
    "unread": "the workflow's file could not be read, to see that nothing in it deploys",
    "pull_limit": f"a pull request or branch gets {MAX_RETRIES_PER_PULL} retries a day",
    "repository_limit": f"a repository gets {MAX_RETRIES_PER_REPOSITORY} retries a day",
    "outdated": "this commit is not the head of its pull request or branch",
    "overtaken": "somebody else has done so",
    "refused": "GitHub did not start it",
}


def retry_sentences(head: CommitState, scrub: Scrubber) -> tuple[Phrase, ...]:
    """Return a sentence for each way that retries stand, and then the one on starting another."""
    writer = _RetrySentences(head, scrub)
    alike: dict[tuple[RetryStatus, str], list[tuple[RunState, Retry]]] = {}
    for run in head.runs:
        if run.retry:
            alike.setdefault((run.retry.status, run.retry.job), []).append((run, run.retry))
    return tuple(filter(None, (*map(writer.of_retries, alike.values()), writer.how_to_start_one())))


class _RetrySentences:
    def __init__(self, head: CommitState, scrub: Scrubber) -> None:
        self._head, self._scrub = head, scrub

    def of_retries(self, alike: Sequence[tuple[RunState, Retry]]) -> Phrase:
        """Return the sentence on runs whose retries have the same status."""
        runs, retry = [run for run, _ in alike], alike[0][1]
        workflows = listed(sorted({self._scrub.name(run.workflow) for run in runs}), MAX_NAMES)
        earlier = group_causes(retry.earlier_attempt for _, retry in alike if retry.earlier_attempt)
        jobs = self._jobs(jobs_in(earlier)) or workflows
        attempt = TextPiece("the new attempt", retry.url if len(alike) == 1 else "")
        ran = (TextPiece(f"whyred ran {jobs} again"), *self._after_which_failure(earlier))
        match retry.status:
            case "planned":
                return self._planned(workflows, runs)
            case "running":
                return self._running(jobs, attempt._replace(text="a new attempt"))
            case "passed":
                return *ran, TextPiece(", and it"), attempt._replace(text="passed on retry"), _STOP
            case "failed" if _has_only_retried_causes(runs):
                return ran[0], TextPiece(", and"), attempt, TextPiece("failed in the same way.")
            case "failed":
                return *ran, TextPiece(". What fails now is from"), attempt, _STOP
            case "stopped":
                return ran[0], TextPiece(", and"), attempt, TextPiece("was cancelled.")
        return TextPiece(f"whyred did not run {workflows} again:"), *self._obstacle(retry), _STOP

    def how_to_start_one(self) -> Phrase:
        """Say how to start another attempt, if a transient failure is not about to get one."""
        if not any(map(_has_transient_finding, self._head.runs)):
            return ()
        causes = (cause for cause in group_causes(self._head.runs) if cause.is_transient)
        sightings = [sighting for sighting in jobs_in(causes) if self._awaits_a_person(sighting)]
        runs = list({sighting.run.url: sighting.run for sighting in sightings}.values())
        if not runs:
            return ()
        page = TextPiece("the run's page", runs[0].url if len(runs) == 1 else "")
        command = (TextPiece("or comment"), TextPiece("/whyred rerun", code=True))
        is_running = any(run.status == "pending" for run in runs)
        return (
            TextPiece(f"For another attempt at {self._jobs(sightings)}, push a commit."),
            TextPiece("With write access, you can also press “Re-run failed jobs” on"),
            page,
            *(command if self._head.is_of_pull else ()),
            TextPiece(", once the run has ended." if is_running else "."),
        )

    def _awaits_a_person(self, sighting: JobSighting) -> bool:
        run = sighting.run
        # A saved log has no run, and a pull request does not return to the merge queue by itself.
        if not run.url or run.merge_queue or sighting.is_running_again:
            return False
        if run.retry and run.retry.status == "planned":
            return self._head.is_snapshot
        return not (run.retry and run.retry.status == "running")

    def _planned(self, workflows: str, runs: Sequence[RunState]) -> Phrase:
        if self._head.is_snapshot:
            return ()  # Nothing may follow to correct what is said of the future.
        if any(run.status == "pending" for run in runs):
            return (TextPiece(f"whyred may run {workflows} again, if nothing else fails in it."),)
        return (TextPiece(f"whyred is checking whether it may run {workflows} again."),)

    def _running(self, jobs: str, attempt: TextPiece) -> Phrase:
        why = TextPiece(f", since {TRANSIENT}.")
        if not self._head.is_snapshot:
            return TextPiece(f"whyred is running {jobs} again in"), attempt, why
        return (
            *(TextPiece(f"whyred started {jobs} again in"), attempt, why),
            TextPiece("If this report does not change when that ends,"),
            TextPiece("/whyred", code=True),
            TextPiece("brings it up to date."),
        )

    def _after_which_failure(self, causes: Sequence[CommitCause]) -> Phrase:
        """Quote the earlier attempt's failure, for which the report no longer has an entry."""
        finding = causes[0].first.finding if causes else None
        if finding is None or not (message := self._scrub.line(finding.message).strip()):
            return ()
        quoted = TextPiece(shortened(message, MESSAGE_WIDTH), causes[0].first.log_url, code=True)
        if others := len(causes) - 1:
            return TextPiece("after"), quoted, TextPiece(f"and {counted(others, 'other failure')}")
        return TextPiece("after"), quoted

    def _obstacle(self, retry: Retry) -> Phrase:
        if retry.status == "deploys":
            return (
                TextPiece("that would start the job"),
                TextPiece(self._scrub.name(retry.job), code=True),
                TextPiece(", which may deploy or publish"),
            )
        if retry.status == "permission":
            where = "in whyred's workflow file" if self._head.is_snapshot else "to the App"
            return (
                *(TextPiece("for"), TextPiece("retry: true", code=True)),
                TextPiece(", a maintainer must grant the permission"),
                *(TextPiece("actions: write", code=True), TextPiece(where)),
            )
        return (TextPiece(_OBSTACLES[retry.status]),)

    def _jobs(self, sightings: Sequence[JobSighting]) -> str:
        return listed(Namer(self._head, self._scrub).jobs(sightings), MAX_NAMES)


def _has_only_retried_causes(runs: Sequence[RunState]) -> bool:
    """Whether every run is seen to fail as before. One whose findings are forgotten is not."""
    causes_by_run = (group_causes([run]) for run in runs)
    return all(causes and all(cause.was_retried for cause in causes) for causes in causes_by_run)


def _has_transient_finding(run: RunState) -> bool:
    diagnoses = (job.diagnosis for job in run.jobs if job.diagnosis)
    return any(finding.transient for diagnosis in diagnoses for finding in diagnosis.findings)
