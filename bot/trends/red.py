"""How long each workflow, and any of them, was red on the default branch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from bot.report.scrubbing import Scrubber
from bot.trends.attempts import (
    RESULTS,
    RunWithAttempts,
    attempt_url,
    end_time,
    failed_jobs_of,
    outcome_of,
)
from bot.trends.findings import distinct_causes
from bot.trends.listing import creation_time
from bot.trends.model import Lane, Spell
from bot.triage.records import RunRecord


class _BranchResult(NamedTuple):
    """An attempt on the default branch that passed or failed."""

    ended_at: datetime
    order: tuple[datetime, int, int]
    """The run's creation time, its id and the attempt's number. Newer commits sort later."""
    failed: bool
    sha: str
    url: str
    message: str


def lane_of(
    runs: Sequence[RunWithAttempts],
    since: datetime,
    until: datetime,
    scrubber: Scrubber,
    is_retired: bool,
) -> Lane:
    """Return the red spells in one workflow's runs for one event.

    The runs are newest first, each has a result, and they may begin before the period. A workflow
    that is deleted or disabled (`is_retired`) is red only up to its last failure.
    """
    spells: list[Spell] = []
    results = sorted(result for entry in runs for result in _results_of(entry))
    known_from = known_until = min(max(results[0].ended_at, since), until)
    latest: _BranchResult | None = None
    is_red = False
    for result in results:
        # A slow run, or a re-run, of an older commit says nothing about the branch.
        if latest and result.order < latest.order:
            continue
        known_until = min(max(result.ended_at, since), until)
        if result.failed and not is_red:
            spell = Spell(
                start=known_until,
                end=until,
                sha=scrubber.line(result.sha),
                url=result.url,
                message=scrubber.line(result.message),
                began_earlier=result.ended_at < since,
                ongoing=True,
            )
            spells.append(spell)
        elif is_red and not result.failed:
            spells[-1] = replace(spells[-1], end=known_until, ongoing=False)
        latest, is_red = result, result.failed
    if is_retired and is_red:
        spells[-1] = replace(spells[-1], end=known_until, ongoing=False)
    name = scrubber.name(runs[0].run.name)
    if runs[0].run.event == "schedule":
        name += " (scheduled)"
    in_period = tuple(spell for spell in spells if spell.end > since)
    return Lane(name, in_period, known_from, known_until if is_retired else until)


def seconds_red(lanes: Iterable[Lane]) -> float:
    """Return how long any lane was red. Time in which several were red counts once."""
    total, counted_until = 0.0, None
    for start, end in sorted((spell.start, spell.end) for lane in lanes for spell in lane.spells):
        start = max(start, counted_until or start)
        counted_until = max(start, end)
        total += (counted_until - start).total_seconds()
    return total


def _results_of(entry: RunWithAttempts) -> Iterator[_BranchResult]:
    """Yield a run's passes and failures. The listing stands in for an unread latest attempt."""
    run, created_at = entry.run, creation_time(entry.run)
    for number, attempt in entry.attempts.items():
        outcome = outcome_of(attempt)
        if outcome in RESULTS:
            yield _BranchResult(
                ended_at=end_time(attempt),
                order=(created_at, run.id, number),
                failed=outcome == "failed",
                sha=run.head_sha,
                url=attempt_url(attempt),
                message=_first_message(attempt),
            )
    if run.attempt not in entry.attempts and entry.latest_outcome in RESULTS:
        yield _BranchResult(
            ended_at=run.updated_at or created_at,
            order=(created_at, run.id, run.attempt),
            failed=entry.latest_outcome == "failed",
            sha=run.head_sha,
            url=run.html_url,
            message="",
        )


def _first_message(attempt: RunRecord) -> str:
    """Return the message of an attempt's first clear cause.

    GitHub cancels a job that times out or gets no runner, which says less than a failure does.
    """
    jobs = failed_jobs_of(attempt)
    failed = [job for job in jobs if job.conclusion != "cancelled"]
    cancelled = [job for job in jobs if job.conclusion == "cancelled"]
    causes = (cause for job in (*failed, *cancelled) for cause in distinct_causes(job.diagnosis))
    return next((cause.message for cause in causes if cause.message), "")
