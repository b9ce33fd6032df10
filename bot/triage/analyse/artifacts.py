"""A failed job's artifacts: a link to each, and the failed tests in the JUnit XML among them.

An artifact is a stranger's file. It is held in memory while it is read, and is never stored.
Whatever is wrong with one, the log's diagnosis stands.
"""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import NamedTuple

import structlog

from bot.config import Config
from bot.diagnosis import Diagnosis
from bot.diagnosis.errors import JUnitError
from bot.diagnosis.junit.gaps import lacks_test_details
from bot.diagnosis.junit.merging import with_test_reports
from bot.diagnosis.junit.results import MAX_PACKED_BYTES, JUnitReports, combined
from bot.diagnosis.model import Artifact
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.redaction import DeclaredSecrets, Redactor
from bot.diagnosis.repository.notes import fault_in, with_note
from bot.diagnosis.steps.uploads import Uploads
from bot.github import (
    Forbidden,
    GitHubError,
    Gone,
    NotFound,
    Rejected,
    Repository,
    RunArtifact,
    TooLarge,
    Unavailable,
    WorkflowJob,
    WorkflowRun,
)
from bot.triage.fetch.scanner import Scanner

log = structlog.get_logger(__name__)

MAX_LINKS = 20
MAX_DOWNLOADS = 4
"""For each job. Together they may be as large as one may be."""
MAX_SECONDS = 60
"""For all of one job's downloads."""

_CLOCK_SKEW = timedelta(seconds=5)
_NOT_GIVEN = (NotFound, Gone, Forbidden, Rejected, Unavailable)
_NAMED_LIKE_REPORTS = Pattern(r"(?i)junit|surefire|failsafe|xml|result")
_NAMED_LIKE_TESTS = Pattern(r"(?i)test|report")


class JobLog(NamedTuple):
    """What was read from a job's log."""

    diagnosis: Diagnosis
    declared: DeclaredSecrets
    uploads: Uploads


class RunArtifacts:
    """Serves the jobs of one attempt, which have all ended, so that one listing does for all."""

    def __init__(
        self, github: Repository, run: WorkflowRun, scanner: Scanner, config: Config
    ) -> None:
        self._github, self._run, self._scanner, self._config = github, run, scanner, config
        self._listed: list[RunArtifact] | None = None
        self._listing_lock = asyncio.Lock()

    async def add_to(self, job: WorkflowJob, job_log: JobLog) -> Diagnosis:
        """Return the log's diagnosis with the job's links and, if it lacks them, its tests."""
        diagnosis, uploads = job_log.diagnosis, job_log.uploads
        if diagnosis.gate or not (uploads.ids or uploads.names):
            return diagnosis
        artifacts = [
            artifact
            for artifact in await self._listing()
            if not artifact.expired and _is_uploaded_by(job, uploads, artifact)
        ]
        if artifacts and lacks_test_details(diagnosis):
            try:
                diagnosis = await self._with_reported_tests(job_log, artifacts)
            except GitHubError:
                raise
            except Exception as error:  # The log's findings are worth more than what reports add.
                diagnosis = with_note(diagnosis, f"An artifact was not read ({fault_in(error)}).")
        redactor = Redactor(self._config.redact, declared=job_log.declared)
        links = (
            Artifact(redactor.redact(item.name), f"{self._run.html_url}/artifacts/{item.id}")
            for item in artifacts[:MAX_LINKS]
        )
        return replace(diagnosis, artifacts=tuple(links))

    async def _listing(self) -> list[RunArtifact]:
        async with self._listing_lock:
            if self._listed is None:
                try:
                    listed = await self._github.artifacts(self._run.id)
                except _NOT_GIVEN as error:
                    log.info("artifacts not listed", error=str(error))
                    listed = []
                self._listed = sorted(listed, key=lambda artifact: artifact.id)
            return self._listed

    async def _with_reported_tests(
        self, job_log: JobLog, artifacts: Sequence[RunArtifact]
    ) -> Diagnosis:
        reports: list[JUnitReports] = []
        has_missed_one = False
        try:
            async with asyncio.timeout(MAX_SECONDS):
                for artifact in _worth_downloading(artifacts):
                    try:
                        reports.append(await self._read(artifact))
                    except (JUnitError, TooLarge, *_NOT_GIVEN) as error:
                        log.info("artifact not read", id=artifact.id, error=type(error).__name__)
                        has_missed_one |= isinstance(error, Unavailable)
        except TimeoutError:
            has_missed_one = True
        diagnosis = job_log.diagnosis
        if reports:
            project = self._config.project_rules()
            merge = partial(
                with_test_reports, diagnosis, combined(reports), project, job_log.declared
            )
            diagnosis = await self._scanner.in_thread(self._github, merge)
        if has_missed_one:
            return with_note(diagnosis, "An artifact could not be downloaded to look for tests.")
        return diagnosis

    async def _read(self, artifact: RunArtifact) -> JUnitReports:
        # The XML libraries are loaded only when there is something for them to read.
        from bot.diagnosis.junit.reading import read_test_reports

        read = partial(read_test_reports, name=artifact.name)
        return await self._scanner.read_artifact(self._github, artifact.id, MAX_PACKED_BYTES, read)


def _is_uploaded_by(job: WorkflowJob, uploads: Uploads, artifact: RunArtifact) -> bool:
    """A name alone is not enough, since another job or attempt may have used it too."""
    if artifact.id in uploads.ids:
        return True
    created, start, end = artifact.created_at, job.started_at, job.completed_at
    if artifact.name not in uploads.names or not (created and start and end):
        return False
    return start - _CLOCK_SKEW <= created <= end + _CLOCK_SKEW


def _worth_downloading(artifacts: Sequence[RunArtifact]) -> list[RunArtifact]:
    """Choose within the limits: first those whose names suggest reports, and then the smallest."""

    def likeliest_first(artifact: RunArtifact) -> tuple[bool, bool, int]:
        name = artifact.name
        is_report, is_of_tests = _NAMED_LIKE_REPORTS.search(name), _NAMED_LIKE_TESTS.search(name)
        return not is_report, not is_of_tests, artifact.size

    chosen: list[RunArtifact] = []
    room = MAX_PACKED_BYTES
    for artifact in sorted(artifacts, key=likeliest_first):
        if artifact.size <= room and len(chosen) < MAX_DOWNLOADS:
            chosen.append(artifact)
            room -= artifact.size
    return chosen
