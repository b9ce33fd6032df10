"""What every format says in the same words."""

from datetime import date, datetime, timedelta

from bot.report.text import counted, cut, listed, shortened
from bot.trends.model import CauseTrend, Lane, PullHit, Spell, Trends

MOST_CAUSES = 15
MOST_TESTS = 10
MOST_PULLS = 5
MOST_FLIPS = 3
MOST_SPELLS = 3
MESSAGE_WIDTH = 200
LONG_PERIOD = timedelta(days=60)

NO_CAUSES = "No failed job was read."
NO_FLAKY_TESTS = "No test was seen to fail and then pass on one commit."
FLAKY_MEANS = "Each failed, and then its job, or its own retry, passed on the same commit."


def period(trends: Trends) -> str:
    since, until = trends.since, trends.until
    first_year = f" {since.year}" if since.year != until.year else ""
    return f"{since.day} {since:%b}{first_year} to {until.day} {until:%b %Y}, UTC"


def summary(trends: Trends) -> str:
    runs = counted(trends.runs, "run")
    if not trends.runs:
        if trends.is_partial:
            return "No run was seen to pass or fail."
        return "No run passed or failed." if trends.runs_without_result else "No runs."
    if not trends.failed_runs:
        return f"{runs}, and none {'was seen to fail' if trends.is_partial else 'failed'}."
    failed = f"{trends.failed_runs:,} of {runs} failed ({share(trends.failed_runs, trends.runs)})."
    bound = at_least(trends.is_partial)
    return (
        f"{bound.capitalize()}{failed} They hit {bound}{counted(trends.pulls_hit, 'pull request')},"
        f" and their failed jobs took {bound}{minutes(trends.minutes_lost)} runner minutes."
    )


def red_summary(trends: Trends) -> str:
    """It follows the branch's name."""
    if not any(lane.spells for lane in trends.lanes):
        if trends.red_is_partial:
            return "was not red in the runs that were read."
        return "was never red." if trends.lanes else "had no push or scheduled run with a result."
    time = at_least(trends.red_is_partial) + duration(trends.red_seconds)
    now = ", and is red now" * any(is_red(lane) for lane in trends.lanes)
    return f"was red for {time} ({red_share(trends)} of the time){now}."


def at_least(is_partial: bool) -> str:
    return "at least " if is_partial else ""


def red_share(trends: Trends) -> str:
    return share(trends.red_seconds, (trends.until - trends.since).total_seconds())


def is_red(lane: Lane) -> bool:
    return any(spell.ongoing for spell in lane.spells)


def lane_summary(lane: Lane) -> str:
    times = "once" if len(lane.spells) == 1 else f"{len(lane.spells):,} times"
    return f"red {times}, for {at_least(lane.is_partial)}{duration(lane.seconds)}"


def telling_spells(lane: Lane) -> list[Spell]:
    """The one that goes on, and the longest, newest first."""
    best = sorted(lane.spells, key=lambda spell: (spell.ongoing, spell.seconds))[-MOST_SPELLS:]
    return sorted(best, key=lambda spell: spell.start, reverse=True)


def spell_summary(spell: Spell, trends: Trends) -> str:
    start = "before " * spell.began_earlier + moment(spell.start, trends)
    length = "over " * spell.began_earlier + duration(spell.seconds)
    return f"since {start}, {length} so far" if spell.ongoing else f"from {start}, for {length}"


def title(cause: CauseTrend) -> str:
    if cause.message:
        return shortened(cause.message, MESSAGE_WIDTH)
    return "No clear cause" + (f" in the step “{cut(cause.step, 80)}”" if cause.step else "")


def where(cause: CauseTrend) -> str:
    return listed(cause.jobs, 2)


def spot(cause: CauseTrend) -> str:
    return cut(cause.test or cause.place, MESSAGE_WIDTH)


def remarks(cause: CauseTrend, branch: str) -> list[str]:
    on_default, retried = cause.runs_on_default_branch, cause.passed_on_retry
    said = [f"{counted(on_default, 'run')} on {branch}"] * bool(on_default)
    if retried:
        said.append(
            f"then passed on the same commit in {retried:,} of {counted(cause.runs, 'run')}"
        )
    return said


def pull_name(pull: PullHit) -> str:
    return f"#{pull.number}" if pull.number else cut(pull.branch, 60)


def more_causes(trends: Trends) -> str:
    if not (rest := trends.causes[MOST_CAUSES:]):
        return ""
    lost = minutes(sum(cause.minutes for cause in rest))
    return f"And {counted(len(rest), 'more cause')}, with {lost} runner minutes in all."


def more_tests(trends: Trends) -> str:
    rest = len(trends.flaky_tests) - MOST_TESTS
    return f"And {counted(rest, 'more test')}." if rest > 0 else ""


def minutes(number: float) -> str:
    return "<1" if 0 < number < 1 else f"{number:,.0f}"


def share(part: float, whole: float) -> str:
    fraction = part / whole if whole else 0
    if 0.99 < fraction < 1:
        return ">99%"
    return "<1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"


def duration(seconds: float) -> str:
    if 0 < seconds < 60:
        return "<1 min"
    hours, rest = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (rest, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number) or "0 min"


def shows_years(trends: Trends) -> bool:
    """In a short period, the heading leaves no doubt about a day's year."""
    since, until = trends.since, trends.until
    return since.year != until.year and until - since > LONG_PERIOD


def day(time: date, trends: Trends) -> str:
    return f"{time.day} {time:%b %Y}" if shows_years(trends) else f"{time.day} {time:%b}"


def moment(time: datetime, trends: Trends) -> str:
    return f"{day(time, trends)} {time:%H:%M}"
