"""The report of a job's log, for `whyred diagnose` and `/whyred job`."""

from collections.abc import Mapping, Sequence

from bot.diagnosis.model import Diagnosis
from bot.report.compose.arrangement import TESTS
from bot.report.compose.commit import build_report
from bot.report.compose.names import Namer
from bot.report.compose.sections import Sections
from bot.report.grouping import Cause, Sighting, causes_of, failing, jobs_of
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState, Explanation, FailedJob, RunState
from bot.report.text import counted
from bot.report.view import Names, Piece, Report, Search
from bot.report.withholding import publishable

MAX_JOBS = 10


def build_log_report(
    source: str, diagnosis: Diagnosis, explanations: Mapping[str, Explanation] | None = None
) -> Report:
    scrub = Scrubber()
    job = FailedJob(name="", diagnosis=diagnosis, explanations=explanations or {})
    seen = Sighting(RunState(workflow="", status="failed"), job, None)
    return _report(
        Piece(scrub.line(source), code=True), seen, CommitState(sha=""), scrub, withheld=""
    )


def build_logs_report(logs: Sequence[FailedJob]) -> Report:
    """Saved logs as one report, in which a cause that several have is told once."""
    if len(logs) == 1 and (only := logs[0]).diagnosis:
        return build_log_report(only.name, only.diagnosis, only.explanations)
    red = tuple(
        log
        for log in logs
        if log.diagnosis and (log.diagnosis.verdict == "failed" or causes_of(log.diagnosis))
    )
    run = RunState(workflow="", status="failed", jobs=red)
    report = build_report(CommitState(sha="", runs=(run,) if red else ()))
    return report._replace(
        subject=Piece(f"{counted(len(logs), 'log')}, {len(red):,} with a failure"),
        heading=report.heading or "no failure was found",
        verdict="failed" if red else "unknown",
    )


def search_jobs(head: CommitState, text: str) -> Search:
    """The failed jobs whose `workflow / job` name holds `text`."""
    head, withheld = publishable(head)
    scrub = Scrubber(head.redact)
    names = Namer(head, scrub)
    jobs = [Sighting(run, job, None) for run in failing(head.runs) for job in jobs_of(run)]

    def matches(seen: Sighting) -> bool:
        # Names are searched as they are shown, so that a search cannot probe a redacted part.
        parts = map(scrub.line, (seen.run.workflow, seen.job.name if seen.job else ""))
        return _folded(text) in _folded(" / ".join(parts))

    matching = list(filter(matches, jobs))
    return Search(
        commit=scrub.line(head.sha[:7]),
        text=scrub.name(text),
        found=tuple(
            _report(Piece(names.job(seen), seen.log_url), seen, head, scrub, withheld)
            for seen in matching[:MAX_JOBS]
        ),
        matching=len(matching),
        failed=Names(
            "these failed",
            tuple(Piece(names.job(seen), code=True) for seen in jobs[:MAX_JOBS]),
            total=len(jobs),
        ),
    )


def _report(
    subject: Piece, seen: Sighting, head: CommitState, scrub: Scrubber, withheld: str
) -> Report:
    diagnosis = seen.diagnosis
    findings = causes_of(diagnosis) if diagnosis else [None]
    # Only rank 0 carries the diagnosis's notes. Here they are the report's own.
    ranked = enumerate(findings, 1)
    causes = [Cause((Sighting(seen.run, seen.job, found, rank),)) for rank, found in ranked]
    sections = Sections(head, causes, scrub, withheld=bool(withheld), of_commit=False)
    diagnosis = diagnosis or Diagnosis(verdict="failed")
    notes = scrub.sentences(diagnosis.notes)
    if diagnosis.gate:
        notes.append("The failed step only checks the results of other jobs: see their logs.")
    if diagnosis.omitted:
        notes.append(f"Not shown: {counted(diagnosis.omitted, 'further failure')}.")
    has_totals = any(part.activity == TESTS for part in sections.parts)
    clear = 0 if has_totals or withheld else sum(cause.clear for cause in causes)
    return Report(
        subject=subject,
        heading=_verdict(diagnosis, clear, bool(causes)),
        verdict=diagnosis.verdict,
        sections=sections.build(),
        failures=len(causes),
        jobs=(sections.job(seen),),
        notes=tuple(notes),
        withheld=withheld,
    )


def _verdict(diagnosis: Diagnosis, causes: int, has_fatal: bool) -> str:
    if diagnosis.verdict == "passed":
        return "passed"
    if diagnosis.verdict == "unknown":
        found = "" if diagnosis.findings else ", and no error was found"
        return f"the log does not say how the job ended{found}"
    if causes:
        return f"failed, {counted(causes, 'cause')}"
    return "failed" if has_fatal else "failed, and no clear cause was found"


def _folded(text: str) -> str:
    return "".join(text.casefold().split())
