"""Downloading and diagnosing logs off the event loop, a bounded number at a time."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from bot.diagnosis import Log, LogReader, LogTooLargeError, ProjectRules
from bot.diagnosis.read.reader import MAX_LOG_BYTES
from bot.github import Download, Repository
from bot.triage.cache import Locks

T = TypeVar("T")

SCANS_AT_ONCE = 6
"""Each may keep some 20 MB of its log. Past these, an account that has none may still begin one."""
THREADS = 4
"""An account uses one at a time, so that its large logs and costly rules hold up only itself."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ScanLimits:
    log_bytes: int = MAX_LOG_BYTES
    jobs_per_run: int = 500
    """Failed jobs whose logs are read, and likewise cancelled jobs whose reason is looked up."""


class Scanner:
    """One for the whole process. Close it, or use it as a context manager."""

    def __init__(self, limits: ScanLimits | None = None) -> None:
        self.limits = limits or ScanLimits()
        self._scans: Counter[str] = Counter()
        self._scan_ended = asyncio.Event()
        self._turns = Locks()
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
        conclude: Callable[[Log], T],
        *,
        insist: bool = False,
    ) -> T:
        """Raises what GitHub or the diagnosis raises. `insist` asks a few times after a 404."""
        account, limit = github.owner, self.limits.log_bytes

        async def read(stream: Download) -> LogReader:
            if stream.size is not None and stream.size > limit:
                raise LogTooLargeError(f"the log is larger than {limit:,} bytes")
            reader = LogReader(project, limit=limit)
            async for chunk in stream:
                await self._off_loop(account, partial(reader.feed, chunk))
            return reader

        async with self._slot(account):
            reader = await github.job_log(job_id, read, retry_missing=insist)
            return await self._off_loop(account, lambda: conclude(reader.finish()))

    @asynccontextmanager
    async def _slot(self, account: str) -> AsyncIterator[None]:
        while self._scans[account] and self._scans.total() >= SCANS_AT_ONCE:
            self._scan_ended.clear()
            await self._scan_ended.wait()
        self._scans[account] += 1
        try:
            yield
        finally:
            self._scans -= Counter([account])
            self._scan_ended.set()

    async def _off_loop(self, account: str, work: Callable[[], T]) -> T:
        async with self._turns[account]:
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
