"""Build the report on a job's log, for `whyred diagnose` and `/whyred job`."""

from collections.abc import Mapping, Sequence

from bot.diagnosis.model import Diagnosis
from bot.report.compose.arrangement import TESTS
from bot.report.compose.commit import build_report
from bot.report.compose.names import Namer
from bot.report.compose.sections import SectionBuilder
from bot.report.grouping import CommitCause, JobSighting, causes_of, failing_runs, sorted_jobs
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState, Explanation, FailedJob, RunState
from bot.report.text import counted
from bot.report.view import JobSearchResult, NameList, Report, TextPiece
from bot.report.withholding import publishable
from bot.report.wording import not_shown_sentence

MAX_JOBS = 10


def build_log_report(
    source: str, diagnosis: Diagnosis, explanations: Mapping[str, Explanation] | None = None
) -> Report:
    scrub = Scrubber()
    job = FailedJob(name="", diagnosis=diagnosis, explanations=explanations or {})
    sighting = JobSighting(RunState(workflow="", status="failed"), job, None)
    return _job_report(
        TextPiece(scrub.line(source), code=True), sighting, CommitState(sha=""), scrub, withheld=""
    )


def build_logs_report(logs: Sequence[FailedJob]) -> Report:
    """Build one report on several saved logs. A cause that several have appears only once."""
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
        subject=TextPiece(f"{counted(len(logs), 'log')}, {len(red):,} with a failure"),
        heading=report.heading or "no failure was found",
        verdict="failed" if red else "unknown",
    )


def search_jobs(head: CommitState, text: str) -> JobSearchResult:
    """Report on the failed jobs whose `workflow / job` name contains `text`."""
    head, withheld = publishable(head)
    scrub = Scrubber(head.redact)
    names = Namer(head, scrub)
    jobs = [
        JobSighting(run, job, None) for run in failing_runs(head.runs) for job in sorted_jobs(run)
    ]

    def matches(sighting: JobSighting) -> bool:
        # Names are searched as they are shown, so that a search cannot probe a redacted part.
        parts = map(scrub.line, (sighting.run.workflow, sighting.job.name if sighting.job else ""))
        return _normalised(text) in _normalised(" / ".join(parts))

    matching = list(filter(matches, jobs))
    return JobSearchResult(
        commit=scrub.line(head.sha[:7]),
        text=scrub.name(text),
        reports=tuple(
            _job_report(
                TextPiece(names.job(sighting), sighting.log_url), sighting, head, scrub, withheld
            )
            for sighting in matching[:MAX_JOBS]
        ),
        match_count=len(matching),
        failed=NameList(
            "these failed",
            tuple(TextPiece(names.job(sighting), code=True) for sighting in jobs[:MAX_JOBS]),
            total=len(jobs),
        ),
    )


def _job_report(
    subject: TextPiece, sighting: JobSighting, head: CommitState, scrub: Scrubber, withheld: str
) -> Report:
    diagnosis = sighting.diagnosis
    findings = causes_of(diagnosis) if diagnosis else [None]
    # An entry of rank 0 would repeat the diagnosis's notes, which this report shows as its own.
    ranked = enumerate(findings, 1)
    causes = [
        CommitCause((JobSighting(sighting.run, sighting.job, finding, rank),))
        for rank, finding in ranked
    ]
    builder = SectionBuilder(head, causes, scrub, withheld=bool(withheld), of_commit=False)
    diagnosis = diagnosis or Diagnosis(verdict="failed")
    notes = scrub.sentences(diagnosis.notes)
    if diagnosis.gate:
        notes.append("The failed step only checks the results of other jobs: see their logs.")
    if diagnosis.omitted:
        notes.append(not_shown_sentence(diagnosis.omitted, "further failure"))
    has_totals = any(plan.activity == TESTS for plan in builder.plans)
    clear_causes = 0 if has_totals or withheld else sum(cause.is_clear for cause in causes)
    return Report(
        subject=subject,
        heading=_heading(diagnosis, clear_causes, bool(causes)),
        verdict=diagnosis.verdict,
        sections=builder.build(),
        failure_count=len(causes),
        jobs=(builder.job_view(sighting),),
        notes=tuple(notes),
        withheld=withheld,
    )


def _heading(diagnosis: Diagnosis, cause_count: int, has_fatal: bool) -> str:
    if diagnosis.verdict == "passed":
        return "passed"
    if diagnosis.verdict == "unknown":
        ending = "" if diagnosis.findings else ", and no error was found"
        return f"the log does not say how the job ended{ending}"
    if cause_count:
        return f"failed, {counted(cause_count, 'cause')}"
    return "failed" if has_fatal else "failed, and no clear cause was found"


def _normalised(text: str) -> str:
    return "".join(text.casefold().split())
