"""One job's every finding in Markdown, for `whyred diagnose` and `/whyred job`."""

from collections.abc import Callable

from bot.diagnosis.model import Diagnosis, Finding
from bot.report import entries
from bot.report.excerpts import is_unclear
from bot.report.fitting import Detail, fit, fits_comment
from bot.report.markup import MARKDOWN
from bot.report.outline import NO_CLEAR_CAUSE, outline
from bot.report.report import MAX_NOTES, NOTE_WIDTH
from bot.report.scrubbing import Scrubber
from bot.report.text import counted, cut, cut_start, dotted, gist, listed, paragraphs

_STAGES = (
    Detail(causes=50, titles=50, names=5),
    Detail(causes=20, titles=50, lines=10, width=160),
    Detail(causes=5, titles=10, lines=5, width=120, names=1),
)


def render_markdown(source: str, diagnosis: Diagnosis) -> str:
    """It fits a comment, and is as safe to paste into one as the App's own."""
    scrub = Scrubber()
    name = MARKDOWN.code(cut_start(scrub.line(source), entries.PATH_WIDTH))
    heading = f"### {name}: {outline(diagnosis).verdict}"
    return fit(
        lambda detail: paragraphs(heading, findings_markdown(diagnosis, scrub, detail)),
        _STAGES,
        fits_comment,
    )


def findings_markdown(
    diagnosis: Diagnosis,
    scrub: Scrubber,
    detail: Detail,
    log_url: Callable[[Finding], str] = lambda _: "",
) -> str:
    parts = outline(diagnosis)

    def line_link(finding: Finding) -> str:
        label = f"log line {finding.log_line}" if finding.log_line else ""
        return label and MARKDOWN.link(label, log_url(finding))

    blocks = []
    shown = [parts.unclear] if parts.unclear else parts.causes[: detail.causes]
    for number, finding in enumerate(shown, 1):
        label = f"{number}. " if len(parts.causes) > 1 else ""
        blocks.append(_finding(scrub.finding(finding), label, line_link(finding), detail))
    further = [("Further causes", parts.causes[detail.causes :])]
    for title, findings in further + parts.asides:
        items = [_brief(scrub.finding(f), line_link(f)) for f in findings[: detail.titles]]
        if rest := len(findings) - len(items):
            items.append(f"- {counted(rest, 'finding')} not shown")
        blocks += [f"**{title}**", "\n".join(items)] if items else []
    if flaky := diagnosis.flaky_tests:
        names = [entries.test_code(scrub.line(name)) for name in flaky[: detail.names]]
        blocks.append(f"**{parts.flaky}:** {listed(names, detail.names, len(flaky))}")
    notes = (cut(scrub.line(note), NOTE_WIDTH) for note in parts.notes[:MAX_NOTES])
    return paragraphs(*blocks, MARKDOWN.text(" ".join(notes)))


def _finding(finding: Finding, label: str, log: str, detail: Detail) -> str:
    excerpt = entries.excerpt_block(finding, detail)
    step = f"Step: {MARKDOWN.text(cut(finding.step, entries.PATH_WIDTH))}" if finding.step else ""
    if is_unclear(finding):
        return paragraphs(
            f"**{NO_CLEAR_CAUSE}.** The failed step ends:", excerpt, dotted(step, log)
        )
    headline = MARKDOWN.code(gist(finding.headline, min(entries.HEADLINE_WIDTH, detail.width)))
    place = f" in {entries.place_code(finding.location)}" if finding.location else ""
    return paragraphs(
        f"**{label}{headline}**{place}",
        excerpt,
        entries.hint_line(finding),
        _affected(finding, detail.names),
        dotted(step, log, entries.reproduce_phrase(finding)),
    )


def _affected(finding: Finding, most: int) -> str:
    if finding.count < 2:
        return f"Test: {entries.test_code(finding.test)}" if finding.test else ""
    tests = [entries.test_code(name) for name in finding.tests[:most]]
    names = tests or [entries.place_code(place) for place in finding.places[:most]]
    count = counted(finding.count, "test" if tests else "place")
    return f"{count}: {listed(names, most, finding.count)}" if names else ""


def _brief(finding: Finding, log: str) -> str:
    return "- " + dotted(
        MARKDOWN.code(cut(finding.headline, entries.TEST_WIDTH)),
        entries.place_code(finding.location) if finding.location else "",
        f"{finding.count:,} times" if finding.count > 1 else "",
        log,
    )
