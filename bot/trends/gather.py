"""From a repository to its trends: list the runs, read them, and sum them up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from bot.config import LoadedConfig
from bot.github import Repository, ReserveReached, WorkflowRun
from bot.github.models import RepositoryInfo, Workflow
from bot.report.scrubbing import Scrubber
from bot.trends import gaps
from bot.trends.attempts import RunWithAttempts, minutes_of
from bot.trends.budget import AT_THE_RESERVE, CallBudget
from bot.trends.cache import AttemptCache
from bot.trends.causes import ranked_causes
from bot.trends.earlier import LookBack
from bot.trends.failures import failures_in
from bot.trends.flaky import flaky_tests
from bot.trends.listing import PullFinder, RunListing, creation_time, list_runs, workflows_of
from bot.trends.model import Day, Lane, Trends
from bot.trends.reading import IsForgotten, RunReader
from bot.trends.red import lane_of, seconds_red
from bot.triage.context import Context, ProcessState
from bot.triage.fetch.scanner import Scanner
from bot.triage.memory_store import MemoryStore
from bot.triage.recording import is_trusted

DAYS = 14

Progress = Callable[[int, int | None], None]
"""A callback for the number of runs read and the number to read.

While the runs are being listed, it gets the number listed and None.
"""


async def gather(
    github: Repository,
    *,
    days: int = DAYS,
    cache: Path | None = None,
    progress: Progress | None = None,
    besides: str | None = None,
    is_forgotten: IsForgotten | None = None,
) -> Trends:
    """Read the last days of a repository's runs, and return their trends.

    GitHubError is raised only if the reading cannot begin. What could not be read later is in
    `not_read`. `besides` is the path or name of a workflow to leave out: the one that whyred itself
    runs in.
    """
    report_progress = progress or (lambda *_: None)
    now = datetime.now(UTC).replace(microsecond=0)
    since = now - timedelta(days)
    with Scanner() as scanner:
        budget = CallBudget(github)
        # The artifacts of weeks of runs would take too many calls and too long.
        context = Context(
            github=github, store=MemoryStore(), process=ProcessState(scanner), reads_artifacts=False
        )
        info = await github.info()
        info = info.model_copy(update={"html_url": info.html_url or github.html_url})
        try:
            settings = await context.load_config()
            listing = await list_runs(
                context, since, budget, lambda count: report_progress(count, None)
            )
        except ReserveReached:
            return _with_nothing_read(info, since, now)
        # The cache is valid for one config, so a long reading must not fetch a newer one.
        context = replace(context, config=settings)
        attempt_cache = AttemptCache(cache, f"{info.html_url} {info.id}", settings)
        reader = RunReader(context, attempt_cache, budget, is_forgotten)
        period = await _read_period(reader, info, settings, listing, besides, report_progress)
        attempt_cache.prune()
    can_resume = cache is not None and not attempt_cache.write_error
    return _sum_up(period, reader, now, can_resume=can_resume)


@dataclass(frozen=True, slots=True)
class _PeriodData:
    """Everything that was listed and read for the period."""

    info: RepositoryInfo
    settings: LoadedConfig
    listing: RunListing
    workflow_names: dict[int, str]
    """The names of the workflows that are counted, by id."""
    pulls: PullFinder
    look_back: LookBack
    runs: Sequence[RunWithAttempts]
    earlier_runs: Sequence[RunWithAttempts]
    """The last results on the default branch before the period."""

    def is_on_default(self, run: WorkflowRun) -> bool:
        return is_trusted(run) and run.head_branch == self.info.default_branch


async def _read_period(
    reader: RunReader,
    info: RepositoryInfo,
    settings: LoadedConfig,
    listing: RunListing,
    besides: str | None,
    progress: Progress,
) -> _PeriodData:
    context, budget = reader.context, reader.budget
    look_back = LookBack(context.github, budget, info.default_branch)
    await look_back.list_workflows()
    listed = look_back.workflows or {}
    workflows = await workflows_of(context, [*listing.runs, *listing.older], listed, budget)
    workflows_with_runs = {run.workflow_id for run in listing.runs}
    names = {
        workflow.id: workflow.name
        for workflow in workflows
        if _is_counted(workflow, settings, besides)
        if workflow.id in workflows_with_runs or not look_back.is_retired(workflow.id)
    }

    def renamed(run: WorkflowRun) -> WorkflowRun:
        return run.model_copy(update={"name": names[run.workflow_id]})

    pulls = PullFinder(info.html_url, info.default_branch)
    await pulls.load(context, listing.since, budget)
    await look_back.list_runs(names, listing.since)
    counted_runs = [renamed(run) for run in listing.runs if run.workflow_id in names]
    runs = await reader.read(counted_runs, progress)
    last_results = await look_back.last_results(reader)
    earlier_runs = [replace(entry, run=renamed(entry.run)) for entry in last_results]
    return _PeriodData(info, settings, listing, names, pulls, look_back, runs, earlier_runs)


def _is_counted(workflow: Workflow, settings: LoadedConfig, besides: str | None) -> bool:
    if besides and besides in (workflow.path, workflow.name):
        return False
    return not settings.config.skips_workflow(workflow.name, workflow.path)


def _sum_up(period: _PeriodData, reader: RunReader, now: datetime, *, can_resume: bool) -> Trends:
    info, listing, look_back, runs = period.info, period.listing, period.look_back, period.runs
    names = period.workflow_names
    scrubber = Scrubber(period.settings.config.redact)
    failures = failures_in(runs, period.pulls.pull_of)
    days = _runs_by_day(runs, listing.since.date(), now.date())
    runs_with_result = sum(day.passed + day.failed for day in days)
    retries = [attempt for entry in runs for attempt in entry.retries]
    pulls_hit = {period.pulls.pull_of(entry.run) for entry in runs if entry.has_failed} - {None}

    deleted_runs = {
        workflow_id: count
        for workflow_id, count in listing.count_deleted_runs().items()
        if workflow_id in names
    }
    # A listing that is cut short moves the period's start, so that the period lacks nothing.
    may_lack_first_runs = bool(runs) and listing.may_lack_its_start and not listing.cut_short_reason
    has_unread_jobs = any(entry.is_incomplete or entry.jobs_past_limit for entry in runs)

    partial_workflows = _workflows_with_unread_results(period) | deleted_runs.keys()
    lanes = _lanes(period, partial_workflows, now, scrubber)
    unknown_names = sorted(
        scrubber.name(names[workflow_id]) for workflow_id in look_back.unknown_workflows
    )
    may_lack_workflows = look_back.workflows is None and not listing.has_every_run
    return Trends(
        repository=scrubber.line(info.full_name),
        url=info.html_url,
        default_branch=scrubber.name(info.default_branch),
        since=listing.since,
        until=now,
        runs=runs_with_result,
        runs_without_result=len(runs) - runs_with_result,
        failed_runs=sum(day.failed for day in days),
        pulls_hit=len(pulls_hit),
        minutes_lost=sum(failure.minutes for failure in failures),
        retries=len(retries),
        retry_minutes=sum(map(minutes_of, retries)),
        is_partial=bool(deleted_runs) or may_lack_first_runs or has_unread_jobs,
        red_seconds=seconds_red(lanes),
        red_is_partial=bool(partial_workflows) or may_lack_workflows or listing.may_lack_its_start,
        days=days,
        causes=ranked_causes(failures, [day.date for day in days], period.is_on_default, scrubber),
        flaky_tests=flaky_tests(failures, scrubber),
        lanes=lanes,
        not_read=(
            *gaps.listing_gaps(listing, sum(deleted_runs.values())),
            *gaps.reading_gaps(runs, reader.budget, can_resume=can_resume),
            *gaps.look_back_gaps(unknown_names, reader.budget, may_be_others=may_lack_workflows),
            *gaps.other_gaps(period.settings, period.pulls, reader.cache, scrubber),
        ),
    )


def _workflows_with_unread_results(period: _PeriodData) -> set[int]:
    """Return the ids of the workflows that may have unread results on the default branch."""
    if period.listing.may_lack_its_start:
        return set(period.workflow_names)
    incomplete = (entry.run for entry in period.runs if entry.is_incomplete)
    workflow_ids = {run.workflow_id for run in incomplete if period.is_on_default(run)}
    return workflow_ids | period.look_back.unknown_workflows


def _lanes(
    period: _PeriodData, partial_workflows: set[int], now: datetime, scrubber: Scrubber
) -> tuple[Lane, ...]:
    """Return a lane for each workflow and event on the default branch, the longest red first."""
    runs_by_lane = defaultdict(list)
    for entry in (*period.runs, *period.earlier_runs):
        if period.is_on_default(entry.run) and entry.has_result:
            runs_by_lane[entry.run.workflow_id, entry.run.event].append(entry)
    lanes = []
    for (workflow_id, _), runs in runs_by_lane.items():
        is_retired = period.look_back.is_retired(workflow_id)
        lane = lane_of(runs, period.listing.since, now, scrubber, is_retired)
        lanes.append(replace(lane, is_partial=workflow_id in partial_workflows))
    return tuple(sorted(lanes, key=lambda lane: (-lane.seconds, lane.name)))


def _runs_by_day(runs: Sequence[RunWithAttempts], first: date, last: date) -> tuple[Day, ...]:
    passed: Counter[date] = Counter()
    failed: Counter[date] = Counter()
    for entry in runs:
        day = min(creation_time(entry.run).date(), last)
        if entry.has_failed:
            failed[day] += 1
        elif entry.latest_outcome == "passed":
            passed[day] += 1
    dates = (first + timedelta(offset) for offset in range((last - first).days + 1))
    return tuple(Day(day, passed[day], failed[day]) for day in dates)


def _with_nothing_read(info: RepositoryInfo, since: datetime, now: datetime) -> Trends:
    scrubber = Scrubber()
    return Trends(
        repository=scrubber.line(info.full_name),
        url=info.html_url,
        default_branch=scrubber.name(info.default_branch),
        since=since,
        until=now,
        is_partial=True,
        red_is_partial=True,
        days=_runs_by_day((), since.date(), now.date()),
        not_read=(f"No run was listed, because {AT_THE_RESERVE}.",),
    )
