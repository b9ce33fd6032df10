"""From a repository to its trends: list, read, and sum up."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

from bot.config import LoadedConfig
from bot.github import GitHubError, Repository, Run
from bot.report.scrubbing import Scrubber
from bot.report.state import UNREAD
from bot.report.text import counted
from bot.trends.budget import Budget, Stopped
from bot.trends.cache import Cache
from bot.trends.causes import ranked_causes
from bot.trends.failures import failures_in
from bot.trends.flaky import flaky_tests
from bot.trends.listing import Listing, PullFinder, began, list_runs, with_workflow_names
from bot.trends.model import Day, Trends
from bot.trends.reading import Reader, ReadRun, result_of
from bot.trends.red import lane_of, seconds_red
from bot.triage.analysis.scanner import Scanner
from bot.triage.context import Context, Shared
from bot.triage.memory import InMemory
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
) -> Trends:
    """Raises GitHubError only if it cannot begin. What it could not read later is in `not_read`.

    `besides` is the path or name of a workflow to leave out: the one that whyred itself runs in.
    """
    tell, now = progress or (lambda *_: None), datetime.now(UTC).replace(microsecond=0)
    with Scanner() as scanner:
        memory, budget = InMemory(), Budget(github)
        context = Context(github=github, findings=memory, pulls=memory, shared=Shared(scanner))
        info, settings = await github.info(), await context.settings()
        url = info.html_url or github.html_url

        def is_on_default(run: Run) -> bool:
            return is_trusted(run) and run.head_branch == info.default_branch

        listing = await list_runs(context, now - timedelta(days), budget, lambda n: tell(n, None))
        named = await with_workflow_names(context, listing.runs, budget)
        runs = [run for run in named if not settings.config.skips_workflow(run.name, run.path)]
        runs = [run for run in runs if not besides or besides not in (run.path, run.name)]
        pulls = PullFinder(url, info.default_branch)
        await pulls.load(context, listing.since, budget)
        earlier = await _results_before(github, listing.since, runs, is_on_default, budget)
        kept = Cache(cache, f"{url} {info.id}", settings)
        read = await Reader(context, settings, kept, budget, now).read(runs, tell)
        kept.prune()

    scrub, failures = Scrubber(settings.config.redact), failures_in(read, pulls.of)
    by_lane = defaultdict(list)
    for each in (each for each in (*read, *earlier) if is_on_default(each.run)):
        by_lane[each.run.workflow_id, each.run.event].append(each)
    lanes = [lane_of(own, listing.since, now, scrub) for own in by_lane.values()]
    daily = _days(read, listing.since.date(), now.date())
    return Trends(
        repository=scrub.line(info.full_name),
        url=url,
        default_branch=scrub.name(info.default_branch),
        since=listing.since,
        until=now,
        runs=sum(day.passed + day.failed for day in daily),
        failed_runs=sum(day.failed for day in daily),
        pulls_hit=len({pulls.of(each.run) for each in read if each.has_failed} - {None}),
        minutes_lost=sum(failure.job.minutes for failure in failures),
        red_seconds=seconds_red(lanes),
        days=daily,
        causes=ranked_causes(failures, [day.date for day in daily], is_on_default, scrub),
        flaky_tests=flaky_tests(failures, scrub),
        lanes=tuple(sorted(lanes, key=lambda lane: (-lane.seconds, lane.name))),
        not_read=(
            *_runs_not_read(listing, read, budget, resumes=bool(cache and not kept.problem)),
            *_lesser_gaps(settings, pulls, kept, scrub),
        ),
    )


async def _results_before(
    github: Repository,
    since: datetime,
    runs: Sequence[Run],
    is_on_default: Callable[[Run], bool],
    budget: Budget,
) -> list[ReadRun]:
    """How each workflow stood on the default branch when the period began."""
    found = []
    for run in {(r.workflow_id, r.event): r for r in runs if is_on_default(r)}.values():
        with suppress(Stopped, GitHubError):
            listed = await budget.spend(partial(github.history.runs_before, since, run))
            found += [ReadRun(each) for each in listed if result_of(each)]
    return found


def _days(runs: Sequence[ReadRun], first: date, last: date) -> tuple[Day, ...]:
    told = (each for each in runs if each.has_failed or each.result == "passed")
    count = Counter((min(began(each.run).date(), last), each.has_failed) for each in told)
    dates = (first + timedelta(n) for n in range((last - first).days + 1))
    return tuple(Day(day, count[day, False], count[day, True]) for day in dates)


def _runs_not_read(
    listing: Listing, runs: Sequence[ReadRun], budget: Budget, *, resumes: bool
) -> Iterator[str]:
    if listing.cut_short:
        yield f"Runs before {listing.since:%Y-%m-%d %H:%M} UTC are left out: {listing.cut_short}."
    if missed := [each.run.conclusion == "cancelled" for each in runs if each.missed]:
        failed, cancelled = missed.count(False), missed.count(True)
        kinds = [counted(failed, "failed or repeated run")] * bool(failed)
        kinds += [f"{counted(cancelled, 'cancelled run')} that may have timed out"] * any(missed)
        why = budget.stopped or "GitHub did not answer for them"
        again = " Another run goes on from here." * resumes
        yield f"Not read, or only in part: {' and '.join(kinds)}, because {why}.{again}"
    unread = Counter(job.unread for each in runs for _, job in each.failed_jobs)
    for reason, words in UNREAD.items():
        if unread[reason] and reason != "waiting":
            yield f"{words}: {counted(unread[reason], 'failed job')}."
    if past := sum(attempt.past_limit for each in runs for attempt in each.attempts.values()):
        yield f"Past the limit of jobs for one run: {counted(past, 'failed job')}."


def _lesser_gaps(
    settings: LoadedConfig, pulls: PullFinder, cache: Cache, scrub: Scrubber
) -> Iterator[str]:
    if not pulls.is_whole:
        yield "Not every pull request could be listed, so some are counted by their branch."
    if settings.problem:
        withheld = " Nothing from the logs is shown." * settings.withhold_log_text
        yield f".github/whyred.yml: {scrub.sentences([settings.problem])[0].rstrip('.')}.{withheld}"
    if cache.problem:
        yield f"The cache could not be written ({cache.problem}), so the next run starts anew."
