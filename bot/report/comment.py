"""The pull request's one comment, in each of its states."""

from bot.report.entries import folded_entry, left_out, open_entry, title_list
from bot.report.fitting import Detail, fit, fits_comment
from bot.report.markup import MARKDOWN, folded
from bot.report.progress import progress
from bot.report.report import WITHHELD, Report
from bot.report.state import Head
from bot.report.text import counted, dotted, paragraphs

MARKER = "<!-- whyred -->"

_STAGES = (
    Detail(causes=6, titles=44),
    Detail(causes=6, titles=24, lines=15, width=200),
    Detail(causes=5, titles=10, lines=8, width=160, names=2),
    Detail(causes=2, titles=5, lines=5, width=120, names=1),
)
_MUTED = "whyred is muted on this pull request. `/whyred unmute` brings the report back."
SWITCHED_OFF = (
    f"{MARKER}\n`.github/whyred.yml` has switched this comment off. "
    "Failures are reported in the `whyred` check run."
)


def is_report(body: str) -> bool:
    """The marker counts only at the start, where no quoted text can be."""
    return body.startswith(MARKER)


def render_comment(head: Head) -> str:
    if head.muted:
        return f"{MARKER}\n{_MUTED}"
    report = Report(head)
    if report.causes:
        return fit(lambda detail: _failing(report, detail), _STAGES, fits_comment)
    earlier = report.earlier()
    if earlier and (report.runs("pending") or not report.runs("passed")):
        return fit(lambda detail: _superseded(report, earlier, detail), _STAGES, fits_comment)
    return f"{MARKER}\n{_one_line(report)}"


def _failing(report: Report, detail: Detail) -> str:
    full = MARKDOWN.link("full report", report.head.check_url) if report.head.check_url else ""
    broken = "`.github/whyred.yml` has an error" if report.head.config_problem else ""
    footer = dotted(*report.counts, broken, full, "`/whyred` analyses again", "`/whyred help`")
    return paragraphs(
        f"{MARKER}\n### {report.heading} · {_commit(report)}",
        MARKDOWN.text(WITHHELD) if report.head.withhold_log_text else "",
        *_entries(report, detail, first_open=True),
        MARKDOWN.text(" ".join(report.notes)),
        f"<sub>{footer}</sub>",
    )


def _superseded(report: Report, earlier: Report, detail: Detail) -> str:
    return paragraphs(
        f"{MARKER}\n{progress(report, _commit(report), MARKDOWN.text)}",
        f"**On the earlier commit {_commit(earlier)}:** {_uncapitalised(earlier.heading)}",
        *_entries(earlier, detail, first_open=False),
    )


def _one_line(report: Report) -> str:
    line = progress(report, _commit(report), MARKDOWN.text)
    passed = report.runs("passed")
    retries = sorted(run.retried.url for run in passed if run.retried and run.retried.url)
    if retries:
        line += f" An {MARKDOWN.link('earlier attempt', retries[0])} failed, then passed on retry."
    settled = passed and not report.runs("pending") and not report.earlier()
    return f"✅ {line}" if settled else line


def _entries(report: Report, detail: Detail, *, first_open: bool) -> list[str]:
    causes = report.causes
    blocks = []
    for number, cause in enumerate(causes[: detail.causes], 1):
        entry = open_entry if first_open and number == 1 else folded_entry
        blocks.append(entry(report, cause, f"{number}. " if len(causes) > 1 else "", detail))
    if titled := causes[detail.causes :][: detail.titles]:
        titles = title_list(report, titled, detail.causes + 1)
        blocks.append(folded(counted(len(titled), "more cause"), titles))
    if rest := causes[detail.causes + detail.titles :]:
        blocks.append(f"{left_out(rest)} `/whyred job TEXT` lists a job's findings.")
    return blocks


def _commit(report: Report) -> str:
    return MARKDOWN.code(report.commit)


def _uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]
