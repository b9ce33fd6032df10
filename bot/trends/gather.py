"""From a repository to its trends: list, read, and sum up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from bot.config import LoadedConfig
from bot.github import AtTheReserve, Repository, WorkflowRun
from bot.github.models import RepositoryInfo, Workflow
from bot.report.scrubbing import Scrubber
from bot.trends import gaps
from bot.trends.budget import AT_THE_RESERVE, Budget
from bot.trends.cache import Cache
from bot.trends.causes import ranked_causes
from bot.trends.earlier import LookBack
from bot.trends.failures import failures_in
from bot.trends.flaky import flaky_tests
from bot.trends.listing import Listing, PullFinder, began, list_runs, workflows_of
from bot.trends.model import Day, Lane, Trends
from bot.trends.reading import IsForgotten, Reader, ReadRun
from bot.trends.red import lane_of, seconds_red
from bot.triage.context import Context, ProcessState
from bot.triage.fetch.scanner import Scanner
from bot.triage.memory_store import MemoryStore
from bot.triage.recording import is_trusted

DAYS = 14

Progress = Callable[[int, int | None], None]
"""Is given the runs read and the runs to read; while they are being listed, that count and None."""


async def gather(
    github: Repository,
    *,
    days: int = DAYS,
    cache: Path | None = None,
    progress: Progress | None = None,
    besides: str | None = None,
    is_forgotten: IsForgotten | None = None,
) -> Trends:
    """Raises GitHubError only if it cannot begin. What it could not read later is in `not_read`.

    `besides` is the path or name of a workflow to leave out: the one that whyred itself runs in.
    """
    tell, now = progress or (lambda *_: None), datetime.now(UTC).replace(microsecond=0)
    since = now - timedelta(days)
    with Scanner() as scanner:
        memory, budget = MemoryStore(), Budget(github)
        context = Context(github=github, store=memory, process=ProcessState(scanner))
        info = await github.info()
        info = info.model_copy(update={"html_url": info.html_url or github.html_url})
        try:
            settings = await context.settings()
            listing = await list_runs(context, since, budget, lambda n: tell(n, None))
        except AtTheReserve:
            return _with_nothing_read(info, since, now)
        kept = Cache(cache, f"{info.html_url} {info.id}", settings)
        reader = Reader(context, settings, kept, budget, now, is_forgotten)
        found = await _read(reader, info, listing, besides, tell)
        kept.prune()
    return _summed_up(found, reader, resumes=bool(cache) and not kept.problem)


@dataclass(frozen=True, slots=True)
class _Found:
    info: RepositoryInfo
    listing: Listing
    names: dict[int, str]
    """Of the workflows that count, by id."""
    pulls: PullFinder
    look_back: LookBack
    runs: Sequence[ReadRun]
    earlier: Sequence[ReadRun]
    """The last results on the default branch before the period."""

    def is_on_default(self, run: WorkflowRun) -> bool:
        return is_trusted(run) and run.head_branch == self.info.default_branch


async def _read(
    reader: Reader, info: RepositoryInfo, listing: Listing, besides: str | None, tell: Progress
) -> _Found:
    context, budget = reader.context, reader.budget
    look_back = LookBack(context.github, budget, info.default_branch)
    await look_back.list_workflows()
    listed = look_back.workflows or {}
    workflows = await workflows_of(context, [*listing.runs, *listing.older], listed, budget)
    have_run = {run.workflow_id for run in listing.runs}
    names = {
        workflow.id: workflow.name
        for workflow in workflows
        if _counts(workflow, reader.settings, besides)
        if workflow.id in have_run or not look_back.is_retired(workflow.id)
    }

    def named(run: WorkflowRun) -> WorkflowRun:
        return run.model_copy(update={"name": names[run.workflow_id]})

    pulls = PullFinder(info.html_url, info.default_branch)
    await pulls.load(context, listing.since, budget)
    await look_back.list_runs(names, listing.since)
    runs = await reader.read([named(run) for run in listing.runs if run.workflow_id in names], tell)
    earlier = [replace(each, run=named(each.run)) for each in await look_back.last_results(reader)]
    return _Found(info, listing, names, pulls, look_back, runs, earlier)


def _counts(workflow: Workflow, settings: LoadedConfig, besides: str | None) -> bool:
    is_own = bool(besides) and besides in (workflow.path, workflow.name)
    return not (is_own or settings.config.skips_workflow(workflow.name, workflow.path))


def _summed_up(found: _Found, reader: Reader, *, resumes: bool) -> Trends:
    info, listing, runs, budget = found.info, found.listing, found.runs, reader.budget
    scrub, failures = Scrubber(reader.settings.config.redact), failures_in(runs, found.pulls.of)
    deleted = {workflow: n for workflow, n in listing.deleted().items() if workflow in found.names}
    missed = {
        each.run.workflow_id for each in runs if each.missed and found.is_on_default(each.run)
    }
    unsure = found.look_back.unknown | deleted.keys() | missed
    if listing.may_lack_its_start:
        unsure |= found.names.keys()
    unknown = sorted(scrub.name(found.names[workflow]) for workflow in found.look_back.unknown)
    unlisted = found.look_back.workflows is None and not listing.has_every_run
    lanes = _lanes(found, unsure, reader.now, scrub)
    daily = _days(runs, listing.since.date(), reader.now.date())
    counted = sum(day.passed + day.failed for day in daily)
    lacks_runs = bool(deleted) or bool(
        runs and listing.may_lack_its_start and not listing.cut_short
    )
    return Trends(
        repository=scrub.line(info.full_name),
        url=info.html_url,
        default_branch=scrub.name(info.default_branch),
        since=listing.since,
        until=reader.now,
        runs=counted,
        runs_without_result=len(runs) - counted,
        failed_runs=sum(day.failed for day in daily),
        pulls_hit=len({found.pulls.of(each.run) for each in runs if each.has_failed} - {None}),
        minutes_lost=sum(failure.job.minutes for failure in failures),
        is_partial=lacks_runs or any(each.missed or each.past_limit for each in runs),
        red_seconds=seconds_red(lanes),
        red_is_partial=bool(unsure) or unlisted or listing.may_lack_its_start,
        days=daily,
        causes=ranked_causes(failures, [day.date for day in daily], found.is_on_default, scrub),
        flaky_tests=flaky_tests(failures, scrub),
        lanes=lanes,
        not_read=(
            *gaps.of_the_listing(listing, sum(deleted.values())),
            *gaps.of_the_runs(runs, budget, resumes=resumes),
            *gaps.of_the_look_back(unknown, budget, unlisted=unlisted),
            *gaps.of_the_rest(reader.settings, found.pulls, reader.cache, scrub),
        ),
    )


def _lanes(found: _Found, unsure: set[int], now: datetime, scrub: Scrubber) -> tuple[Lane, ...]:
    by_lane = defaultdict(list)
    for each in (*found.runs, *found.earlier):
        if found.is_on_default(each.run) and each.has_result:
            by_lane[each.run.workflow_id, each.run.event].append(each)
    lanes = []
    for (workflow, _), runs in by_lane.items():
        lane = lane_of(runs, found.listing.since, now, scrub, found.look_back.is_retired(workflow))
        lanes.append(replace(lane, is_partial=workflow in unsure))
    return tuple(sorted(lanes, key=lambda lane: (-lane.seconds, lane.name)))


def _days(runs: Sequence[ReadRun], first: date, last: date) -> tuple[Day, ...]:
    told = (each for each in runs if each.has_failed or each.result == "passed")
    count = Counter((min(began(each.run).date(), last), each.has_failed) for each in told)
    dates = (first + timedelta(n) for n in range((last - first).days + 1))
    return tuple(Day(day, count[day, False], count[day, True]) for day in dates)


def _with_nothing_read(info: RepositoryInfo, since: datetime, now: datetime) -> Trends:
    scrub = Scrubber()
    return Trends(
        repository=scrub.line(info.full_name),
        url=info.html_url,
        default_branch=scrub.name(info.default_branch),
        since=since,
        until=now,
        is_partial=True,
        red_is_partial=True,
        days=_days((), since.date(), now.date()),
        not_read=(f"No run was listed, because {AT_THE_RESERVE}.",),
    )
