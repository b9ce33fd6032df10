"""The page's charts, as inline SVG.

Horizontal positions are percentages, so that a chart fits any width without scaling its text.
"""

from collections.abc import Sequence
from math import ceil
from xml.etree.ElementTree import Element

from bot.report.text import counted
from bot.trends.model import Lane, Trends
from bot.trends.render import words
from bot.trends.render.elements import tag

PLOT_HEIGHT = 140
"""The height of the tallest daily bar. All heights are in pixels."""
TOP_MARGIN, BOTTOM_MARGIN = 18, 22
MAX_DATES, MAX_DATES_WITH_YEARS = 5, 3
"""The number of date labels that fit on a phone."""
SPARKLINE_HEIGHT = 28
MIN_SPELL_PERCENT = 0.5


def runs_by_day(trends: Trends) -> Element:
    """Draw a bar for each day, with its passed runs stacked on its failed ones."""
    days = trends.days
    max_runs = max(1, *(day.passed + day.failed for day in days))
    day_width = 100 / len(days)
    baseline = TOP_MARGIN + PLOT_HEIGHT
    chart = _svg("daily", baseline + BOTTOM_MARGIN, "Passed and failed runs on each day")
    chart.append(tag("line", "rule", x1=0, x2="100%", y1=TOP_MARGIN, y2=TOP_MARGIN))
    chart.append(tag("text", "", counted(max_runs, "run"), x=0, y=TOP_MARGIN - 6))
    for index, day in enumerate(days):
        failed_height = PLOT_HEIGHT * day.failed / max_runs
        passed_height = PLOT_HEIGHT * day.passed / max_runs
        label = f"{words.day(day.date, trends)}: {day.failed} failed, {day.passed} passed"
        bars = tag(
            "g",
            "",
            tag("title", "", label),
            _bar("passed", index, day_width, baseline - failed_height, passed_height),
            _bar("failed", index, day_width, baseline, failed_height),
        )
        chart.append(bars)
    max_dates = MAX_DATES_WITH_YEARS if words.shows_years(trends) else MAX_DATES
    step = ceil(len(days) / max_dates)
    for index in range(step // 2, len(days), step):
        centre = (index + 0.5) * day_width
        anchor = "end" if centre > 94 else "middle"
        label = words.day(days[index].date, trends)
        chart.append(
            tag("text", "", label, x=f"{centre:.2f}%", y=baseline + 17, text_anchor=anchor)
        )
    return chart


def sparkline(counts: Sequence[int], trends: Trends, max_count: int) -> Element:
    """Draw a cause's runs by day. All causes share `max_count`, so that they can be compared."""
    days = trends.days
    chart = _svg("spark", SPARKLINE_HEIGHT, "Its runs on each day")
    for index, (count, day) in enumerate(zip(counts, days, strict=True)):
        height = max(4, SPARKLINE_HEIGHT * count / max_count) if count else 2
        bar = _bar("failed" if count else "none", index, 100 / len(days), SPARKLINE_HEIGHT, height)
        bar.append(tag("title", "", f"{words.day(day.date, trends)}: {counted(count, 'run')}"))
        chart.append(bar)
    return chart


def timeline(lane: Lane, trends: Trends) -> Element:
    """Draw the period as a strip: green where the lane's results are known, and red in spells."""
    period_seconds = max(1, (trends.until - trends.since).total_seconds())
    chart = _svg("timeline", 16, words.lane_summary(lane))
    chart.append(tag("rect", "none", width="100%", height=16))
    left = 100 * (lane.known_from - trends.since).total_seconds() / period_seconds
    width = 100 * (lane.known_until - lane.known_from).total_seconds() / period_seconds
    chart.append(tag("rect", "passed", x=f"{left:.2f}%", width=f"{width:.2f}%", height=16))
    for spell in lane.spells:
        width = max(MIN_SPELL_PERCENT, 100 * spell.seconds / period_seconds)
        left = min(100 * (spell.start - trends.since).total_seconds() / period_seconds, 100 - width)
        title = tag("title", "", words.spell_summary(spell, trends))
        bar = tag("rect", "failed", title, x=f"{left:.2f}%", width=f"{width:.2f}%", height=16)
        chart.append(bar)
    return chart


def _svg(css_class: str, height: int, label: str) -> Element:
    return tag("svg", css_class, width="100%", height=height, role="img", aria_label=label)


def _bar(css_class: str, index: int, day_width: float, bottom: float, height: float) -> Element:
    left, width = f"{(index + 0.12) * day_width:.2f}%", f"{0.76 * day_width:.2f}%"
    top = f"{bottom - height:.1f}"
    return tag("rect", css_class, x=left, width=width, y=top, height=f"{height:.1f}")
