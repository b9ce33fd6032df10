"""What every format says in the same words."""

from datetime import date, datetime

from bot.report.text import counted, cut, listed
from bot.trends.model import Cause, Lane, PullHit, Spell, Trends

MOST_CAUSES = 15
MOST_TESTS = 10
MOST_PULLS = 5
MOST_FLIPS = 3
MOST_SPELLS = 3
MESSAGE_WIDTH = 200

NO_CAUSES = "No failed job was read."
NO_FLAKY_TESTS = "No test was seen to fail and then pass on one commit."
FLAKY_MEANS = "Each failed, then passed on the same commit."


def period(trends: Trends) -> str:
    return f"{day(trends.since)} to {day(trends.until)} {trends.until.year}, UTC"


def summary(trends: Trends) -> str:
    if not trends.failed_runs:
        return f"{counted(trends.runs, 'run')}, and none failed." if trends.runs else "No runs."
    failed = f"{trends.failed_runs:,} of {counted(trends.runs, 'run')} failed"
    return (
        f"{failed} ({share(trends.failed_runs, trends.runs)}). They hit"
        f" {counted(trends.pulls_hit, 'pull request')}, and their failed jobs took"
        f" {minutes(trends.minutes_lost)} runner minutes."
    )


def red_summary(trends: Trends) -> str:
    """It follows the branch's name."""
    if not trends.lanes:
        return "had no runs of its own."
    if not any(lane.spells for lane in trends.lanes):
        return "was never red."
    now = ", and is red now" * any(is_red(lane) for lane in trends.lanes)
    return f"was red for {duration(trends.red_seconds)} ({red_share(trends)} of the time){now}."


def red_share(trends: Trends) -> str:
    return share(trends.red_seconds, (trends.until - trends.since).total_seconds())


def is_red(lane: Lane) -> bool:
    return any(spell.ongoing for spell in lane.spells)


def lane_summary(lane: Lane) -> str:
    times = "once" if len(lane.spells) == 1 else f"{len(lane.spells):,} times"
    return f"red {times}, for {duration(lane.seconds)}" if lane.spells else "never red"


def telling_spells(lane: Lane) -> list[Spell]:
    """The one that goes on, and the longest, newest first."""
    best = sorted(lane.spells, key=lambda spell: (spell.ongoing, spell.seconds))[-MOST_SPELLS:]
    return sorted(best, key=lambda spell: spell.start, reverse=True)


def spell_summary(spell: Spell) -> str:
    start = f"before {day(spell.start)}" if spell.began_earlier else moment(spell.start)
    length = "over " * spell.began_earlier + duration(spell.seconds)
    return f"since {start}, {length} so far" if spell.ongoing else f"from {start}, for {length}"


def title(cause: Cause) -> str:
    if cause.message:
        return cut(cause.message, MESSAGE_WIDTH)
    return "No clear cause" + (f" in the step “{cut(cause.step, 80)}”" if cause.step else "")


def where(cause: Cause) -> str:
    return listed(cause.jobs, 2)


def spot(cause: Cause) -> str:
    return cut(cause.test or cause.place, MESSAGE_WIDTH)


def remarks(cause: Cause, branch: str) -> list[str]:
    on_default, retried = cause.runs_on_default_branch, cause.passed_on_retry
    said = [f"{counted(on_default, 'run')} on {branch}"] * bool(on_default)
    if retried:
        said.append(f"passed on retry in {retried:,} of {counted(cause.runs, 'run')}")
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
    return "<1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"


def duration(seconds: float) -> str:
    hours, rest = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (rest, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number) or "0 min"


def day(time: date) -> str:
    return f"{time.day} {time:%b}"


def moment(time: datetime) -> str:
    return f"{day(time)} {time:%H:%M}"
