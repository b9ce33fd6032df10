"""The sentences that say what the trends lack, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bot.config import LoadedConfig
from bot.report.scrubbing import Scrubber
from bot.report.state import UNREAD_MESSAGES
from bot.report.text import counted, listed
from bot.trends.budget import NO_ANSWER, Budget
from bot.trends.cache import Cache
from bot.trends.listing import Listing, PullFinder, began
from bot.trends.reading import ReadRun

MOST_NAMES = 5


def of_the_listing(listing: Listing, deleted: int) -> Iterator[str]:
    if listing.cut_short:
        yield f"Runs before {listing.since:%Y-%m-%d %H:%M} UTC are left out: {listing.cut_short}."
    elif listing.may_lack_its_start:
        oldest = f" before {began(listing.runs[-1]):%Y-%m-%d %H:%M} UTC" if listing.runs else ""
        yield f"GitHub lists no run{oldest}. It deletes runs after the retention period."
    if deleted:
        runs = counted(deleted, "run")
        yield f"Gaps in the run numbers show {runs} that GitHub has deleted, in or near the period."


def of_the_runs(runs: Sequence[ReadRun], budget: Budget, *, resumes: bool) -> Iterator[str]:
    if missed := [each.run.conclusion == "cancelled" for each in runs if each.missed]:
        failed, cancelled = missed.count(False), missed.count(True)
        kinds = [counted(failed, "failed or repeated run")] * bool(failed)
        kinds += [f"{counted(cancelled, 'cancelled run')} that may have timed out"] * any(missed)
        why = budget.stopped or NO_ANSWER
        again = " Another run goes on from here." * resumes
        yield f"Not read, or only in part: {' and '.join(kinds)}, because {why}.{again}"
    unread = Counter(job.unread for each in runs for _, job in each.failed_jobs)
    for reason, words in UNREAD_MESSAGES.items():
        if unread[reason] and reason != "waiting":
            yield f"{words}: {counted(unread[reason], 'failed job')}."
    if past := sum(each.past_limit for each in runs):
        yield f"Past the limit of jobs for one run: {counted(past, 'failed job')}."


def of_the_look_back(unknown: Sequence[str], budget: Budget, *, unlisted: bool) -> Iterator[str]:
    """`unknown` names workflows. With `unlisted` there may be others."""
    names = listed(unknown, MOST_NAMES)
    if unlisted:
        names = f"{names}, and " * bool(names) + "any workflow that has not run lately"
    if names:
        why = f", because {budget.stopped}" if budget.stopped else ""
        yield f"The last result before the period is not known for {names}{why}."


def of_the_rest(
    settings: LoadedConfig, pulls: PullFinder, cache: Cache, scrub: Scrubber
) -> Iterator[str]:
    if not pulls.is_whole:
        yield "Not every pull request could be listed: some may be missing, or counted by branch."
    if settings.problem:
        withheld = " Nothing from the logs is shown." * settings.withhold_log_text
        yield f".github/whyred.yml: {scrub.sentences([settings.problem])[0].rstrip('.')}.{withheld}"
    if cache.problem:
        yield f"The cache could not be written ({cache.problem}), so the next run starts anew."
