"""A report on a terminal."""

from collections.abc import Iterator, Sequence

from bot.report.text import counted, dotted, listed, paragraphs, printable, shortened
from bot.report.view import Entry, JobView, Phrase, Report, Section, joined

LINES = 30
WIDTH = 500
MAX_CAUSES = 50
MAX_NAMES = 5
INDENT = "   "

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "1;31", "1;32", "33", "36"
_VERDICTS = {"failed": RED, "passed": GREEN, "unknown": YELLOW}
_SIGNS = {"+": "32", "-": "31"}


class Pen:
    """Every piece of text passes through here, so a log cannot send escape sequences."""

    def __init__(self, *, colour: bool) -> None:
        self._colour = colour

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text

    def fact(self, name: str, text: str) -> list[str]:
        return [f"{self(f'{name}:', BOLD)} {self(text)}"] if text else []


def render_text(report: Report, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    if report.verdict:
        heading = pen(report.heading, _VERDICTS[report.verdict])
        opening = f"{pen(report.subject.text, BOLD)}: {heading}"
        asides = [block for job in report.jobs for block in _asides(job, pen)]
    else:
        title = pen(dotted(report.heading, report.subject.text), BOLD)
        opening = title if report.sections else pen(joined(report.progress))
        opening, asides = "\n".join([opening, *_standing(report.standing, pen)]), []
    problem = report.config_problem and f".github/whyred.yml has an error: {report.config_problem}"
    notes = (
        report.withheld,
        *report.notes,
        problem,
        dotted(*report.counts) * bool(report.sections),
    )
    small_print = "\n".join(pen(note, DIM) for note in notes if note)
    return paragraphs(opening, *_sections(report, pen), *asides, small_print)


def _sections(report: Report, pen: Pen) -> Iterator[str]:
    numbered = sum(len(section.entries) for section in report.sections) > 1
    number = rows = 0
    for section in report.sections[:MAX_CAUSES]:
        header = [pen(dotted(section.title, listed(section.jobs, MAX_NAMES)), BOLD)]
        yield "\n".join([*header, *_standing(section.standing, pen)]).strip()
        for entry in (entry for entry in section.entries if entry.rank < MAX_CAUSES):
            number += 1
            yield "\n".join(_entry(entry, f"{number}. " if numbered else "", pen))
        rows += len(section.rows)
        yield "\n".join(_rows(section, pen))
    if rest := report.failures - number - rows:
        yield f"Not shown: {counted(rest, 'more failure')}."


def _entry(entry: Entry, label: str, pen: Pen) -> list[str]:
    """A title, then the excerpt beside its line numbers, then what to do next."""
    if entry.message:
        title = pen(label + (entry.instead or shortened(entry.message, WIDTH)), RED)
    else:
        title = f"{pen(f'{label}{entry.instead}.', YELLOW)} {entry.excerpt.caption}".rstrip()
    facts = dotted(
        f"in {pen(entry.place.text, CYAN)}" if entry.place else "",
        pen(f"step: {entry.step.name}") if entry.step else "",
        pen(entry.step.place.text) if entry.step and entry.step.place else "",
        f"log line {entry.log_line}" if entry.log_line else "",
        f"{entry.confidence} confidence" if entry.confidence else "",
    )
    lines = [title, *([INDENT + facts] if facts else [])]
    for block in (_change(entry, pen), _excerpt(entry, pen), _next_steps(entry, pen)):
        lines += ["", *(INDENT + line for line in block)] if block else []
    if entry.patch:
        # Not indented, so that it can be copied.
        lines += ["", INDENT + pen(f"The patch, for {entry.apply_command}:", BOLD)]
        lines += _diff(entry.patch.split("\n")[:-1], pen)
    return lines


def _change(entry: Entry, pen: Pen) -> list[str]:
    others = [pen(f"{joined(sentence)}.") for sentence in entry.sentences]
    if (change := entry.change) is None:
        return others
    sentence = joined(change.sentence) + (":" if change.hunk else ".")
    return [pen(sentence), *_diff(change.hunk, pen), *others]


def _diff(lines: Sequence[str], pen: Pen) -> list[str]:
    return [pen(line, _SIGNS.get(line[:1], "")) for line in lines]


def _excerpt(entry: Entry, pen: Pen) -> list[str]:
    rows = [] if entry.is_patch_printed else entry.excerpt.shortened(LINES, WIDTH)
    gutter = max((len(str(row.number or "")) for row in rows), default=0)
    lines = []
    for row in rows:
        style = DIM if row.number is None else BOLD if row.number == entry.log_line else ""
        margin = str(row.number or "").rjust(gutter) + " │"
        lines.append(f"{pen(margin, DIM)} {pen(row.text, style)}".rstrip())
    return lines


def _next_steps(entry: Entry, pen: Pen) -> list[str]:
    label, _, names = entry.affected.listed(MAX_NAMES).partition(": ")
    reading = entry.reading
    return [
        *pen.fact(label, names),
        *pen.fact("Since this last passed", ", ".join(map(joined, entry.upgrades))),
        *pen.fact("Hint", entry.hint),
        *pen.fact(*entry.to_run),
        *pen.fact(
            f"A model's reading, which may be wrong ({reading.model if reading else ''})",
            f"{reading.cause} {reading.fix}".strip() if reading else "",
        ),
        *pen.fact("Only in", listed(entry.jobs, MAX_NAMES)),
        *pen.fact("Log", entry.log.url if entry.log else ""),
        # Only claims with a link: the confidence stands above.
        *_standing([said for said in entry.standing if any(piece.url for piece in said)], pen),
        *(pen(remark, DIM) for remark in entry.remarks),
    ]


def _standing(standing: Sequence[Phrase], pen: Pen) -> Iterator[str]:
    for phrase in standing:
        words, url = joined(phrase), next((piece.url for piece in phrase if piece.url), "")
        words = words[0].upper() + words[1:]
        yield from pen.fact(words, url) or [pen(words)]


def _rows(section: Section, pen: Pen) -> Iterator[str]:
    if section.rows:
        yield pen(f"{section.rows_title}:", BOLD)
    for row in section.rows:
        name = listed([name.text for name in row.affected.short[:1]], 1, row.affected.total)
        facts = dotted(row.place.text if row.place else "", *map(joined, row.standing))
        yield INDENT + dotted(pen(name), pen(facts, DIM))
        yield INDENT * 2 + pen(shortened(row.message, WIDTH), YELLOW)


def _asides(job: JobView, pen: Pen) -> Iterator[str]:
    for title, entries in job.asides:
        lines = [pen(f"{title}:", BOLD)]
        for entry in entries:
            facts = dotted(
                entry.place.text if entry.place else "",
                f"log line {entry.log_line}" if entry.log_line else "",
                entry.affected.number,
            )
            lines.append(f"{INDENT}{pen(shortened(entry.message, WIDTH), YELLOW)}")
            lines += [f"{INDENT * 2}{pen(facts, DIM)}"] if facts else []
            lines += [f"{INDENT * 2}Hint: {pen(entry.hint)}"] if entry.hint else []
        yield "\n".join(lines)
    yield pen(job.flaky.listed(MAX_NAMES))
