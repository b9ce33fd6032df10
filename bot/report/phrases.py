"""What every layout says about a cause, as scrubbed plain text."""

from bot.report.causes import Cause, Sighting, is_gate
from bot.report.excerpts import is_unclear
from bot.report.matrix import compact
from bot.report.outline import NO_CLEAR_CAUSE
from bot.report.report import Report
from bot.report.state import Evidence, Unread
from bot.report.text import counted, cut, listed

LABEL_WIDTH = 160

UNREAD: dict[Unread, str] = {
    "missing": "GitHub has no log",
    "expired": "The log has expired",
    "too_large": "The log is too large to analyse",
    "not_a_log": "The log is empty or is not text",
    "download": "The log could not be downloaded",
    "error": "whyred failed while reading the log",
}

_EVIDENCE = {
    "fails_on_base": "also fails on",
    "passes_on_base": "passes on",
    "passed_on_retry": "passed on retry",
    "flaky_before": "flaky before",
}


def without_headline(seen: Sighting) -> str:
    """The title of an entry that names no cause."""
    if seen.finding:
        return NO_CLEAR_CAUSE if is_unclear(seen.finding) else "Cause not shown"
    if seen.job is None:
        return "The workflow failed with no failed job"
    if is_gate(seen.job):
        return "Only checks the results of other jobs"
    if seen.job.conclusion == "timed_out":
        return "The job timed out"
    if seen.job.unread:
        return UNREAD[seen.job.unread]
    return NO_CLEAR_CAUSE


def evidence_words(report: Report, evidence: Evidence) -> tuple[str, str]:
    """The claim, and the branch that completes it, if it speaks of one."""
    of_base = evidence.kind in ("fails_on_base", "passes_on_base")
    return _EVIDENCE[evidence.kind], report.name(evidence.branch or "the base") if of_base else ""


def job_name(report: Report, seen: Sighting) -> str:
    workflow = report.name(seen.run.workflow)
    return f"{workflow} / {report.name(seen.job.name)}" if seen.job else workflow


def jobs_label(report: Report, cause: Cause, most: int) -> str:
    """Such as `CI / test (3.11, 3.12 × ubuntu, windows) and Docs / build`."""
    jobs: dict[str, list[str]] = {}
    for seen in cause.sightings:
        names = jobs.setdefault(report.name(seen.run.workflow), [])
        names += [report.scrub.line(seen.job.name)] if seen.job else []
    labels = []
    for workflow, names in sorted(jobs.items()):
        labels += [f"{workflow} / {cut(job, LABEL_WIDTH)}" for job in compact(names)] or [workflow]
    return listed(labels, most)


def step_name(report: Report, cause: Cause) -> str:
    """The failed step, when it is the same in every job."""
    steps = {finding.step for finding in cause.findings}
    step = steps.pop() if len(steps) == 1 else None
    return report.name(step) if step and not report.head.withhold_log_text else ""


def jobs_count(cause: Cause) -> str:
    noun = "job" if cause.first.job else "workflow"
    return counted(len(cause.sightings), noun) if len(cause.sightings) > 1 else ""


def failures(cause: Cause) -> int:
    """How many tests or places have the cause, at least: jobs may repeat each other's."""
    named = len(cause.tests or cause.places)
    return max([named, *(finding.count for finding in cause.findings)])


def failures_count(cause: Cause) -> str:
    if not cause.clear or (number := failures(cause)) < 2:
        return ""
    if not cause.tests and not cause.places:
        return f"{number:,} times"
    lists = {finding.tests or finding.places for finding in cause.findings}
    partial = any(found.count > len(found.tests or found.places) > 0 for found in cause.findings)
    floor = "at least " if partial and len(lists) > 1 else ""
    return floor + counted(number, "test" if cause.tests else "place")


def circumstances(cause: Cause) -> list[str]:
    runs = [seen.run for seen in cause.sightings]
    said = {
        "in the merge queue": all(run.merge_queue for run in runs),
        "running again": all(run.status == "pending" for run in runs),
    }
    return [words for words, holds in said.items() if holds]


def doubt(cause: Cause) -> list[str]:
    """A cause is stated without reserve only when some job's log makes it sure."""
    return ["probable cause"] if cause.clear and cause.findings[0].confidence != "high" else []


def remarks(report: Report, cause: Cause) -> list[str]:
    """Sentences about how the first job's log was read."""
    seen = cause.first
    notes = list(seen.diagnosis.notes) if seen.diagnosis and not seen.rank else []
    if seen.job and seen.job.unread and seen.finding:
        notes.append(f"{UNREAD[seen.job.unread]}, so this comes from the job's annotations.")
    if seen.finding and not report.finding(cause) and not report.head.withhold_log_text:
        notes.append("The log's text was not kept. /whyred analyses it again.")
    return report.sentences(notes)
