"""A commit's report: what failed in all of its runs, or how far they have come."""

from collections.abc import Sequence
from dataclasses import replace

from bot.report.compose.arrangement import TESTS, Part, failed_tests, jobs_in, new_tests
from bot.report.compose.marks import marks_of
from bot.report.compose.sections import Sections
from bot.report.grouping import Cause, failing, group_causes, is_gate
from bot.report.matrix import compact
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState, RunState, RunStatus
from bot.report.text import counted, listed
from bot.report.view import Phrase, Piece, Report
from bot.report.withholding import publishable

MAX_JOBS = 6
"""Whose steps and lesser findings are kept."""
MAX_WORKFLOWS = 3
RUNNING_WIDTH = 60


def build_report(head: CommitState) -> Report:
    head, withheld = publishable(head)
    scrub = Scrubber(head.redact)
    if head.is_snapshot and (red := failing(head.runs)):
        head = replace(head, runs=tuple(replace(run, status="failed") for run in red))
    report = _failures(head, scrub, withheld)
    if report.sections:
        return report
    passed, pending = _runs(head, "passed"), _runs(head, "pending")
    earlier = _earlier(head)
    undecided = bool(pending or not passed)
    # A run that was cancelled or skipped has not mended what its workflow failed at before.
    silent = {run.workflow for run in _runs(head, "silent")}
    is_unmended = earlier is not None and any(run.workflow in silent for run in earlier.runs)
    return report._replace(
        progress=_progress(head, earlier, report.subject, scrub),
        settled=not (undecided or earlier or any(run.forgotten for run in head.runs)),
        earlier=_failures(earlier, scrub, withheld)
        if earlier and (undecided or is_unmended)
        else None,
    )


def _failures(head: CommitState, scrub: Scrubber, withheld: str) -> Report:
    causes = group_causes(head.runs)
    report = Report(
        subject=Piece(scrub.line(head.sha[:7]), code=True),
        counts=_counts(head, causes, scrub),
        notes=(*_limits(head), *scrub.sentences(head.notes)),
        withheld=withheld,
        config_problem=scrub.sentences([head.config_problem or ""])[0],
        check_url=head.check_url,
        muted=head.muted,
    )
    if not causes:
        return report
    sections = Sections(head, causes, scrub, withheld=bool(withheld), of_commit=True)
    passes = {k: words for k, words in sections.shared(causes).items() if k.startswith("passes_")}
    leads = jobs_in(Cause((part.causes[0].first,)) for part in sections.parts)
    return report._replace(
        heading=_heading(head, sections.parts),
        standing=tuple(passes.values()),
        sections=sections.build(passes),
        failures=len(causes),
        jobs=tuple(map(sections.job, leads[:MAX_JOBS])),
        marks=marks_of(causes, sections.names, scrub),
    )


def _heading(head: CommitState, parts: Sequence[Part]) -> str:
    """Such as `40 tests and a format check fail`."""
    causes = [cause for part in parts for cause in part.everything]
    jobs = jobs_in(causes)
    total = len(jobs) + sum(run.unanalysed for run in failing(head.runs))
    named = [part for part in parts if part.activity]
    if not named:
        runs = sum(seen.job is None for seen in jobs)
        noun = "workflow" if runs == total else "job" if not runs else "check"
        return _causes_behind(causes, total, counted(total, f"failed {noun}"))
    things = list(dict.fromkeys(part.activity for part in named))
    plural = len(things) > 1
    for at, activity in enumerate(things):
        tools = {part.causes[0].findings[0].tool for part in named if part.activity == activity}
        if activity.startswith("a ") and (checks := len(tools - {None})) > 1:
            things[at], plural = counted(checks, activity.removeprefix("a ")), True
    if TESTS in things:
        tests = [cause for part in named if part.activity == TESTS for cause in part.everything]
        number, exact = failed_tests(tests)
        noun = "new test" if new_tests(tests) else "test"
        things[things.index(TESTS)] = "at least " * (not exact) + counted(number, noun)
        plural |= number > 1
    if others := total - len(jobs_in(cause for part in named for cause in part.everything)):
        things.append(counted(others, "other job"))
        plural = True
    words = f"{listed(things, len(things))} {'fail' if plural else 'fails'}"
    where = f" in {total:,} jobs" if total > 1 and len(things) == 1 else ""
    return words[0].upper() + words[1:] + where


