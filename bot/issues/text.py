"""The issue's title and body. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.diagnosis.patterns import Pattern
from bot.issues.breakage import Breakage
from bot.report.build.commit import build_report
from bot.report.markdown.escape import MARKDOWN
from bot.report.markdown.fit import Detail, fit, fits_comment
from bot.report.markdown.sections import sections_markdown
from bot.report.scrubbing import Scrubber
from bot.report.state import Head
from bot.report.text import counted, dotted, paragraphs
from bot.report.view import Report
from bot.triage.records import RunRecord

_MARKER = Pattern(r"^<!-- whyred:issue workflow=(\d{1,19}) (failed|passed)=(\d{1,19}) -->")
_STAGES = (
    Detail(causes=6, titles=44, rows=50, patch=10_000),
    Detail(causes=5, titles=20, rows=20, lines=12, width=200, patch=3_000),
    Detail(causes=2, titles=5, rows=5, lines=5, width=120, names=1),
)
_ROOM_FOR_THE_PASS = 2_000
_FOOTER = (
    "<sub>whyred edits this issue, and closes it when the workflow passes. If you close it, "
    "there is no other until the workflow has passed and failed again.</sub>"
)


@dataclass(frozen=True, slots=True)
class Marker:
    """What an issue last told. It opens the body, where no quoted text can be."""

    workflow: int
    run: int
    passed: bool = False

    @classmethod
    def of(cls, body: str) -> "Marker | None":
        found = _MARKER.match(body)
        return cls(int(found[1]), int(found[3]), found[2] == "passed") if found else None

    def __str__(self) -> str:
        result = "passed" if self.passed else "failed"
        return f"<!-- whyred:issue workflow={self.workflow} {result}={self.run} -->"


@dataclass(frozen=True, slots=True)
class Part:
    breakage: Breakage
    head: Head
    commits: int
    """From the last good commit to the first bad one; 0 if that is not known."""


def title_of(part: Part) -> str:
    scrub, run = Scrubber(part.head.redact), part.breakage.latest
    return f"{scrub.name(run.workflow)} is failing on {scrub.name(run.branch)}"


def failing_body(parts: Sequence[Part]) -> str:
    runs = [part.breakage.latest for part in parts]
    marker = Marker(runs[0].workflow_id, max(run.id for run in runs))
    reports = [build_report(part.head) for part in parts]

    def render(detail: Detail) -> str:
        told = (_part(*pair, detail) for pair in zip(parts, reports, strict=True))
        return paragraphs(str(marker), *told, _FOOTER)

    return fit(render, _STAGES, lambda body: fits_comment(body + " " * _ROOM_FOR_THE_PASS))


def passing_body(before: str, run: RunRecord, url: str) -> str:
    """The last report stays, as the record of what was wrong."""
    return paragraphs(
        str(Marker(run.workflow_id, run.id, passed=True)),
        f"✅ The workflow {MARKDOWN.link('passed', run.url)} on {_commit(run, url)}.",
        "---",
        before.partition("-->")[2].strip().removesuffix(_FOOTER).strip(),
    )


def duplicate_body(number: int) -> str:
    return f"Duplicate of #{number}"


def _part(part: Part, report: Report, detail: Detail) -> str:
    latest, runs = part.breakage.latest, part.breakage.runs
    kind = "scheduled run" if latest.event == "schedule" else "run"
    heading = dotted(report.heading, _commit(latest, part.head.repository_url))
    failed = f"The {MARKDOWN.link(f'latest {kind}', latest.url)} failed"
    earlier = "one" if runs == 2 else f"{runs - 1:,}"
    failed += f", and so did the {earlier} before it." if runs > 1 else "."
    return paragraphs(
        f"### {heading}",
        f"{_origin(part)} {failed}",
        MARKDOWN.text(report.withheld),
        *sections_markdown(report, detail, None),
        MARKDOWN.text(" ".join(report.notes)),
    )


def _origin(part: Part) -> str:
    """A push can hold many commits, and a night many pushes, so it claims only what was seen."""
    first, good, url = part.breakage.first, part.breakage.good, part.head.repository_url
    day = datetime.fromtimestamp(first.created_at, UTC)
    bad = f"{_commit(first, url)} ({MARKDOWN.link(f'{day.day} {day:%b %Y}', first.url)})"
    if good is None:
        return f"**Failing since at least** {bad}: no run is known to have passed before."
    passed = MARKDOWN.link("passed", good.url)
    if good.sha == first.sha:
        return f"**First failed on** {bad}, where it had {passed} before: no commit lies between."
    if part.commits == 1:
        return f"**First bad commit:** {bad}. Its parent {_commit(good, url)} {passed}."
    between = counted(part.commits, "commit") if part.commits else "the commits"
    changes = MARKDOWN.link(between, f"{url}/compare/{good.sha}...{first.sha}")
    return (
        f"**First bad commit tested:** {bad}, after {changes} since {_commit(good, url)} {passed}."
    )


def _commit(run: RunRecord, url: str) -> str:
    return MARKDOWN.link(MARKDOWN.code(run.sha[:7]), f"{url}/commit/{run.sha}")
