"""The store that `read_attempt` works with when it reads for the trends."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from bot.trends.attempts import is_carried_over
from bot.trends.cache import AttemptCache
from bot.trends.findings import reduce_diagnosis
from bot.triage.memory_store import MemoryStore
from bot.triage.records import JobRecord, RunRecord


class WriteThroughStore(MemoryStore):
    """Holds one run's attempts while one of them is read, and writes each change to the cache.

    Every diagnosis is reduced before it is stored. `is_forgotten` tells whether `/whyred forget`
    has deleted the findings of the attempt that is being read.
    """

    def __init__(
        self,
        cache: AttemptCache,
        attempts: Iterable[RunRecord],
        is_forgotten: Callable[[], Awaitable[bool]],
    ) -> None:
        super().__init__()
        self.runs = {(attempt.id, attempt.attempt): attempt for attempt in attempts}
        self._cache = cache
        self._is_forgotten = is_forgotten
        self._forgotten_lookup: asyncio.Future[bool] | None = None
        self._findings_deleted = False

    async def save_run(self, run: RunRecord) -> None:
        run = replace(
            run, jobs=tuple(map(_reduce_job, run.jobs)), diagnosis=reduce_diagnosis(run.diagnosis)
        )
        if self._findings_deleted:
            # Some of its jobs may have been cached before the findings were deleted.
            jobs = (job for job in run.failed_jobs if not is_carried_over(job, run))
            run = run.with_jobs(map(_as_forgotten, jobs))
        await super().save_run(run)
        self._cache.save(run.id, self.runs.values())

    async def save_job(self, run: RunRecord, job: JobRecord) -> None:
        await super().save_job(run, _reduce_job(job))
        self._cache.save(run.id, self.runs.values())

    async def job(self, run: RunRecord, job_id: int) -> JobRecord | None:
        """Return a stored job. A forgotten attempt's job counts as just read, with no findings.

        Its log is therefore not downloaded, while its failure and its minutes are still counted.
        """
        # The lookup costs a call, so it waits until a log is needed, and the jobs share it.
        if self._forgotten_lookup is None:
            self._forgotten_lookup = asyncio.ensure_future(self._is_forgotten())
        self._findings_deleted = await self._forgotten_lookup
        if self._findings_deleted:
            return _as_forgotten(next(job for job in run.jobs if job.id == job_id))
        return await super().job(run, job_id)


def _reduce_job(job: JobRecord) -> JobRecord:
    return replace(job, diagnosis=reduce_diagnosis(job.diagnosis)) if job.diagnosis else job


def _as_forgotten(job: JobRecord) -> JobRecord:
    return replace(job, diagnosis=None, unread="forgotten", read_at=time.time())
