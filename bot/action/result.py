"""The result of the Action's step: its verdict, the job's summary and the report as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bot.diagnosis.model import SCHEMA, Diagnosis
from bot.report.compose.commit import build_report
from bot.report.grouping import failing_runs, is_red
from bot.report.markdown.check import render_check
from bot.report.state import CommitState
from bot.report.text import paragraphs
from bot.report.withholding import publishable

Verdict = Literal["failed", "passed", "pending", "skipped", "error"]

MAX_OUTPUT_BYTES = 100_000
"""Linux starts no process with a variable of 128 KiB, and an output is usually passed in one."""


@dataclass(frozen=True, slots=True)
class StepResult:
    verdict: Verdict
    remark: str = ""
    """A sentence for the step's log. It must hold nothing that a stranger wrote."""
    summary: str = ""
    sha: str | None = None
    pull: int | None = None
    jobs: Sequence[dict[str, Any]] = ()
    jobs_left_out: int = 0

    def as_json(self, *, limit: int | None = None) -> str:
        """Return one line of ASCII. The last jobs are left out if it would exceed `limit` bytes."""
        jobs = []
        size = 1000  # This leaves room for the fields other than the jobs.
        for job in self.jobs:
            size += len(_safe_json(job)) + 2
            if limit and size > limit:
                break
            jobs.append(job)
        header = {"schema": SCHEMA, "verdict": self.verdict, "sha": self.sha, "pull": self.pull}
        left_out = self.jobs_left_out + len(self.jobs) - len(jobs)
        return _safe_json(header | {"jobs": jobs, "jobs_left_out": left_out})


def result_for(commit: CommitState, pull: int | None, remark: str) -> StepResult:
    """Return the result for a commit. Its summary is the full report, as the check run has it."""
    check = render_check(build_report(commit))
    summary = paragraphs(check.summary, check.text)
    return StepResult(
        _verdict(commit), remark, summary, commit.sha, pull, failed_jobs_as_json(commit)
    )


def failed_jobs_as_json(commit: CommitState) -> list[dict[str, Any]]:
    """Return the entries of the `report` output. A run that failed without a job gets one too."""
    return [
        {
            "workflow": run.workflow,
            "job": job.name if job else None,
            "source": (job or run).url,
            **_diagnosis_fields((job or run).diagnosis),
        }
        for run in failing_runs(publishable(commit)[0].runs)
        for job in run.jobs or (None,)
    ]


def _diagnosis_fields(diagnosis: Diagnosis | None) -> dict[str, Any]:
    """Return a diagnosis as JSON, without `job_facts`, which would take other jobs' room.

    Only the inspection of the repository needs those facts.
    """
    fields = diagnosis.to_json() if diagnosis else {"findings": []}
    return {name: value for name, value in fields.items() if name != "job_facts"}


def _verdict(commit: CommitState) -> Verdict:
    if is_red(commit):
        return "failed"
    statuses = {run.status for run in commit.runs}
    if "pending" in statuses:
        return "pending"
    if "passed" in statuses:
        return "passed"
    return "skipped"


def _safe_json(value: object) -> str:
    """Return JSON that a later step can print. The runner takes any `##[` for a command."""
    return json.dumps(value).replace("##[", "#\\u0023[")