def _causes_behind(causes: Sequence[Cause], total: int, failed: str) -> str:
    """Such as `2 causes behind 7 failed jobs`."""
    findings = [found for cause in causes for found in cause.findings]
    if findings and not any(found.headline or found.excerpt for found in findings):
        return failed
    if not (clear := [cause for cause in causes if cause.clear]):
        return f"No clear cause was found for {failed}"
    explained = len(jobs_in(clear))
    share = f"{explained:,} of " if explained < total else ""
    return f"{counted(len(clear), 'cause')} behind {share}{failed}"


def _counts(head: CommitState, causes: Sequence[Cause], scrub: Scrubber) -> tuple[str, ...]:
    red, pending = failing(head.runs), _runs(head, "pending")
    shown = {seen.key for seen in jobs_in(causes)}
    gates = sum(is_gate(job) and id(job) not in shown for run in red for job in run.jobs)
    checks = "checks" if gates == 1 else "check"
    counts = (
        (sum(run.cancelled for run in red), "job", "cancelled after these"),
        (gates, "failed job", f"that only {checks} the others"),
        (sum(not run.running for run in pending), "workflow", "still running"),
    )
    said = [f"{counted(number, noun)} {rest}" for number, noun, rest in counts if number]
    if running := [scrub.name(name) for run in pending for name in run.running]:
        labels = compact(running)
        names = listed(labels, len(labels))
        names = names if len(names) <= RUNNING_WIDTH else counted(len(running), "job")
        said.append(f"{names} {'is' if len(running) == 1 else 'are'} still running")
    return tuple(said)


def _limits(head: CommitState) -> list[str]:
    red = failing(head.runs)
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


def _runs(head: CommitState, status: RunStatus) -> list[RunState]:
    return [run for run in head.runs if run.status == status]


def _earlier(head: CommitState) -> CommitState | None:
    """The previous commit, with its failures in the workflows that have not passed since."""
    if head.earlier is None:
        return None
    passed = {run.workflow for run in _runs(head, "passed")}
    red = (run for run in failing(head.earlier.runs) if run.workflow not in passed)
    if not (runs := tuple(replace(run, status="failed") for run in red)):
        return None
    return CommitState(sha=head.earlier.sha, repository_url=head.repository_url, runs=runs)


def _progress(
    head: CommitState, earlier: CommitState | None, commit: Piece, scrub: Scrubber
) -> Phrase:
    """Such as `CI passed on a1b2c3d; Docs is still running.` It claims only what has finished."""

    def workflows(runs: Sequence[RunState], but: Sequence[str] = ()) -> list[str]:
        return sorted({scrub.name(run.workflow) for run in runs}.difference(but))

    def named(names: Sequence[str]) -> str:
        few = len(names) <= MAX_WORKFLOWS
        return listed(names, MAX_WORKFLOWS) if few else counted(len(names), "workflow")

    pending = workflows(_runs(head, "pending"))
    # One workflow can run twice on a commit, for the push and for the pull request.
    passed = workflows(_runs(head, "passed"), but=pending)
    is_running = f"{'is' if len(pending) == 1 else 'are'} still running"
    running = f"{named(pending)} {'had no result yet' if head.is_snapshot else is_running}"
    forgotten = workflows([run for run in head.runs if run.forgotten])
    not_passed = f"{named(forgotten)} did not pass" if forgotten else ""
    if not passed:
        opening = running if pending else not_passed or "No workflow has a result"
        return Piece(f"{opening} on"), commit, Piece(".")
    words = [Piece(f"{named(passed)} passed on"), commit]
    if pending:
        words.append(Piece(f"; {running}"))
    if not_passed:
        words.append(Piece(f"; {not_passed}"))
    if unproven := workflows(earlier.runs if earlier else (), but=pending):
        has = "has" if len(unproven) == 1 else "have"
        words.append(Piece(f"; {named(unproven)} failed before and {has} no result here"))
    retries = (run.retried.url for run in _runs(head, "passed") if run.retried)
    if url := min(filter(None, retries), default=""):
        words += Piece(". An"), Piece("earlier attempt", url), Piece("failed, then passed on retry")
    return (*words, Piece("."))
