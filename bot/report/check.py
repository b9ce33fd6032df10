"""The check run: the full report, with every cause open and every job linked."""

from dataclasses import dataclass

from bot.report.entries import left_out, open_entry, title_list
from bot.report.fitting import Detail, fit, fits_check
from bot.report.markup import MARKDOWN
from bot.report.progress import progress
from bot.report.report import WITHHELD, Report
from bot.report.state import Head
from bot.report.text import cut, dotted, paragraphs

TITLE_WIDTH = 120
MAX_TITLE_BYTES = 255

_STAGES = (
    Detail(causes=50, titles=250, names=20, links=256),
    Detail(causes=50, titles=250, lines=15, width=200, names=10, links=20),
    Detail(causes=25, titles=150, lines=10, width=160, names=5, links=5),
    Detail(causes=10, titles=150, lines=10, width=160),
    Detail(causes=10, titles=50, lines=8, width=160, names=2),
    Detail(causes=3, titles=10, lines=5, width=120, names=1),
)


@dataclass(frozen=True, slots=True)
class CheckOutput:
    title: str
    """Plain text."""
    summary: str
    text: str


def render_check(head: Head) -> CheckOutput:
    report = Report(head)
    if not report.causes:
        state = progress(report, MARKDOWN.code(report.commit), MARKDOWN.text)
        title = "Error in .github/whyred.yml" if head.config_problem else "No failure to report"
        return CheckOutput(title, paragraphs(state, *_caveats(report)), "")
    heading = dotted(f"**{report.heading}**", MARKDOWN.code(report.commit), *report.counts)
    text = fit(lambda detail: _text(report, detail), _STAGES, fits_check)
    return CheckOutput(_title(report), paragraphs(heading, *_caveats(report)), text)


def forgotten_check() -> CheckOutput:
    # An empty text would read as "leave it as it is" to a client that drops empty fields.
    return CheckOutput("Report removed", "This report was removed by `/whyred forget`.", "Removed.")


def _title(report: Report) -> str:
    """It stands beside the check's name in the merge box, so a lone cause is named outright."""
    cause, *others = report.causes
    finding = report.finding(cause)
    if others or not cause.clear or not finding or not finding.headline.strip():
        return report.heading
    return cut_bytes(cut(" ".join(finding.headline.split()), TITLE_WIDTH), MAX_TITLE_BYTES)


def cut_bytes(text: str, size: int) -> str:
    encoded = text.encode()
    return text if len(encoded) <= size else encoded[: size - 3].decode(errors="ignore") + "…"


def _caveats(report: Report) -> list[str]:
    head = report.head
    caveats = []
    if head.config_problem:
        problem = MARKDOWN.hint(report.sentences([head.config_problem])[0])
        caveats.append(f"**`.github/whyred.yml` has an error, so the defaults apply:** {problem}")
    if head.withhold_log_text:
        caveats.append(MARKDOWN.text(WITHHELD))
    return [*caveats, MARKDOWN.text(" ".join(report.notes))]


def _text(report: Report, detail: Detail) -> str:
    causes = report.causes
    blocks = [
        open_entry(report, cause, f"{number}. " if len(causes) > 1 else "", detail)
        for number, cause in enumerate(causes[: detail.causes], 1)
    ]
    if titled := causes[detail.causes :][: detail.titles]:
        titles = title_list(report, titled, detail.causes + 1)
        blocks.append(paragraphs("**Further causes, without their excerpts**", titles))
    if rest := causes[detail.causes + detail.titles :]:
        blocks.append(left_out(rest))
    return "\n\n---\n\n".join(blocks)
