"""Render a report as text for a terminal."""

from collections.abc import Iterator, Sequence

from bot.report import wording
from bot.report.text import capitalised, dotted, listed, paragraphs, printable, shortened
from bot.report.view import JobView, Phrase, Report, ReportEntry, ReportSection, join_phrase

MAX_EXCERPT_LINES = 30
WIDTH = 500
MAX_CAUSES = 50
MAX_NAMES = 5
INDENT = "   "

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "1;31", "1;32", "33", "36"
_VERDICT_STYLES = {"failed": RED, "passed": GREEN, "unknown": YELLOW}
_DIFF_SIGN_STYLES = {"+": "32", "-": "31"}


class Pen:
    """Styles text. All text passes through here, so that a log cannot send escape sequences."""

    def __init__(self, *, colour: bool) -> None:
        self._colour = colour

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text

    def fact(self, name: str, text: str) -> list[str]:
        """Return the line `name: text` in a list, or an empty list if there is no text."""
        return [f"{self(f'{name}:', BOLD)} {self(text)}"] if text else []


def render_text(report: Report, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    if report.verdict:
        heading = pen(report.heading, _VERDICT_STYLES[report.verdict])
        opening = f"{pen(report.subject.text, BOLD)}: {heading}"
        asides = [block for job in report.jobs for block in _asides(job, pen)]
    else:
        title = pen(dotted(report.heading, report.subject.text), BOLD)
        opening = title if report.sections else pen(join_phrase(report.progress))
        opening = "\n".join([opening, *_tag_lines(report.status_tags, pen)])
        asides = []
    notes = [report.withheld, *report.notes]
    if report.config_problem:
        notes.append(f"{wording.config_error_label(wording.CONFIG_FILE)}: {report.config_problem}")
    if report.sections:
        notes.append(dotted(*report.counts))
    small_print = "\n".join(pen(note, DIM) for note in notes if note)
    retries = "\n".join(pen(join_phrase(sentence)) for sentence in report.retries)
    return paragraphs(opening, *_sections(report, pen), retries, *asides, small_print)


def _sections(report: Report, pen: Pen) -> Iterator[str]:
    is_numbered = sum(len(section.entries) for section in report.sections) > 1
    entries_shown = rows_shown = 0
    for section in report.sections[:MAX_CAUSES]:
        header = pen(dotted(section.title, listed(section.jobs, MAX_NAMES)), BOLD)
        lines = [header, *_tag_lines(section.status_tags, pen)]
        for artifact in section.artifacts[:MAX_NAMES]:
            lines += pen.fact(f"Artifact {artifact.text}", artifact.url)
        yield "\n".join(lines).strip()
        for entry in section.entries:
            if entry.rank < MAX_CAUSES:
                entries_shown += 1
                yield "\n".join(_entry(entry, f"{entries_shown}. " if is_numbered else "", pen))
        rows_shown += len(section.rows)
        yield "\n".join(_rows(section, pen))
    if left_out := report.failure_count - entries_shown - rows_shown:
        yield wording.not_shown_sentence(left_out, "more failure")


def _entry(entry: ReportEntry, label: str, pen: Pen) -> list[str]:
    """Return an entry's lines: its title, the change, the excerpt, and what to do next."""
    if entry.message:
        title = pen(label + (entry.title_override or shortened(entry.message, WIDTH)), RED)
    else:
        title = f"{pen(f'{label}{entry.title_override}.', YELLOW)} {entry.excerpt.caption}".rstrip()
    facts = dotted(
        f"in {pen(entry.place.text, CYAN)}" if entry.place else "",
        pen(f"step: {entry.step.name}") if entry.step else "",
        pen(entry.step.place.text) if entry.step and entry.step.place else "",
        wording.log_line_label(entry.log_line),
        wording.confidence_label(entry.confidence) if entry.confidence else "",
    )
    lines = [title]
    if facts:
        lines.append(INDENT + facts)
    for block in (_change(entry, pen), _excerpt(entry, pen), _next_steps(entry, pen)):
        if block:
            lines += ["", *(INDENT + line for line in block)]
    if entry.patch:
        lines += ["", INDENT + pen(f"{wording.patch_label(entry.apply_command)}:", BOLD)]
        # The patch itself is not indented, so that it can be copied.
        lines += _diff(entry.patch.split("\n")[:-1], pen)
    return lines


def _change(entry: ReportEntry, pen: Pen) -> list[str]:
    others = [pen(f"{join_phrase(sentence)}.") for sentence in entry.sentences]
    if (change := entry.change) is None:
        return others
    sentence = join_phrase(change.sentence) + (":" if change.hunk else ".")
    return [pen(sentence), *_diff(change.hunk, pen), *others]


def _diff(lines: Sequence[str], pen: Pen) -> list[str]:
    return [pen(line, _DIFF_SIGN_STYLES.get(line[:1], "")) for line in lines]


def _excerpt(entry: ReportEntry, pen: Pen) -> list[str]:
    rows = [] if entry.is_patch_printed else entry.excerpt.shortened(MAX_EXCERPT_LINES, WIDTH)
    gutter = max((len(str(row.number or "")) for row in rows), default=0)
    lines = [pen(entry.excerpt.caption, DIM)] if entry.message and entry.excerpt.caption else []
    for row in rows:
        if row.is_remark:
            style = DIM
        elif row.number and row.number == entry.log_line:
            style = BOLD
        else:
            style = ""
        margin = str(row.number or "").rjust(gutter) + " │"
        lines.append(f"{pen(margin, DIM)} {pen(row.text, style)}".rstrip())
    return lines


def _next_steps(entry: ReportEntry, pen: Pen) -> list[str]:
    label, _, names = entry.affected.listed(MAX_NAMES).partition(": ")
    reading_lines = []
    if reading := entry.reading:
        reading_label = f"{capitalised(wording.MODEL_READING)} ({reading.model})"
        reading_lines = pen.fact(reading_label, reading.text.strip())
    # Other tags without a link are skipped: the confidence and the step are under the title.
    tags = [
        tag
        for tag in entry.status_tags
        if tag[0].text == wording.TRANSIENT or any(piece.url for piece in tag)
    ]
    return [
        *pen.fact(label, names),
        *pen.fact("Since this last passed", ", ".join(map(join_phrase, entry.upgrades))),
        *pen.fact("Hint", entry.hint),
        *pen.fact(*entry.labelled_command),
        *reading_lines,
        *pen.fact("Only in", listed(entry.jobs, MAX_NAMES)),
        *pen.fact("Log", entry.log.url if entry.log else ""),
        *_tag_lines(tags, pen),
        *(pen(remark, DIM) for remark in entry.remarks),
    ]


def _tag_lines(tags: Sequence[Phrase], pen: Pen) -> Iterator[str]:
    for tag in tags:
        text = capitalised(join_phrase(tag))
        if url := next((piece.url for piece in tag if piece.url), ""):
            yield from pen.fact(text, url)
        else:
            yield pen(text)


def _rows(section: ReportSection, pen: Pen) -> Iterator[str]:
    if section.rows:
        yield pen(f"{section.rows_title}:", BOLD)
    for row in section.rows:
        name = listed([name.text for name in row.affected.short[:1]], 1, row.affected.total)
        facts = dotted(row.place.text if row.place else "", *map(join_phrase, row.status_tags))
        yield INDENT + dotted(pen(name), pen(facts, DIM))
        yield INDENT * 2 + pen(shortened(row.message, WIDTH), YELLOW)


def _asides(job: JobView, pen: Pen) -> Iterator[str]:
    for title, entries in job.asides:
        lines = [pen(f"{title}:", BOLD)]
        for entry in entries:
            facts = dotted(
                entry.place.text if entry.place else "",
                wording.log_line_label(entry.log_line),
                entry.affected.count_label,
            )
            lines.append(f"{INDENT}{pen(shortened(entry.message, WIDTH), YELLOW)}")
            if facts:
                lines.append(f"{INDENT * 2}{pen(facts, DIM)}")
            if entry.hint:
                lines.append(f"{INDENT * 2}Hint: {pen(entry.hint)}")
        yield "\n".join(lines)
    yield pen(job.flaky.listed(MAX_NAMES))
