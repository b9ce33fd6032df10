"""Which of a workflow's jobs are broken on the default branch, and since which commit.

A job is broken from a run in which it failed until a run in which it is seen to pass. Runs are
compared by their ids, which grow.
"""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from bot.issues.marker import Marker
from bot.issues.results import RUNS_EXAMINED, Results, job_name
from bot.triage.records import RunRecord

OVERTAKEN_SECONDS = 86_400
"""A failure this recent is news even behind a green run: a run that skips jobs ends sooner."""


@dataclass(frozen=True, slots=True)
class Breakage:
    """The failed runs for one event, since the jobs that failed in them last passed."""

    latest: RunRecord
    first: RunRecord
    runs: int
    good: RunRecord | None
    """The green run before the first in which that one's failed jobs passed, if one is known."""


@dataclass(frozen=True, slots=True)
class Health:
    broken: Mapping[str, int]
    """For each broken job's name, the run in which it last failed."""
    mended_by: RunRecord | None
    """The newest green run in which a job that had been broken passed."""


async def health_of(results: Results, told: Marker | None, dismissed: Marker | None) -> Health:
    """`told` is the open issue's marker, and `dismissed` that of one which a person has closed."""
    config = results.config
    carried = told.broken.items() if told else ()
    failures = {job_name(name, config): run for name, run in carried}
    for run in reversed(results.newest_first):
        if _is_news(run, results, told) and not (dismissed and run.id <= dismissed.run):
            for name in await results.failed_in(run):
                failures[name] = max(run.id, failures.get(name, 0))
    by_run = defaultdict(set)
    for name, run_id in failures.items():
        by_run[run_id].add(name)

    broken: dict[str, int] = {}
    mending = []
    for run_id, names in by_run.items():
        for run in results.newest_first:
            is_green = run.outcome == "passed"
            # The same id on a green run is a later attempt.
            if not names or run.id < run_id or (run.id == run_id and not is_green):
                continue
            may_ask = results.is_among_the_newest(run)
            mended = await results.mended_in(run, names, may_ask=may_ask)
            mended |= {name for name in names if is_green and name and config.skips_job(name)}
            names -= mended
            if mended and is_green:
                mending.append(run)
        broken |= dict.fromkeys(sorted(names), run_id)
    return Health(broken, max(mending, key=lambda run: run.order, default=None))


def failures_to_report(results: Results, health: Health) -> list[RunRecord]:
    """For each event, the newest run in which a job that is still broken failed."""
    ids = set(health.broken.values())
    rows = ([run for run in row if run.id in ids] for row in results.rows)
    return [row[0] for row in rows if row and row[0].outcome == "failed"]


async def breakage_up_to(latest: RunRecord, results: Results) -> Breakage:
    first, count, passed_over, is_next_to_first = latest, 1, 0, True
    for run in (run for run in results.newest_first if run.order < latest.order):
        is_alike = run.event == latest.event
        if run.outcome == "passed":
            names = await results.failed_in(first)
            if await results.mended_in(run, names, may_ask=is_alike) == names:
                return Breakage(latest, first, count, run)
            passed_over += is_alike
            is_next_to_first = is_next_to_first and not is_alike
            if passed_over == RUNS_EXAMINED:
                break
        elif is_alike:
            if not (is_next_to_first or await _share_a_job(run, first, results)):
                break
            first, count, is_next_to_first = run, count + 1, True
    return Breakage(latest, first, count, None)


async def _share_a_job(run: RunRecord, other: RunRecord, results: Results) -> bool:
    return bool(await results.failed_in(run) & await results.failed_in(other))


def _is_news(run: RunRecord, results: Results, told: Marker | None) -> bool:
    """An old failure behind green runs is not: its job may have been renamed long ago."""
    if run.outcome != "failed" or not results.is_among_the_newest(run):
        return False
    if results.is_latest(run):
        return True
    return run.id >= told.run if told else time.time() - run.started_at < OVERTAKEN_SECONDS
