"""What the step leaves behind: its verdict, the job's summary and the report as JSON."""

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
class Outcome:
    verdict: Verdict
    remark: str = ""
    """For the step's log, so it holds nothing that a stranger wrote."""
    summary: str = ""
    sha: str | None = None
    pull: int | None = None
    jobs: Sequence[dict[str, Any]] = ()
    jobs_left_out: int = 0

    def as_json(self, *, limit: int | None = None) -> str:
        """One line of ASCII. Past `limit` bytes, the last jobs are left out."""
        jobs, size = [], 1000
        for job in self.jobs:
            size += len(_dumped(job)) + 2
            if limit and size > limit:
                break
            jobs.append(job)
        about = {"schema": SCHEMA, "verdict": self.verdict, "sha": self.sha, "pull": self.pull}
        left_out = self.jobs_left_out + len(self.jobs) - len(jobs)
        return _dumped(about | {"jobs": jobs, "jobs_left_out": left_out})


def outcome_of(head: CommitState, pull: int | None, remark: str) -> Outcome:
    """The summary is the full report, as the check run has it."""
    check = render_check(build_report(head))
    summary = paragraphs(check.summary, check.text)
    return Outcome(_verdict(head), remark, summary, head.sha, pull, jobs_of(head))


def jobs_of(head: CommitState) -> list[dict[str, Any]]:
    """The failed ones, for the `report` output."""
    return [
        {
            "workflow": run.workflow,
            "job": job.name if job else None,
            "source": (job or run).url,
            **_fields_of((job or run).diagnosis),
        }
        for run in failing_runs(publishable(head)[0].runs)
        for job in run.jobs or (None,)
    ]


def _fields_of(diagnosis: Diagnosis | None) -> dict[str, Any]:
    """The facts about the job have served the inspection, and would take other jobs' room."""
    fields = diagnosis.to_json() if diagnosis else {"findings": []}
    return {name: value for name, value in fields.items() if name != "job_facts"}


def _verdict(head: CommitState) -> Verdict:
    if is_red(head):
        return "failed"
    statuses = {run.status for run in head.runs}
    return "pending" if "pending" in statuses else "passed" if "passed" in statuses else "skipped"


def _dumped(value: object) -> str:
    """A later step may print it, and the runner takes `##[` for a command anywhere in a line."""
    return json.dumps(value).replace("##[", "#\\u0023[")
