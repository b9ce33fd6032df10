"""One log's diagnosis on a terminal. Start-up time counts here, so it imports next to nothing."""

from bot.diagnosis.model import Diagnosis, Finding
from bot.report.excerpts import excerpt_rows, is_unclear
from bot.report.outline import NO_CLEAR_CAUSE, Outline, outline
from bot.report.text import counted, cut, dotted, listed, paragraphs, printable

LINES = 30
WIDTH = 500
MAX_NAMES = 5
INDENT = "   "

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "1;31", "1;32", "33", "36"


class Pen:
    """Every piece of text passes through here, so a log cannot send escape sequences."""

    def __init__(self, *, colour: bool) -> None:
        self._colour = colour

    def __call__(self, text: str, style: str = "") -> str:
        text = printable(text)
        return f"\x1b[{style}m{text}\x1b[0m" if self._colour and style and text else text


def render_text(source: str, diagnosis: Diagnosis, *, colour: bool) -> str:
    pen = Pen(colour=colour)
    parts = outline(diagnosis)
    style = {"failed": RED, "passed": GREEN, "unknown": YELLOW}[diagnosis.verdict]
    blocks = [f"{pen(source, BOLD)}: {pen(parts.verdict, style)}"]
    for number, finding in enumerate(parts.causes, 1):
        label = f"{number}. " if len(parts.causes) > 1 else ""
        blocks.append("\n".join(finding_lines(finding, pen, label=label)))
    if parts.unclear:
        blocks.append("\n".join(finding_lines(parts.unclear, pen)))
    return paragraphs(*blocks, *_asides(parts, diagnosis, pen))


def finding_lines(finding: Finding, pen: Pen, *, label: str = "") -> list[str]:
    """A title, then the excerpt beside its line numbers, then what to do next."""
    if is_unclear(finding):
        title = pen(f"{label}{NO_CLEAR_CAUSE}.", YELLOW) + " The failed step ends:"
    else:
        title = pen(label + cut(finding.headline, WIDTH), RED)
    body = [*_whereabouts(finding, pen), *_excerpt(finding, pen), *_next_steps(finding, pen)]
    return [title, *(INDENT + line if line else "" for line in body)]


def _whereabouts(finding: Finding, pen: Pen) -> list[str]:
    clear = not is_unclear(finding)
    facts = dotted(
        f"in {pen(str(finding.location), CYAN)}" if finding.location and clear else "",
        pen(f"step: {finding.step}") if finding.step else "",
        f"log line {finding.log_line}" if finding.log_line and clear else "",
        f"{finding.confidence} confidence" if clear else "",
    )
    return [facts] if facts else []


def _excerpt(finding: Finding, pen: Pen) -> list[str]:
    rows = excerpt_rows(finding, LINES, WIDTH)
    gutter = max((len(str(row.log_line or "")) for row in rows), default=0)
    lines = []
    for row in rows:
        named = row.log_line == finding.log_line and not is_unclear(finding)
        style = DIM if row.log_line is None else BOLD if named else ""
        margin = str(row.log_line or "").rjust(gutter) + " │"
        lines.append(f"{pen(margin, DIM)} {pen(row.text, style)}".rstrip())
    return ["", *lines] if lines else []


def _next_steps(finding: Finding, pen: Pen) -> list[str]:
    if is_unclear(finding):
        return []
    tests = finding.tests or ((finding.test,) if finding.test else ())
    facts = {}
    if tests:
        name = counted(finding.count, "test") if finding.count > 1 else "Test"
        facts[name] = listed(tests, MAX_NAMES, finding.count)
    elif finding.count > 1 and finding.places:
        places = [str(place) for place in finding.places]
        facts[counted(finding.count, "place")] = listed(places, MAX_NAMES, finding.count)
    if finding.hint:
        facts["Hint"] = finding.hint
    if finding.reproduce and finding.reproduce.isprintable():
        facts["Reproduce"] = finding.reproduce
    lines = [f"{pen(f'{name}:', BOLD)} {pen(text)}" for name, text in facts.items()]
    return ["", *lines] if lines else []


def _asides(parts: Outline, diagnosis: Diagnosis, pen: Pen) -> list[str]:
    blocks = []
    for title, findings in parts.asides:
        lines = [pen(f"{title}:", BOLD)]
        for finding in findings:
            facts = dotted(
                str(finding.location or ""),
                f"log line {finding.log_line}" if finding.log_line else "",
                f"{finding.count:,} times" if finding.count > 1 else "",
            )
            lines.append(f"{INDENT}{pen(cut(finding.headline, WIDTH), YELLOW)}")
            lines += [f"{INDENT * 2}{pen(facts, DIM)}"] if facts else []
            lines += [f"{INDENT * 2}Hint: {pen(finding.hint)}"] if finding.hint else []
        blocks.append("\n".join(lines))
    if flaky := diagnosis.flaky_tests:
        lines = [pen(f"{parts.flaky}:", BOLD), *(INDENT + pen(name) for name in flaky[:MAX_NAMES])]
        lines += [f"{INDENT}… and {len(flaky) - MAX_NAMES:,} more"] * (len(flaky) > MAX_NAMES)
        blocks.append("\n".join(lines))
    return [*blocks, "\n".join(pen(note, DIM) for note in parts.notes)]
