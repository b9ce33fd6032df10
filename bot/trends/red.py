"""How long each workflow, and any of them, was red on the default branch. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from bot.report.scrubbing import Scrubber
from bot.trends.listing import began
from bot.trends.model import Lane, Spell
from bot.trends.reading import ReadRun


class _Result(NamedTuple):
    at: datetime
    order: tuple[datetime, int, int]
    failed: bool
    sha: str
    url: str
    message: str


def lane_of(
    runs: Sequence[ReadRun], since: datetime, until: datetime, scrub: Scrubber, is_retired: bool
) -> Lane:
    """Of one workflow's runs for one event, newest first. Each has a result.

    They may begin before the period. A workflow that is deleted or disabled is red only up to
    its last failure.
    """
    spells: list[Spell] = []
    results = sorted(each for read in runs for each in _results(read))
    known_from = known_until = min(max(results[0].at, since), until)
    latest = None
    for result in results:
        # A slow run, or a re-run, of an older commit says nothing about the branch.
        if latest and result.order < latest.order:
            continue
        at = known_until = min(max(result.at, since), until)
        if result.failed and not (latest and latest.failed):
            spell = Spell(
                start=at,
                end=until,
                sha=scrub.line(result.sha),
                url=result.url,
                message=scrub.line(result.message),
                began_earlier=result.at < since,
                ongoing=True,
            )
            spells.append(spell)
        elif latest and latest.failed and not result.failed:
            spells[-1] = replace(spells[-1], end=at, ongoing=False)
        latest = result
    if is_retired and latest and latest.failed:
        spells[-1] = replace(spells[-1], end=known_until, ongoing=False)
    name = scrub.name(runs[0].run.name) + " (scheduled)" * (runs[0].run.event == "schedule")
    in_period = tuple(spell for spell in spells if spell.end > since)
    return Lane(name, in_period, known_from, known_until if is_retired else until)


def seconds_red(lanes: Iterable[Lane]) -> float:
    """Time in which several were red counts once."""
    total, reached = 0.0, None
    for start, end in sorted((spell.start, spell.end) for lane in lanes for spell in lane.spells):
        start = max(start, reached or start)
        reached = max(start, end)
        total += (reached - start).total_seconds()
    return total


def _results(read: ReadRun) -> Iterator[_Result]:
    run = read.run
    for number, attempt in read.attempts.items():
        if attempt.outcome in ("passed", "failed"):
            messages = (found.message for job in attempt.jobs for found in job.causes)
            failed, message = attempt.outcome == "failed", next(filter(None, messages), "")
            order = (began(run), run.id, number)
            yield _Result(attempt.ended_at, order, failed, run.head_sha, attempt.url, message)
    if run.attempt not in read.attempts and read.result:
        ended, order = run.updated_at or began(run), (began(run), run.id, run.attempt)
        yield _Result(ended, order, read.result == "failed", run.head_sha, run.html_url, "")
