"""Downloading and diagnosing logs off the event loop, a bounded number at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import tenacity

from bot.diagnosis import Diagnosis, Log, LogReader, LogTooLargeError, ProjectRules, diagnose
from bot.diagnosis.model import Conclusion
from bot.diagnosis.reader import MAX_LOG_BYTES
from bot.github import Job, Repository, Unavailable

T = TypeVar("T")

SCANS_AT_ONCE = 6
"""Each may keep some 20 MB of its log."""
THREADS = 2
DOWNLOAD_TRIES = 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    log_bytes: int = MAX_LOG_BYTES
    jobs_per_run: int = 500
    """Failed jobs whose logs are read, and likewise cancelled jobs whose reason is looked up."""


class _DownloadCut(Unavailable):
    """Unlike a failure to begin, the client has not tried this again."""


class Scanner:
    """One for the whole process. Close it, or use it as a context manager."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._slots = asyncio.Semaphore(SCANS_AT_ONCE)
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="scan")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def diagnose(
        self, github: Repository, job: Job, project: ProjectRules, *, insist: bool = False
    ) -> Diagnosis:
        """Raises what GitHub or the diagnosis raises. `insist` asks a few times after a 404."""
        conclusion: Conclusion = "failure" if job.conclusion == "failure" else "cancelled"
        async with self._slots:
            log = await self._read(github, job, project, insist)
            return await self._off_loop(
                partial(diagnose, log, conclusion=conclusion, job=job.for_diagnosis())
            )

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(_DownloadCut),
        stop=tenacity.stop_after_attempt(DOWNLOAD_TRIES),
        wait=tenacity.wait_exponential(0.1),
        reraise=True,
    )
    async def _read(self, github: Repository, job: Job, project: ProjectRules, insist: bool) -> Log:
        limit = self.limits.log_bytes
        reader = LogReader(project, limit=limit)
        async with github.job_log(job.id, retry_missing=insist) as stream:
            if stream.size is not None and stream.size > limit:
                raise LogTooLargeError(f"the log is larger than {limit:,} bytes")
            try:
                async for chunk in stream:
                    await self._off_loop(partial(reader.feed, chunk))
            except Unavailable as error:
                raise _DownloadCut(str(error)) from None
        return await self._off_loop(reader.finish)

    async def _off_loop(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)
