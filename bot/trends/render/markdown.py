"""The trends in GitHub's Markdown, for a job's summary or an issue."""

from collections.abc import Iterable, Sequence

from bot.report.markdown.escape import CELL, MARKDOWN
from bot.report.text import counted, cut, dotted, listed, paragraphs, shortened
from bot.trends.model import CauseTrend, FlakyTest, Flip, Lane, Trends
from bot.trends.render import words

MAX_LANES = 30


def render_markdown(trends: Trends) -> str:
    repository = MARKDOWN.link(MARKDOWN.text(trends.repository), trends.url)
    causes = [_cause_row(cause, trends) for cause in trends.causes[: words.MAX_CAUSES]]
    tests = [_test_row(test) for test in trends.flaky_tests[: words.MAX_TESTS]]
    red_lanes = [lane for lane in trends.lanes if lane.spells]
    lanes = [_lane_row(lane, trends) for lane in red_lanes[:MAX_LANES]]
    omitted_lanes = len(red_lanes) - len(lanes)
    gaps = "\n".join(f"> - {MARKDOWN.text(gap)}" for gap in trends.not_read)
    return paragraphs(
        f"## What keeps {repository} red",
        f"{words.period(trends)}. {MARKDOWN.text(words.summary(trends))}",
        MARKDOWN.text(words.retry_summary(trends)),
        f"> **Not read**\n{gaps}" if gaps else "",
        "### Causes",
        _table(["Cause", "Pull requests", "Minutes:", "Runs:", "First", "Last"], causes)
        or words.NO_CAUSES,
        MARKDOWN.text(words.more_causes(trends)),
        "### Flaky tests",
        words.FLAKY_MEANS if tests else words.NO_FLAKY_TESTS,
        _table(["Test", "Commits:", "Evidence"], tests),
        words.more_tests(trends),
        "### The default branch",
        f"{MARKDOWN.code(trends.default_branch)} {MARKDOWN.text(words.red_summary(trends))}",
        _table(["Workflow", "In all", "When"], lanes),
        f"And {counted(omitted_lanes, 'more workflow')}." if omitted_lanes else "",
    )


def _table(titles: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    """Return a table, or nothing without rows. A title that ends in a colon aligns right."""
    if not rows:
        return ""
    alignments = ["--:" if title.endswith(":") else "---" for title in titles]
    lines = [[title.removesuffix(":") for title in titles], alignments, *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cause_row(cause: CauseTrend, trends: Trends) -> list[str]:
    title = CELL.code(words.title(cause)) if cause.message else CELL.text(words.title(cause))
    test_or_place = words.test_or_place(cause)
    details = dotted(
        CELL.text(words.job_names(cause)),
        CELL.code(test_or_place) if test_or_place else "",
        *map(CELL.text, words.remarks(cause, trends.default_branch)),
    )
    pulls = [CELL.link(CELL.code(words.pull_name(pull)), pull.url) for pull in cause.pulls]
    return [
        f"{title}<br><sub>{details}</sub>",
        f"**{len(pulls):,}** <sub>{listed(pulls, 3)}</sub>" if pulls else "0",
        CELL.text(words.minutes(cause.minutes)),
        f"{cause.runs:,}",
        CELL.link(words.day(cause.first.at, trends), cause.first.url),
        CELL.link(words.day(cause.last.at, trends), cause.last.url),
    ]


def _test_row(test: FlakyTest) -> list[str]:
    return [
        f"{CELL.code(cut(test.name, words.MESSAGE_WIDTH))}<br><sub>{CELL.text(test.job)}</sub>",
        f"{len(test.flips):,}",
        "<br>".join(map(_flip_line, test.flips[: words.MAX_FLIPS])),
    ]


def _flip_line(flip: Flip) -> str:
    commit = CELL.code(flip.sha[:7])
    if flip.passed_url == flip.failed_url:
        return f"{commit} {CELL.link('retried within its job', flip.failed_url)}"
    failed, passed = CELL.link("failed", flip.failed_url), CELL.link("passed", flip.passed_url)
    return f"{commit} {failed}, then {passed}"


def _lane_row(lane: Lane, trends: Trends) -> list[str]:
    spells = (
        dotted(
            CELL.link(words.spell_summary(spell, trends), spell.url),
            CELL.code(spell.sha[:7]),
            CELL.code(shortened(spell.message, 80)) if spell.message else "",
        )
        for spell in words.spells_to_show(lane)
    )
    return [CELL.text(lane.name), words.lane_summary(lane), "<br>".join(spells)]
