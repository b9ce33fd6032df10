"""The wording and the limits that all the formats share."""

from datetime import date, datetime, timedelta

from bot.report.text import counted, cut, listed, shortened
from bot.trends.model import CauseTrend, Lane, PullHit, Spell, Trends

MAX_CAUSES = 15
MAX_TESTS = 10
MAX_PULLS = 5
MAX_FLIPS = 3
MAX_SPELLS = 3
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


def retry_summary(trends: Trends) -> str:
    """Return a sentence on the re-runs, or nothing if there were none."""
    if not trends.retries:
        return ""
    bound, attempts = at_least(trends.is_partial), counted(trends.retries, "further attempt")
    return f"Retries took {bound}{minutes(trends.retry_minutes)} runner minutes, in {attempts}."


def red_summary(trends: Trends) -> str:
    """Return the rest of a sentence that begins with the default branch's name."""
    if not any(lane.spells for lane in trends.lanes):
        if trends.red_is_partial:
            return "was not red in the runs that were read."
        return "was never red." if trends.lanes else "had no push or scheduled run with a result."
    time = at_least(trends.red_is_partial) + duration(trends.red_seconds)
    now = ", and is red now" if any(is_red(lane) for lane in trends.lanes) else ""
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


def spells_to_show(lane: Lane) -> list[Spell]:
    """Return the ongoing spell and the longest ones, newest first."""
    ongoing = [spell for spell in lane.spells if spell.ongoing]
    ended = [spell for spell in lane.spells if not spell.ongoing]
    ended.sort(key=lambda spell: spell.seconds)
    shown = [*ended, *ongoing][-MAX_SPELLS:]
    return sorted(shown, key=lambda spell: spell.start, reverse=True)


def spell_summary(spell: Spell, trends: Trends) -> str:
    start, length = moment(spell.start, trends), duration(spell.seconds)
    if spell.began_earlier:
        start, length = f"before {start}", f"over {length}"
    return f"since {start}, {length} so far" if spell.ongoing else f"from {start}, for {length}"


def title(cause: CauseTrend) -> str:
    if cause.message:
        return shortened(cause.message, MESSAGE_WIDTH)
    if cause.step:
        return f"No clear cause in the step “{cut(cause.step, 80)}”"
    return "No clear cause"


def job_names(cause: CauseTrend) -> str:
    return listed(cause.jobs, 2)


def test_or_place(cause: CauseTrend) -> str:
    return cut(cause.test or cause.place, MESSAGE_WIDTH)


def remarks(cause: CauseTrend, branch: str) -> list[str]:
    """Return the phrases on a cause's runs on the default branch and on its passes on retry."""
    phrases = []
    if cause.runs_on_default_branch:
        phrases.append(f"{counted(cause.runs_on_default_branch, 'run')} on {branch}")
    if cause.passed_on_retry:
        runs = counted(cause.runs, "run")
        phrases.append(f"then passed on the same commit in {cause.passed_on_retry:,} of {runs}")
    return phrases


def pull_name(pull: PullHit) -> str:
    return f"#{pull.number}" if pull.number else cut(pull.branch, 60)


def more_causes(trends: Trends) -> str:
    if not (rest := trends.causes[MAX_CAUSES:]):
        return ""
    minutes_lost = minutes(sum(cause.minutes for cause in rest))
    return f"And {counted(len(rest), 'more cause')}, with {minutes_lost} runner minutes in all."


def more_tests(trends: Trends) -> str:
    rest = len(trends.flaky_tests) - MAX_TESTS
    return f"And {counted(rest, 'more test')}." if rest > 0 else ""


def minutes(number: float) -> str:
    return "<1" if 0 < number < 1 else f"{number:,.0f}"


def share(part: float, whole: float) -> str:
    """Format a percentage, which is never rounded to 0% or 100%."""
    fraction = part / whole if whole else 0
    if 0.99 < fraction < 1:
        return ">99%"
    return "<1%" if 0 < fraction < 0.01 else f"{fraction:.0%}"


def duration(seconds: float) -> str:
    """Format a duration in at most two units, such as `2 d 3 h` or `5 min`."""
    if 0 < seconds < 60:
        return "<1 min"
    hours, rest = divmod(round(seconds / 60), 60)
    days, hours = divmod(hours, 24)
    parts = [(days, "d"), (hours, "h")] if days else [(hours, "h"), (rest, "min")]
    return " ".join(f"{number} {unit}" for number, unit in parts if number) or "0 min"


def shows_years(trends: Trends) -> bool:
    """Tell whether dates need a year. In a short period, the heading leaves no doubt about it."""
    since, until = trends.since, trends.until
    return since.year != until.year and until - since > LONG_PERIOD


def day(time: date, trends: Trends) -> str:
    return f"{time.day} {time:%b %Y}" if shows_years(trends) else f"{time.day} {time:%b}"


def moment(time: datetime, trends: Trends) -> str:
    return f"{day(time, trends)} {time:%H:%M}"
