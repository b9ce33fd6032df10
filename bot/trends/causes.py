"""The causes, ranked by the pull requests that they hit and then by the minutes lost. Pure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date

from bot.github import WorkflowRun
from bot.report.scrubbing import Scrubber
from bot.trends.failures import Failure
from bot.trends.listing import began
from bot.trends.model import CauseTrend, Occurrence
from bot.trends.records import Found

Seen = tuple[Failure, Found]


def ranked_causes(
    failures: Iterable[Failure],
    days: Sequence[date],
    is_on_default: Callable[[WorkflowRun], bool],
    scrub: Scrubber,
) -> tuple[CauseTrend, ...]:
    groups: dict[tuple[str, ...], list[Seen]] = defaultdict(list)
    for failure in failures:
        for found in failure.job.causes:
            # A bare exit code reads the same everywhere, so only its job and step tell it apart.
            key = (found.fingerprint,) if found.fingerprint else (failure.where, found.step)
            groups[key].append((failure, found))
    causes = (_cause(group, days, is_on_default, scrub) for group in groups.values())
    return tuple(sorted(causes, key=_weight, reverse=True))


def _weight(cause: CauseTrend) -> tuple[float, ...]:
    return len(cause.pulls), cause.minutes, cause.runs, cause.last.at.timestamp()


def _cause(
    group: Sequence[Seen],
    days: Sequence[date],
    is_on_default: Callable[[WorkflowRun], bool],
    scrub: Scrubber,
) -> CauseTrend:
    """It is shown as its last sighting has it."""
    failures, found = [failure for failure, _ in group], group[-1][1]
    runs = {failure.run.id: failure.run for failure in failures}
    unmended = {failure.run.id for failure in failures if not failure.passed_url}
    by_day = Counter(began(run).date() for run in runs.values())
    tests = {test for _, each in group for test in each.tests}
    jobs = Counter(failure.where for failure in failures)
    pulls = dict.fromkeys(failure.pull for failure in reversed(failures) if failure.pull)
    return CauseTrend(
        message=scrub.line(found.message).strip(),
        tool=scrub.line(found.tool),
        place=scrub.line(found.place),
        step=scrub.line(found.step),
        test=scrub.line(tests.pop()) if len(tests) == 1 else "",
        jobs=tuple(scrub.name(name) for name, _ in jobs.most_common()),
        pulls=tuple(replace(pull, branch=scrub.line(pull.branch)) for pull in pulls),
        runs=len(runs),
        runs_on_default_branch=sum(map(is_on_default, runs.values())),
        passed_on_retry=len(runs) - len(unmended),
        minutes=sum(failure.job.minutes / len(failure.job.causes) for failure in failures),
        first=_sighting(*group[0]),
        last=_sighting(*group[-1]),
        runs_by_day=tuple(by_day[day] for day in days),
    )


def _sighting(failure: Failure, found: Found) -> Occurrence:
    return Occurrence(failure.job.ended_at, failure.job.url + found.anchor)
