"""The causes, ranked by the pull requests that they hit and then by the minutes lost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import NamedTuple

from bot.diagnosis import Finding
from bot.github import WorkflowRun
from bot.report.grouping import log_url_fragment
from bot.report.scrubbing import Scrubber
from bot.trends.failures import JobFailure
from bot.trends.listing import creation_time
from bot.trends.model import CauseTrend, Occurrence


class _CauseInJob(NamedTuple):
    failure: JobFailure
    finding: Finding


def ranked_causes(
    failures: Iterable[JobFailure],
    days: Sequence[date],
    is_on_default: Callable[[WorkflowRun], bool],
    scrubber: Scrubber,
) -> tuple[CauseTrend, ...]:
    """Group the failures by cause, and return the worst cause first. They come oldest first."""
    groups: dict[tuple[str, ...], list[_CauseInJob]] = defaultdict(list)
    for failure in failures:
        for finding in failure.causes:
            groups[_grouping_key(failure, finding)].append(_CauseInJob(failure, finding))
    causes = (_cause_trend(group, days, is_on_default, scrubber) for group in groups.values())
    return tuple(sorted(causes, key=_ranking_key, reverse=True))


def _grouping_key(failure: JobFailure, finding: Finding) -> tuple[str, ...]:
    if finding.fingerprint:
        return (finding.fingerprint,)
    # A bare exit code reads the same everywhere, so only its job and step tell it apart.
    return failure.job_label, finding.step or ""


def _ranking_key(cause: CauseTrend) -> tuple[float, ...]:
    return len(cause.pulls), cause.minutes, cause.runs, cause.last.at.timestamp()


def _cause_trend(
    group: Sequence[_CauseInJob],
    days: Sequence[date],
    is_on_default: Callable[[WorkflowRun], bool],
    scrubber: Scrubber,
) -> CauseTrend:
    """Sum up the occurrences of one cause. Its text is taken from the latest of them."""
    failures = [failure for failure, _ in group]
    latest = group[-1].finding
    runs = {failure.run.id: failure.run for failure in failures}
    runs_without_pass = {failure.run.id for failure in failures if not failure.passed_url}
    runs_by_day = Counter(creation_time(run).date() for run in runs.values())
    tests = {test for _, finding in group for test in finding.tests}
    jobs = Counter(failure.job_label for failure in failures)
    pulls = dict.fromkeys(failure.pull for failure in reversed(failures) if failure.pull)
    return CauseTrend(
        message=scrubber.line(latest.message).strip(),
        tool=scrubber.line(latest.tool or ""),
        place=scrubber.line(str(latest.location or "")),
        step=scrubber.line(latest.step or ""),
        test=scrubber.line(tests.pop()) if len(tests) == 1 else "",
        jobs=tuple(scrubber.name(name) for name, _ in jobs.most_common()),
        pulls=tuple(replace(pull, branch=scrubber.line(pull.branch)) for pull in pulls),
        runs=len(runs),
        runs_on_default_branch=sum(map(is_on_default, runs.values())),
        passed_on_retry=len(runs) - len(runs_without_pass),
        minutes=sum(failure.minutes / len(failure.causes) for failure in failures),
        first=_occurrence(*group[0]),
        last=_occurrence(*group[-1]),
        runs_by_day=tuple(runs_by_day[day] for day in days),
    )


def _occurrence(failure: JobFailure, finding: Finding) -> Occurrence:
    return Occurrence(failure.ended_at, failure.job.url + log_url_fragment(finding))
