"""One cause in Markdown: a title that can stand alone, and a body."""

from collections.abc import Sequence

from bot.diagnosis.model import Finding, Location
from bot.report import phrases
from bot.report.causes import Cause
from bot.report.excerpts import excerpt_rows, is_unclear
from bot.report.fitting import Detail
from bot.report.markup import HTML, MARKDOWN, Markdown, fenced, folded
from bot.report.report import Report
from bot.report.text import counted, cut, cut_start, dotted, gist, listed, paragraphs

HEADLINE_WIDTH = 200
SHORT_HEADLINE_WIDTH = 80
PATH_WIDTH = 100
SHORT_PATH_WIDTH = 50
TEST_WIDTH = 160
HINT_WIDTH = 1_000
MAX_COMMAND_LENGTH = 500


def open_entry(report: Report, cause: Cause, label: str, detail: Detail) -> str:
    facts = [phrases.jobs_count(cause), *_standing(report, cause, MARKDOWN)]
    body = _body(report, cause, detail)
    if len(report.causes) == 1 and not cause.clear and report.finding(cause):
        # The heading has just said that no cause was found.
        return paragraphs(body, dotted(*facts))
    subject = _subject(report, cause, MARKDOWN, min(HEADLINE_WIDTH, detail.width))
    title = f"**{label}{subject}**{_in_place(report, cause, MARKDOWN, PATH_WIDTH)}"
    return paragraphs(dotted(title, *facts), body)


def folded_entry(report: Report, cause: Cause, label: str, detail: Detail) -> str:
    return folded(label + one_line(report, cause, HTML), _body(report, cause, detail))


def one_line(report: Report, cause: Cause, style: Markdown) -> str:
    subject = _subject(report, cause, style, SHORT_HEADLINE_WIDTH)
    place = _in_place(report, cause, style, SHORT_PATH_WIDTH)
    jobs = phrases.jobs_count(cause) or style.text(phrases.job_name(report, cause.first))
    if report.has_one_job and len(report.causes) > 1:
        jobs = ""  # The first entry has named it.
    return dotted(subject + place, jobs, *_standing(report, cause, style))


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


def place_code(place: Location) -> str:
    return MARKDOWN.code(cut_start(str(place), PATH_WIDTH))


def test_code(name: str) -> str:
    return MARKDOWN.code(cut(name, TEST_WIDTH))


def _subject(report: Report, cause: Cause, style: Markdown, width: int) -> str:
    finding = report.finding(cause)
    if finding and cause.clear:
        return style.code(gist(finding.headline, width))
    return phrases.without_headline(cause.first)


def _in_place(report: Report, cause: Cause, style: Markdown, width: int) -> str:
    place = cause.findings[0].location if cause.clear and report.finding(cause) else None
    return f" in {_place(report, place, style, width)}" if place else ""


def _place(report: Report, place: Location, style: Markdown, width: int = PATH_WIDTH) -> str:
    found = report.in_tree(place)
    label = found if found and found.line else report.scrub.place(place)
    return style.link(style.code(cut_start(str(label), width)), report.file_url(place))


def _standing(report: Report, cause: Cause, style: Markdown) -> list[str]:
    said = []
    for evidence in cause.evidence:
        claim, branch = phrases.evidence_words(report, evidence)
        link = style.link(style.code(branch) if branch else claim, evidence.url)
        said.append(f"{claim} {link}" if branch else link)
    return said + phrases.circumstances(cause) + phrases.doubt(cause)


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
        _caption(finding) if finding else "",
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


def _caption(finding: Finding) -> str:
    """Say what an excerpt is, when it is not the error itself."""
    if not any(row.log_line for row in finding.excerpt):
        return ""
    if is_unclear(finding):
        return "The failed step ends:"
    return "The step's last output:" if finding.origin == "annotation" else ""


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
