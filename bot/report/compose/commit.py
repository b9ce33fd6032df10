"""Build a commit's report: what failed in all of its runs, or else how far they have got."""

from collections.abc import Sequence
from dataclasses import replace

from bot.report.compose.arrangement import (
    TESTS,
    SectionPlan,
    count_failed_tests,
    count_new_tests,
    jobs_in,
)
from bot.report.compose.marks import marks_of
from bot.report.compose.retries import retry_sentences
from bot.report.compose.sections import SectionBuilder
from bot.report.grouping import CommitCause, failing_runs, group_causes, is_gate
from bot.report.matrix import compact_job_names
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState, RunState, RunStatus
from bot.report.text import capitalised, counted, listed
from bot.report.view import Phrase, Report, TextPiece
from bot.report.withholding import publishable
from bot.report.wording import NO_CLEAR_CAUSE

MAX_JOBS = 6
"""The report keeps the steps and the lesser findings of this many jobs."""
MAX_WORKFLOWS = 3
RUNNING_WIDTH = 60


def build_report(head: CommitState) -> Report:
    head, withheld = publishable(head)
    scrub = Scrubber(head.redact)
    retries = retry_sentences(head, scrub)
    if head.is_snapshot and (red := failing_runs(head.runs)):
        head = replace(head, runs=tuple(replace(run, status="failed") for run in red))
    report = _failure_report(head, scrub, withheld)._replace(retries=retries)
    if report.sections:
        return report
    passed, pending = _runs_with_status(head, "passed"), _runs_with_status(head, "pending")
    earlier = _earlier_state(head)
    is_undecided = bool(pending or not passed)
    # A run that was cancelled or skipped does not show that its workflow's failure is fixed.
    silent = {run.workflow for run in _runs_with_status(head, "silent")}
    is_unfixed = earlier is not None and any(run.workflow in silent for run in earlier.runs)
    earlier_report = None
    if earlier and (is_undecided or is_unfixed):
        earlier_report = _failure_report(earlier, scrub, withheld)
    return report._replace(
        progress=_progress(head, earlier, report.subject, scrub),
        settled=not (is_undecided or earlier or any(run.forgotten for run in head.runs)),
        earlier=earlier_report,
    )


def _failure_report(head: CommitState, scrub: Scrubber, withheld: str) -> Report:
    causes = group_causes(head.runs)
    report = Report(
        subject=TextPiece(scrub.line(head.sha[:7]), code=True),
        counts=_counts(head, causes, scrub),
        notes=(*_limit_notes(head), *scrub.sentences(head.notes)),
        withheld=withheld,
        config_problem=scrub.sentences([head.config_problem or ""])[0],
        check_url=head.check_url,
        muted=head.muted,
    )
    if not causes:
        return report
    builder = SectionBuilder(head, causes, scrub, withheld=bool(withheld), of_commit=True)
    # Of the tags that all causes share, only "passed on the base" goes into the heading.
    heading_tags = {
        key: tag for key, tag in builder.shared_tags(causes).items() if key.startswith("passes_")
    }
    lead_jobs = jobs_in(CommitCause((plan.causes[0].first,)) for plan in builder.plans)
    return report._replace(
        heading=_heading(head, builder.plans),
        status_tags=tuple(heading_tags.values()),
        sections=builder.build(heading_tags),
        failure_count=len(causes),
        jobs=tuple(map(builder.job_view, lead_jobs[:MAX_JOBS])),
        marks=marks_of(causes, builder.names, scrub),
    )


def _heading(head: CommitState, plans: Sequence[SectionPlan]) -> str:
    """Return a heading such as `40 tests and a format check fail`."""
    causes = [cause for plan in plans for cause in plan.all_causes]
    jobs = jobs_in(causes)
    total = len(jobs) + sum(run.unanalysed for run in failing_runs(head.runs))
    named = [plan for plan in plans if plan.activity]
    if not named:
        jobless_runs = sum(sighting.job is None for sighting in jobs)
        if jobless_runs == total:
            noun = "workflow"
        elif jobless_runs:
            noun = "check"
        else:
            noun = "job"
        return _causes_behind(causes, total, counted(total, f"failed {noun}"))
    subjects = []
    is_plural = False
    for activity in dict.fromkeys(plan.activity for plan in named):
        subject, number = _activity_subject([plan for plan in named if plan.activity == activity])
        subjects.append(subject)
        if number > 1:
            is_plural = True
    if others := total - len(jobs_in(cause for plan in named for cause in plan.all_causes)):
        subjects.append(counted(others, "other job"))
    verb = "fail" if is_plural or len(subjects) > 1 else "fails"
    where = f" in {total:,} jobs" if total > 1 and len(subjects) == 1 else ""
    return capitalised(f"{listed(subjects, len(subjects))} {verb}{where}")


def _activity_subject(plans: Sequence[SectionPlan]) -> tuple[str, int]:
    """Name and count what fails in sections of one activity, as in `2 lint checks`."""
    activity = plans[0].activity
    if activity == TESTS:
        causes = [cause for plan in plans for cause in plan.all_causes]
        number, is_exact = count_failed_tests(causes)
        tests = counted(number, "new test" if count_new_tests(causes) else "test")
        return (tests if is_exact else f"at least {tests}"), number
    tools = {plan.causes[0].findings[0].tool for plan in plans} - {None}
    if activity.startswith("a ") and len(tools) > 1:
        return counted(len(tools), activity.removeprefix("a ")), len(tools)
    return activity, 1


