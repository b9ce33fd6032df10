"""The trends as one HTML page. It has no script, and loads nothing."""

from collections.abc import Iterator
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from bot.report.text import counted, cut, shortened
from bot.trends.model import CauseTrend, FlakyTest, Flip, Lane, Trends
from bot.trends.render import charts, words
from bot.trends.render.elements import Child, joined, link, tag

CONTENT_SECURITY_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_FOOTER = (
    "Runner minutes are those of the failed jobs; a job with several causes is split evenly among"
    " them. A run that passed only when it was run again counts as failed. Made by whyred."
)


def render_html(trends: Trends) -> str:
    head = tag(
        "head",
        "",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=CONTENT_SECURITY_POLICY),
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
        tag("p", "faint", words.retry_summary(trends)) if trends.retries else None,
        _section("causes", "Causes", *_causes(trends)),
        _section("flaky", "Flaky tests", *_tests(trends)),
        _section("branch", "The default branch", *_branch(trends)),
        _section("runs", "Runs by day", _legend(), charts.runs_by_day(trends)),
        tag("footer", "faint", _FOOTER),
    )
    page = tag("html", "", head, tag("body", "", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _section(name: str, title: str, *children: Child) -> Element:
    return tag("section", "", tag("h2", "", title), *children, id=name)


def _figures(trends: Trends) -> Element:
    """Return the four headline figures."""
    share = words.share(trends.failed_runs, trends.runs) if trends.runs else "-"
    failed = "seen to fail" if trends.is_partial else "failed"
    pulls_label = f"{_pull_requests_noun(trends.pulls_hit)} hit"
    red_label = f"red on {trends.default_branch}"
    return tag(
        "ul",
        "figures",
        # A share is no lower bound, because the runs that are missing may have passed.
        _figure(share, f"of {counted(trends.runs, 'run')} {failed}", is_partial=False),
        _figure(f"{trends.pulls_hit:,}", pulls_label, is_partial=trends.is_partial),
        _figure(
            words.minutes(trends.minutes_lost), "runner minutes lost", is_partial=trends.is_partial
        ),
        _figure(words.duration(trends.red_seconds), red_label, is_partial=trends.red_is_partial),
    )


def _figure(number: str, label: str, *, is_partial: bool) -> Element:
    at_least = tag("small", "", words.at_least(is_partial)) if is_partial else None
    return tag("li", "", tag("b", "", at_least, number), " ", label)


def _pull_requests_noun(count: int) -> str:
    return "pull request" if count == 1 else "pull requests"


def _legend() -> Element:
    keys = (tag("span", f"key {kind}", kind) for kind in ("failed", "passed"))
    return tag("p", "faint", *joined(" ", *keys))


def _causes(trends: Trends) -> Iterator[Element]:
    if not (shown := trends.causes[: words.MAX_CAUSES]):
        yield tag("p", "", words.NO_CAUSES)
        return
    max_count = max(1, *(count for cause in shown for count in cause.runs_by_day))
    yield tag("p", "faint", "By the pull requests that each hit, then by runner minutes.")
    yield tag("ol", "rows ranked", *(_cause(cause, trends, max_count) for cause in shown))
    if rest := words.more_causes(trends):
        yield tag("p", "faint", rest)


def _cause(cause: CauseTrend, trends: Trends, max_count: int) -> Element:
    test_or_place = words.test_or_place(cause)
    location = tag("code", "", test_or_place) if test_or_place else None
    remarks = [
        tag("span", "pill", remark) for remark in words.remarks(cause, trends.default_branch)
    ]
    details = tag(
        "div",
        "",
        tag("h3", "", tag("code" if cause.message else "span", "", words.title(cause))),
        tag("p", "faint", *joined(" · ", words.job_names(cause), location)),
        tag("p", "faint", *_occurrence_links(cause, trends), *_pull_links(cause)),
        tag("p", "", *joined(" ", *remarks)) if remarks else None,
    )
    numbers = tag(
        "div",
        "numbers",
        _number(f"{len(cause.pulls):,}", _pull_requests_noun(len(cause.pulls))),
        _number(words.minutes(cause.minutes), "minutes"),
        charts.sparkline(cause.runs_by_day, trends, max_count),
    )
    return tag("li", "", details, numbers)


def _occurrence_links(cause: CauseTrend, trends: Trends) -> list[Child]:
    last = link(cause.last.url, words.moment(cause.last.at, trends))
    if cause.first == cause.last:
        return ["Seen ", last]
    first = link(cause.first.url, words.moment(cause.first.at, trends))
    return ["First ", first, ", last ", last]


def _pull_links(cause: CauseTrend) -> list[Child]:
    """Return links to the first few pull requests, after a separator from the preceding text."""
    if not cause.pulls:
        return []
    links = [link(pull.url, words.pull_name(pull)) for pull in cause.pulls[: words.MAX_PULLS]]
    omitted = len(cause.pulls) - len(links)
    return [" · ", *joined(" ", *links, f"and {omitted:,} more" if omitted else None)]


def _number(number: str, label: str) -> Element:
    return tag("p", "number", tag("b", "", number), " ", label)


def _tests(trends: Trends) -> Iterator[Element]:
    yield tag("p", "faint", words.FLAKY_MEANS if trends.flaky_tests else words.NO_FLAKY_TESTS)
    if shown := trends.flaky_tests[: words.MAX_TESTS]:
        yield tag("ul", "rows", *(_test(test, trends) for test in shown))
    if rest := words.more_tests(trends):
        yield tag("p", "faint", rest)


def _test(test: FlakyTest, trends: Trends) -> Element:
    name = tag("h3", "", tag("code", "", cut(test.name, words.MESSAGE_WIDTH)))
    count = tag("p", "faint", f"{test.job} · on {counted(len(test.flips), 'commit')}")
    flips = (tag("p", "faint", *_flip(flip, trends)) for flip in test.flips[: words.MAX_FLIPS])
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
        green = [lane.name for lane in trends.lanes if not lane.spells and not lane.is_partial]
        if green:
            yield tag("p", "faint", f"Never red: {', '.join(green)}.")


def _lane(lane: Lane, trends: Trends) -> Element:
    spells = (
        joined(
            " · ",
            link(spell.url, words.spell_summary(spell, trends)),
            tag("code", "", spell.sha[:7]),
            tag("code", "", shortened(spell.message, 100)) if spell.message else None,
        )
        for spell in words.spells_to_show(lane)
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
