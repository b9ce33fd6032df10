"""Print what `whyred diagnose` found, for saved logs and addresses alike, in every format.

Start-up is most of a small log's time, and its JSON needs nothing of `bot.report`, so that package
is imported only where it is used.
"""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

from bot.cli.formats import render_report, wants_colour
from bot.cli.stderr import say
from bot.diagnosis.model import SCHEMA, Diagnosis

if TYPE_CHECKING:
    from bot.report.state import CommitState, Explanation
    from bot.report.view import Report

OutputFormat = Literal["text", "markdown", "json", "agent"]


class DiagnosedLog(NamedTuple):
    name: str
    """What a report calls the log: its file's name, or its job's."""
    source: str
    """What the JSON calls the log: its file's name, or the address of its job or run."""
    diagnosis: Diagnosis
    explanations: "Mapping[str, Explanation]"
    """The model's explanations, keyed by the finding's fingerprint."""


def print_diagnoses(
    subject: "list[DiagnosedLog] | CommitState",
    output_format: OutputFormat,
    *,
    explained: bool,
    config_problem: str | None = None,
    separator: str = "",
) -> None:
    """Print one report on some logs or on a commit, or in JSON a line for each diagnosis.

    `explained` says that a model is in use, so each JSON line gets the field `explanations`.
    `config_problem` is an error in the repository's config. The JSON has no field for it, so it
    then goes to standard error. `separator` is printed before a report, and never before JSON.
    """
    if output_format != "json":
        print(separator + render_report(_report_on(subject), output_format, colour=wants_colour()))
        return
    if config_problem:
        say(f".github/whyred.yml has an error: {config_problem}")
    logs = subject if isinstance(subject, list) else _logs_of(subject)
    for log in logs:
        print(_json_line(log, explained=explained))
    if not isinstance(subject, list):
        from bot.report.grouping import is_red

        if not is_red(subject):
            say("No job has failed.")


def _report_on(subject: "list[DiagnosedLog] | CommitState") -> "Report":
    from bot.report.compose.commit import build_report
    from bot.report.compose.log import build_logs_report
    from bot.report.state import FailedJob

    if not isinstance(subject, list):
        return build_report(subject)
    jobs = [
        FailedJob(name=log.name, diagnosis=log.diagnosis, explanations=log.explanations)
        for log in subject
    ]
    return build_logs_report(jobs)


def _logs_of(commit: "CommitState") -> list[DiagnosedLog]:
    """Return the commit's diagnoses: first those of whole runs, then those of jobs."""
    logs = [
        DiagnosedLog(run.workflow, run.url, run.diagnosis, {})
        for run in commit.runs
        if run.diagnosis
    ]
    logs += [
        DiagnosedLog(job.name, job.url, job.diagnosis, job.explanations)
        for run in commit.runs
        for job in run.jobs
        if job.diagnosis
    ]
    return logs


def _json_line(log: DiagnosedLog, *, explained: bool) -> str:
    fields = {"schema": SCHEMA, "source": log.source, **log.diagnosis.to_json()}
    if explained:
        from dataclasses import asdict

        fields["explanations"] = [
            {"fingerprint": fingerprint, **asdict(explanation)}
            for fingerprint, explanation in log.explanations.items()
        ]
    return json.dumps(fields)
