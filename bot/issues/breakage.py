"""How a workflow stands on the default branch, from GitHub's listing and from what is kept."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from bot.config import Config
from bot.github import Gone, NotFound, Run
from bot.triage.analysis.examine import examined
from bot.triage.context import Context
from bot.triage.names import named
from bot.triage.recording import FAILED, TRUSTED_EVENTS, is_finished, is_trusted, run_record
from bot.triage.records import RunRecord
from bot.triage.state.standing import standings

RUNS_LISTED = 100
"""For each event."""
RUNS_EXAMINED = 10
"""In search of the latest result. A cancelled run may have timed out, or have been superseded."""


@dataclass(frozen=True, slots=True)
class Breakage:
    """An unbroken row of failed runs for one event, up to the present."""

    latest: RunRecord
    first: RunRecord
    runs: int
    good: RunRecord | None
    """The run that passed before the first, if one is known."""


@dataclass(frozen=True, slots=True)
class Health:
    breakages: Sequence[Breakage]
    passed: RunRecord | None
    """The latest run that did."""


async def health_of(context: Context, workflow_id: int, branch: str) -> Health:
    """Pushes and nightly runs often do different things, so each has its own row of results."""
    kept = await context.findings.history(branch, workflow_id, RUNS_LISTED)
    rows = [await _results(context, workflow_id, branch, event, kept) for event in TRUSTED_EVENTS]
    passes = [run for row in rows for run in row if run.outcome == "passed"]
    breakages = [each for row in rows if (each := _breakage(row, passes))]
    if len(breakages) > 1 and _causes(breakages[1].latest) <= _causes(breakages[0].latest):
        del breakages[1]
    return Health(breakages, max(passes, key=lambda run: run.order, default=None))


async def _results(
    context: Context, workflow_id: int, branch: str, event: str, kept: Sequence[RunRecord]
) -> list[RunRecord]:
    """Each run's last attempt that passed or failed, newest first. The first has its jobs."""
    config = (await context.settings()).config
    listed = {run.id: run for run in await _listed(context, workflow_id, branch, event)}
    # A filtered listing can be behind, so what is kept has the last word on its attempt.
    records = [run_record(run, config) for run in listed.values()]
    known = [run for run in kept if run.event == event]
    last = {run.id: run for run in sorted([*records, *known], key=lambda run: run.attempt)}
    results: list[RunRecord] = []
    for place, record in enumerate(sorted(last.values(), key=lambda r: r.order, reverse=True)):
        if record not in known:
            run = listed[record.id]
            if not results and place < RUNS_EXAMINED:
                record = await examined(context, await named(context, run))
            elif run.conclusion in FAILED:
                record = replace(record, outcome="failed")
        if result := _as_configured(record, config):
            results.append(result)
    return results


async def _listed(context: Context, workflow_id: int, branch: str, event: str) -> list[Run]:
    """While a run is run again, the attempt before stands."""
    github, found = context.github, []
    with suppress(NotFound, Gone):
        runs = github.workflow_runs(workflow_id, branch=branch, event=event, limit=RUNS_LISTED)
        for run in await runs:
            if is_trusted(run) and (run.head_branch, run.event) == (branch, event):
                is_repeating = run.attempt > 1 and not is_finished(run)
                found.append(await github.run(run.id, run.attempt - 1) if is_repeating else run)
    return list(filter(is_finished, found))


def _as_configured(run: RunRecord, config: Config) -> RunRecord | None:
    """Without the jobs under `skip`. None if it then says nothing."""
    shown = (each.latest for each in standings([replace(run, links=())], (), config))
    return next((each for each in shown if each.outcome in ("passed", "failed")), None)


def _breakage(row: Sequence[RunRecord], passes: Sequence[RunRecord]) -> Breakage | None:
    if not row or row[0].outcome == "passed":
        return None
    names = {job.name for job in row[0].failed_jobs}
    # Another event's run counts as a pass only if the very jobs that failed have passed in it.
    alike = (run for run in passes if run.event == row[0].event or _has_passed(run, names))
    good = max(alike, key=lambda run: run.order, default=None)
    failed = [run for run in row if not good or run.order > good.order]
    return Breakage(failed[0], failed[-1], len(failed), good) if failed else None


def _has_passed(run: RunRecord, names: set[str]) -> bool:
    """A run that failed with no job had a broken workflow file, which any pass has mended."""
    return names <= {job.name for job in run.jobs if job.outcome == "passed"}


def _causes(run: RunRecord) -> set[tuple[str, ...]]:
    return {(job.name, *(each.fingerprint for each in job.comparable)) for job in run.failed_jobs}
