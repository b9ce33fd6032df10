"""The trends in GitHub's Markdown, for a job's summary or an issue."""

from collections.abc import Iterable, Sequence

from bot.report.markdown.escape import CELL, MARKDOWN
from bot.report.text import counted, cut, dotted, listed, paragraphs, shortened
from bot.trends.model import CauseTrend, FlakyTest, Flip, Lane, Trends
from bot.trends.render import words

MOST_LANES = 30


def render_markdown(trends: Trends) -> str:
    repository = MARKDOWN.link(MARKDOWN.text(trends.repository), trends.url)
    causes = [_cause(each, trends) for each in trends.causes[: words.MOST_CAUSES]]
    tests = [_test(test) for test in trends.flaky_tests[: words.MOST_TESTS]]
    red = [lane for lane in trends.lanes if lane.spells]
    lanes, rest = [_lane(lane, trends) for lane in red[:MOST_LANES]], len(red[MOST_LANES:])
    gaps = "\n".join(f"> - {MARKDOWN.text(gap)}" for gap in trends.not_read)
    return paragraphs(
        f"## What keeps {repository} red",
        f"{words.period(trends)}. {MARKDOWN.text(words.summary(trends))}",
        gaps and f"> **Not read**\n{gaps}",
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
        f"And {counted(rest, 'more workflow')}." if rest else "",
    )


def _table(titles: Sequence[str], rows: Sequence[Iterable[str]]) -> str:
    """A title that ends with a colon heads numbers."""
    rule = ["--:" if title.endswith(":") else "---" for title in titles]
    lines = [[title.removesuffix(":") for title in titles], rule, *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) if rows else ""


def _cause(cause: CauseTrend, trends: Trends) -> list[str]:
    branch = trends.default_branch
    title = (CELL.code if cause.message else CELL.text)(words.title(cause))
    spot = words.spot(cause) and CELL.code(words.spot(cause))
    about = dotted(
        CELL.text(words.where(cause)), spot, *map(CELL.text, words.remarks(cause, branch))
    )
    pulls = [CELL.link(CELL.code(words.pull_name(pull)), pull.url) for pull in cause.pulls]
    return [
        f"{title}<br><sub>{about}</sub>",
        f"**{len(pulls):,}** <sub>{listed(pulls, 3)}</sub>" if pulls else "0",
        CELL.text(words.minutes(cause.minutes)),
        f"{cause.runs:,}",
        *(CELL.link(words.day(seen.at, trends), seen.url) for seen in (cause.first, cause.last)),
    ]


def _test(test: FlakyTest) -> list[str]:
    return [
        f"{CELL.code(cut(test.name, words.MESSAGE_WIDTH))}<br><sub>{CELL.text(test.job)}</sub>",
        f"{len(test.flips):,}",
        "<br>".join(map(_flip, test.flips[: words.MOST_FLIPS])),
    ]


def _flip(flip: Flip) -> str:
    seen = f"{CELL.link('failed', flip.failed_url)}, then {CELL.link('passed', flip.passed_url)}"
    if flip.passed_url == flip.failed_url:
        seen = CELL.link("retried within its job", flip.failed_url)
    return f"{CELL.code(flip.sha[:7])} {seen}"


def _lane(lane: Lane, trends: Trends) -> list[str]:
    spells = (
        dotted(
            CELL.link(words.spell_summary(spell, trends), spell.url),
            CELL.code(spell.sha[:7]),
            spell.message and CELL.code(shortened(spell.message, 80)),
        )
        for spell in words.telling_spells(lane)
    )
    return [CELL.text(lane.name), words.lane_summary(lane), "<br>".join(spells)]
