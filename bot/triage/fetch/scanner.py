"""Downloading and diagnosing logs and artifacts off the event loop, a bounded number at a time."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import TypeVar

from bot.diagnosis import Log, LogReader, LogTooLargeError, ProjectRules
from bot.diagnosis.read.reader import MAX_LOG_BYTES
from bot.github import Download, Repository, TooLarge
from bot.triage.cache import Locks

T = TypeVar("T")

SCANS_AT_ONCE = 6
"""Each scan may hold some 20 MB of log. An account with no scan may begin one past the limit."""
THREADS = 4
"""An account uses one thread at a time, so its large logs and costly rules hold up only itself."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanLimits:
    log_bytes: int = MAX_LOG_BYTES
    jobs_per_run: int = 500
    """How many failed jobs' logs are read, and how many cancelled jobs' reasons are looked up."""


class Scanner:
    """Reads logs for the whole process. Close it, or use it as a context manager."""

    def __init__(self, limits: ScanLimits | None = None) -> None:
        self.limits = limits or ScanLimits()
        self._scans: Counter[str] = Counter()
        """How many scans each account has under way."""
        self._scan_ended = asyncio.Event()
        self._account_locks = Locks()
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="scan")

    def __enter__(self) -> "Scanner":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def scan(
        self,
        github: Repository,
        job_id: int,
        project: ProjectRules,
        analyse: Callable[[Log], T],
        *,
        retry_missing: bool = False,
    ) -> T:
        """Stream a job's log through a reader, and return what `analyse` makes of it.

        With `retry_missing`, a 404 is retried a few times. Raises what GitHub or `analyse` raises.
        """
        limit = self.limits.log_bytes

        async def read(stream: Download) -> LogReader:
            if stream.size is not None and stream.size > limit:
                raise LogTooLargeError(f"the log is larger than {limit:,} bytes")
            reader = LogReader(project, limit=limit)
            async for chunk in stream:
                await self.in_thread(github, partial(reader.feed, chunk))
            return reader

        async with self._scan_slot(github.owner):
            reader = await github.job_log(job_id, read, retry_missing=retry_missing)
            return await self.in_thread(github, lambda: analyse(reader.finish()))

    async def read_artifact(
        self, github: Repository, artifact_id: int, limit: int, analyse: Callable[[bytes], T]
    ) -> T:
        """Return what `analyse` makes of an artifact. Raises TooLarge past `limit` bytes."""

        async def read(stream: Download) -> bytes:
            content = BytesIO()  # A zip's directory is at its end, so the whole file is needed.
            async for chunk in stream:
                content.write(chunk)
                if max(content.tell(), stream.size or 0) > limit:
                    raise TooLarge(f"the artifact is larger than {limit:,} bytes")
            return content.getvalue()

        async with self._scan_slot(github.owner):
            content = await github.artifact(artifact_id, read)
            return await self.in_thread(github, partial(analyse, content))

    async def in_thread(self, github: Repository, function: Callable[[], T]) -> T:
        """Run CPU-bound work in the one thread that the repository's account may use."""
        async with self._account_locks[github.owner]:
            return await asyncio.get_running_loop().run_in_executor(self._threads, function)

    @asynccontextmanager
    async def _scan_slot(self, account: str) -> AsyncIterator[None]:
        """Wait until the account may begin a scan, and count the scan while it lasts."""
        while self._scans[account] and self._scans.total() >= SCANS_AT_ONCE:
            self._scan_ended.clear()
            await self._scan_ended.wait()
        self._scans[account] += 1
        try:
            yield
        finally:
            self._scans -= Counter([account])  # Unlike `-= 1`, this drops a count of zero.
            self._scan_ended.set()
