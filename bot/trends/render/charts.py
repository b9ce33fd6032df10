"""Inline SVG. Across, everything is in percent, so a chart fits any width and its text stays."""

from collections.abc import Sequence
from math import ceil
from xml.etree.ElementTree import Element

from bot.report.text import counted
from bot.trends.model import Lane, Trends
from bot.trends.render import words
from bot.trends.render.elements import tag

PLOT = 140
"""The height of the daily bars, in pixels."""
ABOVE, BELOW = 18, 22
MOST_DATES, MOST_DATES_WITH_YEARS = 5, 3
"""As many as fit a phone."""
SPARK = 28
NARROWEST_SPELL = 0.5


def runs_by_day(trends: Trends) -> Element:
    days = trends.days
    most, slot = max(1, *(day.passed + day.failed for day in days)), 100 / len(days)
    chart = _svg("daily", ABOVE + PLOT + BELOW, "Passed and failed runs on each day")
    chart.append(tag("line", "rule", x1=0, x2="100%", y1=ABOVE, y2=ABOVE))
    chart.append(tag("text", "", counted(most, "run"), x=0, y=ABOVE - 6))
    for place, day in enumerate(days):
        failed, passed = PLOT * day.failed / most, PLOT * day.passed / most
        label = f"{words.day(day.date, trends)}: {day.failed} failed, {day.passed} passed"
        bars = tag(
            "g",
            "",
            tag("title", "", label),
            _bar("passed", place, slot, ABOVE + PLOT - failed, passed),
            _bar("failed", place, slot, ABOVE + PLOT, failed),
        )
        chart.append(bars)
    step = ceil(len(days) / (MOST_DATES_WITH_YEARS if words.shows_years(trends) else MOST_DATES))
    for place in range(step // 2, len(days), step):
        x = (place + 0.5) * slot
        anchor = "end" if x > 94 else "middle"
        label = words.day(days[place].date, trends)
        chart.append(tag("text", "", label, x=f"{x:.2f}%", y=ABOVE + PLOT + 17, text_anchor=anchor))
    return chart


def sparkline(counts: Sequence[int], trends: Trends, most: int) -> Element:
    """`most` is the same for every cause, so that their charts can be compared."""
    days, chart = trends.days, _svg("spark", SPARK, "Its runs on each day")
    for place, (count, day) in enumerate(zip(counts, days, strict=True)):
        height = max(4, SPARK * count / most) if count else 2
        bar = _bar("failed" if count else "none", place, 100 / len(days), SPARK, height)
        bar.append(tag("title", "", f"{words.day(day.date, trends)}: {counted(count, 'run')}"))
        chart.append(bar)
    return chart


def timeline(lane: Lane, trends: Trends) -> Element:
    whole = max(1, (trends.until - trends.since).total_seconds())
    chart = _svg("timeline", 16, words.lane_summary(lane))
    chart.append(tag("rect", "none", width="100%", height=16))
    start = 100 * (lane.known_from - trends.since).total_seconds() / whole
    known = 100 * (lane.known_until - lane.known_from).total_seconds() / whole
    chart.append(tag("rect", "passed", x=f"{start:.2f}%", width=f"{known:.2f}%", height=16))
    for spell in lane.spells:
        width = max(NARROWEST_SPELL, 100 * spell.seconds / whole)
        x = min(100 * (spell.start - trends.since).total_seconds() / whole, 100 - width)
        title = tag("title", "", words.spell_summary(spell, trends))
        bar = tag("rect", "failed", title, x=f"{x:.2f}%", width=f"{width:.2f}%", height=16)
        chart.append(bar)
    return chart


def _svg(kind: str, height: int, label: str) -> Element:
    return tag("svg", kind, width="100%", height=height, role="img", aria_label=label)


def _bar(kind: str, place: int, slot: float, foot: float, height: float) -> Element:
    x, width = f"{(place + 0.12) * slot:.2f}%", f"{0.76 * slot:.2f}%"
    return tag("rect", kind, x=x, width=width, y=f"{foot - height:.1f}", height=f"{height:.1f}")
