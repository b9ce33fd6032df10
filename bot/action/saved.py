"""What the Action saves of a commit between its runs, hidden in its check run's summary.

Only a workflow that may write checks can create or change a check run, and `/whyred forget` blanks
it. Like the App's database, the saved state holds redacted findings and no raw log.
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
from bot.triage.publish.handover import is_action_check
from bot.triage.records import JobRecord, RetryRecord, RunRecord

MAX_UNPACKED_BYTES = 32 << 20

_OPENING, _CLOSING = "\n\n<!-- whyred:saved ", " -->"


class SavedPull(BaseModel):
    last_command: int
    """The id of the last comment that held a command, or 0."""
    is_owed_a_report: bool
    """False if the comment is muted, switched off or left to the App."""
    only_when_ready: bool
    """The config allows no comment while the pull request is a draft."""


class SavedCommit(BaseModel):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)

    runs: list[RunRecord] = []
    """The commit's attempts, and those of the base branch that they were compared with."""
    retries: list[RetryRecord] = []
    config: tuple[str, ...] = ()
    """`LoadedConfig.blobs` of the config that the report was made under."""
    redactions: str = ""
    """A digest of that config's redact patterns."""
    newest_run: int = 0
    """The highest id among the commit's runs, finished or not."""
    stamp: Stamp | None = None
    pulls: dict[int, SavedPull] = {}
    jobs: list[dict[str, Any]] = []
    """The entries of the `report` output."""
    jobs_left_out: int = 0
    model_calls: dict[str, Any] = {}


async def fetch_saved(github: Repository, sha: str) -> SavedCommit | None:
    """Return what the Action's check run on the commit holds, if anything. Raises Unavailable."""
    with suppress(Forbidden, Rejected):
        checks = await github.check_runs(sha, name=CHECK_NAME)
        if check := next(filter(is_action_check, checks), None):
            return saved_in(check.summary or "")
    return None


async def is_forgotten(github: Repository, run: WorkflowRun) -> bool:
    saved = await fetch_saved(github, run.head_sha)
    if saved is None:
        return False
    forgotten = (record for record in saved.runs if record.outcome == "forgotten")
    return any((record.id, record.attempt) == (run.id, run.attempt) for record in forgotten)


def saved_in(summary: str) -> SavedCommit | None:
    """Unpack the state in a check run's summary. Return None if it is missing or damaged."""
    packed = summary.partition(_OPENING)[2].partition(_CLOSING)[0]
    try:
        unpacker = lzma.LZMADecompressor(memlimit=4 * MAX_UNPACKED_BYTES)
        return SavedCommit.model_validate_json(
            unpacker.decompress(b64decode(packed), MAX_UNPACKED_BYTES)
        )
    except (ValueError, lzma.LZMAError):
        return None


def without_saved(summary: str) -> str:
    return summary.partition(_OPENING)[0]


def as_postscript(saved: SavedCommit, room: int) -> str:
    """Pack the state into at most `room` bytes, with the findings of as many jobs as fit."""
    for version in _shrinking_versions(saved):
        data = version.model_dump_json().encode()
        if len(data) <= MAX_UNPACKED_BYTES:
            text = _OPENING + b64encode(lzma.compress(data, preset=4)).decode() + _CLOSING
            if len(text) <= room:
                return text
    return ""


def without_findings(run: RunRecord, jobs: Container[int] | None = None) -> RunRecord:
    """Mark the failed jobs with these ids, or all, as not downloaded, so they can be read again."""
    return run.with_jobs(
        replace(job, diagnosis=None, unread="download", read_at=0)
        for job in run.failed_jobs
        if (jobs is None or job.id in jobs) and job.unread != "forgotten"
    )


def as_evidence(run: RunRecord) -> RunRecord:
    """Reduce a run of the base to what failures are compared by. It has a report of its own."""

    def comparable_part(finding: Finding) -> Finding:
        return Finding(
            headline="",
            fingerprint=finding.fingerprint,
            confidence=finding.confidence,
            test=finding.test,
            tests=finding.tests,
            location=finding.location,
            places=finding.places,
        )

    def reduced_job(job: JobRecord) -> JobRecord:
        findings = tuple(map(comparable_part, job.comparable_findings))
        return replace(job, diagnosis=Diagnosis(verdict="failed", findings=findings))

    return run.with_jobs(reduced_job(job) for job in run.failed_jobs if job.diagnosis)


def _shrinking_versions(saved: SavedCommit) -> Iterator[SavedCommit]:
    yield saved
    count = sum(len(run.failed_jobs) for run in saved.runs)
    while count:
        count = count * 2 // 3
        yield _with_first_jobs_only(saved, count)


def _with_first_jobs_only(saved: SavedCommit, count: int) -> SavedCommit:
    """Keep the findings of the first `count` failed jobs, and drop those of the rest."""
    failed = (job for run in saved.runs for job in run.failed_jobs)
    dropped = {job.id: job for job in islice(failed, count, None)}
    runs = [without_findings(run, dropped) for run in saved.runs]
    dropped_urls = {job.url for job in dropped.values()}
    jobs = [job for job in saved.jobs if job.get("source") not in dropped_urls]
    left_out = saved.jobs_left_out + len(saved.jobs) - len(jobs)
    return saved.model_copy(update={"runs": runs, "jobs": jobs, "jobs_left_out": left_out})
