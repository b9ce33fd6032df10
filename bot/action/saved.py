"""What the Action saves of a commit between its runs, hidden in its check run's summary.

Only a workflow that may write checks can make or change that, and `/whyred forget` blanks it.
Like the App's database, it holds redacted findings and no raw log.
"""

import lzma
from base64 import b64decode, b64encode
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import BaseModel, ConfigDict

from bot.action.stamp import Stamp
from bot.diagnosis import Diagnosis, Finding
from bot.github import Forbidden, Rejected, Repository, WorkflowRun
from bot.triage.identity import CHECK_NAME
from bot.triage.publish.handover import is_the_actions
from bot.triage.records import JobRecord, RunRecord

MOST_UNPACKED_BYTES = 32 << 20

_OPENING, _CLOSING = "\n\n<!-- whyred:saved ", " -->"


class SavedPull(BaseModel):
    last_command: int
    """The id of the last comment that held a command, or 0."""
    is_owed_a_report: bool
    """Not if the comment is muted, switched off or left to the App."""
    only_when_ready: bool
    """The config gives drafts none."""


class Saved(BaseModel):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)

    runs: list[RunRecord] = []
    """The commit's attempts, and those of the base that they were held against."""
    config: tuple[str, ...] = ()
    """`LoadedConfig.blobs` of the config that the report was made under."""
    redactions: str = ""
    """A digest of that config's redact patterns."""
    newest_run: int = 0
    """The highest id among the commit's runs, finished or not."""
    stamp: Stamp | None = None
    pulls: dict[int, SavedPull] = {}
    jobs: list[dict[str, Any]] = []
    """For the `report` output."""
    jobs_left_out: int = 0
    model_calls: dict[str, Any] = {}


async def saved_for(github: Repository, sha: str) -> Saved | None:
    """Raises Unavailable."""
    with suppress(Forbidden, Rejected):
        checks = await github.check_runs(sha, name=CHECK_NAME)
        if check := next(filter(is_the_actions, checks), None):
            return saved_in(check.summary or "")
    return None


async def is_forgotten(github: Repository, run: WorkflowRun) -> bool:
    saved = await saved_for(github, run.head_sha)
    forgotten = (each for each in (saved.runs if saved else ()) if each.outcome == "forgotten")
    return any((each.id, each.attempt) == (run.id, run.attempt) for each in forgotten)


def saved_in(summary: str) -> Saved | None:
    """None if there is nothing, or it is damaged."""
    packed = summary.partition(_OPENING)[2].partition(_CLOSING)[0]
    try:
        unpacker = lzma.LZMADecompressor(memlimit=4 * MOST_UNPACKED_BYTES)
        return Saved.model_validate_json(
            unpacker.decompress(b64decode(packed), MOST_UNPACKED_BYTES)
        )
    except (ValueError, lzma.LZMAError):
        return None


def without_saved(summary: str) -> str:
    return summary.partition(_OPENING)[0]


def as_postscript(saved: Saved, room: int) -> str:
    """In at most `room` bytes, with the findings of as many jobs as fit."""
    for attempt in _smaller_and_smaller(saved):
        data = attempt.model_dump_json().encode()
        if len(data) <= MOST_UNPACKED_BYTES:
            text = _OPENING + b64encode(lzma.compress(data, preset=4)).decode() + _CLOSING
            if len(text) <= room:
                return text
    return ""


def without_findings(run: RunRecord, jobs: Container[int] | None = None) -> RunRecord:
    """These failed jobs, or all, are marked as not downloaded. A run that needs them reads them."""
    return run.with_jobs(
        replace(job, diagnosis=None, unread="download", read_at=0)
        for job in run.failed_jobs
        if (jobs is None or job.id in jobs) and job.unread != "forgotten"
    )


def as_evidence(run: RunRecord) -> RunRecord:
    """A run of the base with only what it is compared by. It has a report of its own."""

    def bare(finding: Finding) -> Finding:
        return Finding(
            headline="",
            fingerprint=finding.fingerprint,
            confidence=finding.confidence,
            test=finding.test,
            tests=finding.tests,
            location=finding.location,
            places=finding.places,
        )

    def reduced(job: JobRecord) -> JobRecord:
        findings = tuple(map(bare, job.comparable))
        return replace(job, diagnosis=Diagnosis(verdict="failed", findings=findings))

    return run.with_jobs(reduced(job) for job in run.failed_jobs if job.diagnosis)


def _smaller_and_smaller(saved: Saved) -> Iterator[Saved]:
    yield saved
    count = sum(len(run.failed_jobs) for run in saved.runs)
    while count:
        count = count * 2 // 3
        yield _with_jobs(saved, count)


def _with_jobs(saved: Saved, count: int) -> Saved:
    failed = (job for run in saved.runs for job in run.failed_jobs)
    dropped = {job.id: job for job in islice(failed, count, None)}
    runs = [without_findings(run, dropped) for run in saved.runs]
    gone = {job.url for job in dropped.values()}
    jobs = [job for job in saved.jobs if job.get("source") not in gone]
    left_out = saved.jobs_left_out + len(saved.jobs) - len(jobs)
    return saved.model_copy(update={"runs": runs, "jobs": jobs, "jobs_left_out": left_out})