def _causes_behind(causes: Sequence[CommitCause], total: int, failed: str) -> str:
    """Return a heading such as `2 causes behind 7 failed jobs`."""
    findings = [finding for cause in causes for finding in cause.findings]
    if findings and not any(found.headline or found.excerpt for found in findings):
        return failed
    if not (clear := [cause for cause in causes if cause.is_clear]):
        return f"{NO_CLEAR_CAUSE} for {failed}"
    jobs_with_cause = len(jobs_in(clear))
    share = f"{jobs_with_cause:,} of " if jobs_with_cause < total else ""
    return f"{counted(len(clear), 'cause')} behind {share}{failed}"


def _counts(head: CommitState, causes: Sequence[CommitCause], scrub: Scrubber) -> tuple[str, ...]:
    """Count, in words, the jobs and runs that get no entry."""
    red, pending = failing_runs(head.runs), _runs_with_status(head, "pending")
    shown = {sighting.job_key for sighting in jobs_in(causes)}
    gates = sum(is_gate(job) and id(job) not in shown for run in red for job in run.jobs)
    checks = "checks" if gates == 1 else "check"
    counts = (
        (sum(run.cancelled for run in red), "job", "cancelled after these"),
        (gates, "failed job", f"that only {checks} the others"),
        (sum(not run.running for run in pending), "workflow", "still running"),
    )
    phrases = [f"{counted(number, noun)} {rest}" for number, noun, rest in counts if number]
    if running := [scrub.name(name) for run in pending for name in run.running]:
        labels = compact_job_names(running)
        names = listed(labels, len(labels))
        if len(names) > RUNNING_WIDTH:
            names = counted(len(running), "job")
        phrases.append(f"{names} {'is' if len(running) == 1 else 'are'} still running")
    return tuple(phrases)


def _limit_notes(head: CommitState) -> list[str]:
    """Return a sentence for each limit that kept something out of the report."""
    red = failing_runs(head.runs)
    notes = []
    if unanalysed := sum(run.unanalysed for run in red):
        notes.append(f"Not analysed: {counted(unanalysed, 'failed job')} past the limit.")
    omitted = [job.diagnosis.omitted for run in red for job in run.jobs if job.diagnosis]
    if jobs := sum(map(bool, omitted)):
        further = counted(max(omitted), "further failure")
        where = f"{further} in one job" if jobs == 1 else f"up to {further} in each of {jobs} jobs"
        notes.append(f"Only in the logs: {where}.")
    if red and head.partial_diff:
        notes.append("The diff is partial: GitHub gave only part of it.")
    return notes


def _runs_with_status(head: CommitState, status: RunStatus) -> list[RunState]:
    return [run for run in head.runs if run.status == status]


def _earlier_state(head: CommitState) -> CommitState | None:
    """Return the previous commit, with only the failed workflows that have not passed since."""
    if head.earlier is None:
        return None
    passed = {run.workflow for run in _runs_with_status(head, "passed")}
    red = (run for run in failing_runs(head.earlier.runs) if run.workflow not in passed)
    if not (runs := tuple(replace(run, status="failed") for run in red)):
        return None
    return CommitState(sha=head.earlier.sha, repository_url=head.repository_url, runs=runs)


def _progress(
    head: CommitState, earlier: CommitState | None, commit: TextPiece, scrub: Scrubber
) -> Phrase:
    """Say which workflows have finished, as in `CI passed on a1b2c3d; Docs is still running.`"""

    def workflows(runs: Sequence[RunState], excluding: Sequence[str] = ()) -> list[str]:
        return sorted({scrub.name(run.workflow) for run in runs}.difference(excluding))

    def named(names: Sequence[str]) -> str:
        are_few = len(names) <= MAX_WORKFLOWS
        return listed(names, MAX_WORKFLOWS) if are_few else counted(len(names), "workflow")

    pending = workflows(_runs_with_status(head, "pending"))
    # One workflow can run twice on a commit, for the push and for the pull request.
    passed = workflows(_runs_with_status(head, "passed"), excluding=pending)
    if head.is_snapshot:
        running = f"{named(pending)} had no result yet"
    else:
        running = f"{named(pending)} {'is' if len(pending) == 1 else 'are'} still running"
    forgotten = workflows([run for run in head.runs if run.forgotten])
    not_passed = f"{named(forgotten)} did not pass" if forgotten else ""
    if not passed:
        if pending:
            opening = running
        elif not_passed:
            opening = not_passed
        else:
            opening = "No workflow has a result"
        return TextPiece(f"{opening} on"), commit, TextPiece(".")
    words = [TextPiece(f"{named(passed)} passed on"), commit]
    if pending:
        words.append(TextPiece(f"; {running}"))
    if not_passed:
        words.append(TextPiece(f"; {not_passed}"))
    if unproven := workflows(earlier.runs if earlier else (), excluding=pending):
        has = "has" if len(unproven) == 1 else "have"
        words.append(TextPiece(f"; {named(unproven)} failed before and {has} no result here"))
    # A retry of whyred's own has a sentence to itself.
    retries = (run.retried.url for run in head.runs if run.retried and not run.retry)
    if url := min(filter(None, retries), default=""):
        words += (
            TextPiece(". An"),
            TextPiece("earlier attempt", url),
            TextPiece("failed, then passed on retry"),
        )
    return (*words, TextPiece("."))
