"""One cause in Markdown: a title that can stand alone, and a body."""

from collections.abc import Sequence

from bot.diagnosis.model import Finding, Location
from bot.report import phrases
from bot.report.causes import Cause
from bot.report.excerpts import excerpt_rows
from bot.report.fitting import Detail
from bot.report.markup import HTML, MARKDOWN, Markdown, fenced, folded
from bot.report.report import Report
from bot.report.text import counted, cut, cut_start, dotted, listed, paragraphs

HEADLINE_WIDTH = 400
SHORT_HEADLINE_WIDTH = 80
PATH_WIDTH = 100
TEST_WIDTH = 160
HINT_WIDTH = 1_000
MAX_COMMAND_LENGTH = 500


def open_entry(report: Report, cause: Cause, label: str, detail: Detail) -> str:
    subject = _subject(report, cause, MARKDOWN, min(HEADLINE_WIDTH, detail.width))
    place = _place_of(report, cause, MARKDOWN)
    title = f"**{label}{subject}**" + (f" in {place}" if place else "")
    facts = [phrases.jobs_count(cause), *_standing(report, cause, MARKDOWN)]
    return paragraphs(dotted(title, *facts), _body(report, cause, detail))


def folded_entry(report: Report, cause: Cause, label: str, detail: Detail) -> str:
    place = _place_of(report, cause, MARKDOWN)
    body = paragraphs(f"In {place}" if place else "", _body(report, cause, detail))
    return folded(label + one_line(report, cause, HTML), body)


def one_line(report: Report, cause: Cause, style: Markdown) -> str:
    where = phrases.jobs_count(cause) or style.text(phrases.job_name(report, cause.first))
    subject = _subject(report, cause, style, SHORT_HEADLINE_WIDTH)
    return dotted(subject, where, *_standing(report, cause, style))


def title_list(report: Report, causes: Sequence[Cause], first_number: int) -> str:
    return "\n".join(
        f"{number}. " + dotted(one_line(report, cause, MARKDOWN), _log_link(cause))
        for number, cause in enumerate(causes, first_number)
    )


def left_out(causes: Sequence[Cause]) -> str:
    """Such as `Not shown: 40 more causes in 12 jobs`."""
    jobs = {id(seen.job or seen.run) for cause in causes for seen in cause.sightings}
    return f"Not shown: {counted(len(causes), 'more cause')} in {counted(len(jobs), 'job')}."


def excerpt_block(finding: Finding, detail: Detail) -> str:
    return fenced(row.text for row in excerpt_rows(finding, detail.lines, detail.width))


def hint_line(finding: Finding) -> str:
    hint = MARKDOWN.hint(cut(finding.hint or "", HINT_WIDTH))
    return f"**Hint:** {hint}" if hint else ""


def reproduce_phrase(finding: Finding) -> str:
    command = finding.reproduce or ""
    # A command is never cut, since half of one can do something else.
    usable = 0 < len(command) <= MAX_COMMAND_LENGTH and command.isprintable()
    return f"reproduce: {MARKDOWN.code(command)}" if usable else ""


def place_code(place: Location, style: Markdown = MARKDOWN) -> str:
    return style.code(cut_start(str(place), PATH_WIDTH))


def test_code(name: str) -> str:
    return MARKDOWN.code(cut(name, TEST_WIDTH))


def _subject(report: Report, cause: Cause, style: Markdown, width: int) -> str:
    finding = report.finding(cause)
    if finding and cause.clear:
        return style.code(cut(finding.headline, width))
    return phrases.without_headline(cause.first)


def _place_of(report: Report, cause: Cause, style: Markdown) -> str:
    raw = cause.first.finding
    shown = raw and raw.location and cause.clear and not report.head.withhold_log_text
    return _place(report, raw.location, style) if shown and raw and raw.location else ""


def _place(report: Report, place: Location, style: Markdown) -> str:
    found = report.in_tree(place)
    label = found if found and found.line else report.scrub.place(place)
    return style.link(place_code(label, style), report.file_url(place))


def _standing(report: Report, cause: Cause, style: Markdown) -> list[str]:
    said = []
    for evidence in cause.evidence:
        claim, branch = phrases.evidence_words(report, evidence)
        link = style.link(style.code(branch) if branch else claim, evidence.url)
        said.append(f"{claim} {link}" if branch else link)
    return said + phrases.circumstances(cause)


def _log_link(cause: Cause) -> str:
    label = "log" if cause.first.job and not cause.first.job.unread else "details"
    link = MARKDOWN.link(label, cause.first.log_url)
    return "" if link == label else link


def _body(report: Report, cause: Cause, detail: Detail) -> str:
    finding = report.finding(cause)
    named = finding if cause.clear else None
    jobs = MARKDOWN.text(phrases.jobs_label(report, cause, detail.names))
    step = phrases.step_name(report, cause)
    excerpt = excerpt_block(finding, detail) if finding else ""
    return paragraphs(
        "The failed step ends:" if excerpt and not named and cause.first.job else "",
        excerpt,
        hint_line(named) if named else "",
        _affected(report, cause, named, detail) if named else "",
        dotted(
            f"{jobs} › {MARKDOWN.text(step)}" if step else jobs,
            _log_link(cause),
            reproduce_phrase(named) if named else "",
        ),
        _job_links(report, cause, detail.links),
        MARKDOWN.text(" ".join(phrases.remarks(report, cause)[: detail.names])),
    )


def _affected(report: Report, cause: Cause, finding: Finding, detail: Detail) -> str:
    """The tests or places that have this cause, unless the rest of the entry says so already."""
    count = phrases.failures_count(cause)
    if not count:
        said = [finding.reproduce or "", *(row.text for row in finding.excerpt)]
        known = not finding.test or any(finding.test in text for text in said)
        return "" if known else f"Test: {test_code(finding.test or '')}"
    names = [test_code(report.scrub.line(name)) for name in cause.tests[: detail.names]] or [
        _place(report, place, MARKDOWN) for place in cause.places[: detail.names]
    ]
    count = count[0].upper() + count[1:]
    if not names:
        return f"Seen {count}."
    return f"{count}: {listed(names, detail.names, phrases.failures(cause))}"


def _job_links(report: Report, cause: Cause, most: int) -> str:
    if not most or len(cause.sightings) < 2:
        return ""
    links = [
        MARKDOWN.link(MARKDOWN.text(phrases.job_name(report, seen)), seen.log_url)
        for seen in cause.sightings[:most]
    ]
    if rest := len(cause.sightings) - len(links):
        links.append(f"and {rest:,} more")
    return folded("The log of each job", "\n".join(f"- {link}" for link in links))
