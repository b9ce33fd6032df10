"""The trends as plain text. URLs are written out, so that the terminal can make links of them."""

from collections.abc import Callable, Iterator

from bot.report.text import counted, cut, dotted, listed, paragraphs, printable, shortened
from bot.trends.model import CauseTrend, FlakyTest, Lane, Trends
from bot.trends.render import words

Style = Callable[[str], str]


def render_text(trends: Trends, *, colour: bool = False) -> str:
    def style(code: int) -> Style:
        return lambda text: f"\x1b[{code}m{text}\x1b[0m" if colour else text

    bold, faint = style(1), style(2)
    causes = enumerate(trends.causes[: words.MAX_CAUSES], 1)
    tests = trends.flaky_tests[: words.MAX_TESTS]
    lanes = [lane for lane in trends.lanes if lane.spells]
    gaps = [f"  {gap}" for gap in trends.not_read]
    return paragraphs(
        f"{bold(trends.repository)} · {words.period(trends)}\n{words.summary(trends)}",
        words.retry_summary(trends),
        "\n".join([bold("Not read"), *gaps]) if gaps else "",
        bold("Causes, by pull requests hit and runner minutes lost") if trends.causes else "",
        *("\n".join(_cause(number, cause, trends, bold, faint)) for number, cause in causes),
        words.more_causes(trends),
        f"{bold('Flaky tests.')} {words.FLAKY_MEANS}" if tests else words.NO_FLAKY_TESTS,
        *("\n".join(_test(test, faint)) for test in tests),
        words.more_tests(trends),
        f"{bold(trends.default_branch)} {words.red_summary(trends)}",
        *("\n".join(_lane(lane, trends, faint)) for lane in lanes),
    )


def _cause(
    number: int, cause: CauseTrend, trends: Trends, bold: Style, faint: Style
) -> Iterator[str]:
    pulls = [words.pull_name(pull) for pull in cause.pulls]
    pulls_hit = ""
    if pulls:
        pulls_hit = f"{counted(len(pulls), 'pull request')} ({listed(pulls, words.MAX_PULLS)})"
    time_lost = f"{words.minutes(cause.minutes)} min in {counted(cause.runs, 'run')}"
    yield f"{number:2}. {bold(words.title(cause))}"
    yield f"    {dotted(words.job_names(cause), words.test_or_place(cause))}"
    yield f"    {dotted(pulls_hit, time_lost, *words.remarks(cause, trends.default_branch))}"
    width = 17 if words.shows_years(trends) else 12
    if cause.first == cause.last:
        occurrences = {"seen": cause.last}
    else:
        occurrences = {"first": cause.first, "last ": cause.last}
    for label, occurrence in occurrences.items():
        time = words.moment(occurrence.at, trends)
        yield faint(f"    {label} {time:>{width}}  {printable(occurrence.url)}")


def _test(test: FlakyTest, faint: Style) -> Iterator[str]:
    flip = test.flips[0]
    commits = f"on {counted(len(test.flips), 'commit')}, last on {flip.sha[:7]}"
    yield f"    {cut(test.name, words.MESSAGE_WIDTH)}"
    yield f"    {dotted(test.job, commits)}"
    if flip.passed_url == flip.failed_url:
        yield faint(f"    retried within {printable(flip.failed_url)}")
    else:
        yield faint(f"    failed {printable(flip.failed_url)}")
        yield faint(f"    passed {printable(flip.passed_url)}")


def _lane(lane: Lane, trends: Trends, faint: Style) -> Iterator[str]:
    yield f"    {lane.name}: {words.lane_summary(lane)}"
    for spell in words.spells_to_show(lane):
        when = words.spell_summary(spell, trends)
        yield f"      {dotted(when, spell.sha[:7], shortened(spell.message, 80))}"
        yield faint(f"      {printable(spell.url)}")
