"""The trends as one HTML page. It has no script, and loads nothing."""

from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from bot.report.text import counted, cut, shortened
from bot.trends.model import CauseTrend, FlakyTest, Flip, Lane, Trends
from bot.trends.render import charts, words
from bot.trends.render.elements import Child, joined, link, tag

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_METHOD = (
    "Runner minutes are those of the failed jobs; a job with several causes is split evenly among"
    " them. A run that passed only when it was run again counts as failed. Made by whyred."
)


def render_html(trends: Trends) -> str:
    head = tag(
        "head",
        "",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("link", rel="icon", href="data:,"),
        tag("title", "", f"What keeps {trends.repository} red"),
        tag("style", "", files(__package__).joinpath("page.css").read_text(encoding="utf-8")),
    )
    gaps = (tag("li", "", gap) for gap in trends.not_read)
    main = tag(
        "main",
        "",
        tag("h1", "", "What keeps ", link(trends.url, trends.repository), " red"),
        tag("p", "faint", words.period(trends)),
        _section("gaps", "Not read", tag("ul", "", *gaps)) if trends.not_read else None,
        _figures(trends),
        _section("causes", "Causes", *_causes(trends)),
        _section("flaky", "Flaky tests", *_tests(trends)),
        _section("branch", "The default branch", *_branch(trends)),
        _section("runs", "Runs by day", _legend(), charts.runs_by_day(trends)),
        tag("footer", "faint", _METHOD),
    )
    page = tag("html", "", head, tag("body", "", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _section(name: str, title: str, *children: Child) -> Element:
    return tag("section", "", tag("h2", "", title), *children, id=name)


def _figures(trends: Trends) -> Element:
    failed = f"of {counted(trends.runs, 'run')} {'seen to fail' if trends.is_partial else 'failed'}"
    figures = (
        (words.share(trends.failed_runs, trends.runs) if trends.runs else "-", failed),
        (f"{trends.pulls_hit:,}", f"pull request{'s' * (trends.pulls_hit != 1)} hit"),
        (words.minutes(trends.minutes_lost), "runner minutes lost"),
        (words.duration(trends.red_seconds), f"red on {trends.default_branch}"),
    )
    # A share is no lower bound, because the runs that are missing may have passed.
    bounds = map(
        words.at_least, (False, trends.is_partial, trends.is_partial, trends.red_is_partial)
    )
    items = (
        tag("li", "", tag("b", "", bound and tag("small", "", bound), number), " ", label)
        for bound, (number, label) in zip(bounds, figures, strict=True)
    )
    return tag("ul", "figures", *items)


def _legend() -> Element:
    keys = (tag("span", f"key {kind}", kind) for kind in ("failed", "passed"))
    return tag("p", "faint", *joined(" ", *keys))


def _causes(trends: Trends) -> Iterator[Element]:
    if not (shown := trends.causes[: words.MOST_CAUSES]):
        yield tag("p", "", words.NO_CAUSES)
        return
    most = max(1, *(count for cause in shown for count in cause.runs_by_day))
    yield tag("p", "faint", "By the pull requests that each hit, then by runner minutes.")
    yield tag("ol", "rows ranked", *(_cause(cause, trends, most) for cause in shown))
    if rest := words.more_causes(trends):
        yield tag("p", "faint", rest)


def _cause(cause: CauseTrend, trends: Trends, most: int) -> Element:
    spot = tag("code", "", words.spot(cause)) if words.spot(cause) else None
    pulls = [link(pull.url, words.pull_name(pull)) for pull in cause.pulls[: words.MOST_PULLS]]
    rest = len(cause.pulls) - len(pulls)
    first, last = (
        link(seen.url, words.moment(seen.at, trends)) for seen in (cause.first, cause.last)
    )
    seen: list[Child] = ["First ", first, ", last ", last]
    remarks = [tag("span", "pill", said) for said in words.remarks(cause, trends.default_branch)]
    about = tag(
        "div",
        "",
        tag("h3", "", tag("code" if cause.message else "span", "", words.title(cause))),
        tag("p", "faint", *joined(" · ", words.where(cause), spot)),
        tag(
            "p",
            "faint",
            *(["Seen ", last] if cause.first == cause.last else seen),
            " · " * bool(pulls),
            *joined(" ", *pulls, f"and {rest:,} more" * bool(rest)),
        ),
        tag("p", "", *joined(" ", *remarks)) if remarks else None,
    )
    numbers = tag(
        "div",
        "numbers",
        _number(f"{len(cause.pulls):,}", f"pull request{'s' * (len(cause.pulls) != 1)}"),
        _number(words.minutes(cause.minutes), "minutes"),
        charts.sparkline(cause.runs_by_day, trends, most),
    )
    return tag("li", "", about, numbers)


def _number(number: str, label: str) -> Element:
    return tag("p", "number", tag("b", "", number), " ", label)


def _tests(trends: Trends) -> Iterator[Element]:
    yield tag("p", "faint", words.FLAKY_MEANS if trends.flaky_tests else words.NO_FLAKY_TESTS)
    if shown := trends.flaky_tests[: words.MOST_TESTS]:
        yield tag("ul", "rows", *(_test(test, trends) for test in shown))
    if rest := words.more_tests(trends):
        yield tag("p", "faint", rest)


def _test(test: FlakyTest, trends: Trends) -> Element:
    name = tag("h3", "", tag("code", "", cut(test.name, words.MESSAGE_WIDTH)))
    count = tag("p", "faint", f"{test.job} · on {counted(len(test.flips), 'commit')}")
    flips = (tag("p", "faint", *_flip(flip, trends)) for flip in test.flips[: words.MOST_FLIPS])
    return tag("li", "", tag("div", "", name, count), tag("div", "", *flips))


def _flip(flip: Flip, trends: Trends) -> list[Child]:
    commit: list[Child] = [f"{words.day(flip.at, trends)} ", tag("code", "", flip.sha[:7]), " "]
    if flip.passed_url == flip.failed_url:
        return [*commit, link(flip.failed_url, "retried within its job")]
    return [*commit, link(flip.failed_url, "failed"), ", then ", link(flip.passed_url, "passed")]


def _branch(trends: Trends) -> Iterator[Element]:
    yield tag("p", "", tag("code", "", trends.default_branch), f" {words.red_summary(trends)}")
    if red := [lane for lane in trends.lanes if lane.spells]:
        yield from (_lane(lane, trends) for lane in red)
        if green := [lane.name for lane in trends.lanes if not (lane.spells or lane.is_partial)]:
            yield tag("p", "faint", f"Never red: {', '.join(green)}.")


def _lane(lane: Lane, trends: Trends) -> Element:
    spells = (
        joined(
            " · ",
            link(spell.url, words.spell_summary(spell, trends)),
            tag("code", "", spell.sha[:7]),
            tag("code", "", shortened(spell.message, 100)) if spell.message else None,
        )
        for spell in words.telling_spells(lane)
    )
    return tag(
        "div",
        "lane",
        tag("h3", "", lane.name, " ", tag("span", "faint", words.lane_summary(lane))),
        charts.timeline(lane, trends),
        tag(
            "p",
            "faint ends",
            *(tag("span", "", words.day(end, trends)) for end in (trends.since, trends.until)),
        ),
        *(tag("p", "faint", *spell) for spell in spells),
    )
