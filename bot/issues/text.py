"""The issue's title and body. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.issues.breakage import Breakage
from bot.issues.marker import Body, Marker
from bot.report.compose.commit import build_report
from bot.report.markdown.escape import MARKDOWN
from bot.report.markdown.fit import DetailLimits, fit, fits_comment
from bot.report.markdown.sections import sections_markdown
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted, dotted, listed, paragraphs
from bot.report.view import Report
from bot.triage.records import RunRecord

_STAGES = (
    DetailLimits(max_detailed=6, max_titles=44, max_rows=50, max_patch_length=10_000),
    DetailLimits(
        max_detailed=5,
        max_titles=20,
        max_rows=20,
        max_excerpt_lines=12,
        width=200,
        max_patch_length=3_000,
    ),
    DetailLimits(
        max_detailed=2, max_titles=5, max_rows=5, max_excerpt_lines=5, width=120, max_names=1
    ),
)
_ROOM_FOR_A_STATUS = 2_000
_STILL_OPEN = "**Still open:**"
_MOST_NAMES = 5


@dataclass(frozen=True, slots=True)
class Part:
    breakage: Breakage
    head: CommitState
    commits: int
    """From the last good commit to the first bad one; 0 if that is not known."""


def title_of(part: Part) -> str:
    scrub, run = Scrubber(part.head.redact), part.breakage.latest
    return f"{scrub.name(run.workflow)} is failing on {scrub.name(run.branch)}"


def with_report(body: Body, parts: Sequence[Part]) -> Body:
    """The report shrinks to the room that people's notes leave."""
    reports = [build_report(part.head) for part in parts]

    def render(detail: DetailLimits) -> str:
        return paragraphs(*(_part(*pair, detail) for pair in zip(parts, reports, strict=True)))

    def fits(text: str) -> bool:
        return fits_comment(str(replace(body, text=text)) + " " * _ROOM_FOR_A_STATUS)

    return replace(body, text=fit(render, _STAGES, fits))


def with_waiting(body: Body, jobs: Mapping[str, int], url: str, scrub: Scrubber) -> Body:
    """Says which broken jobs the later runs did not mend. `jobs` gives the run of each."""
    names = [
        f"{MARKDOWN.code(scrub.name(name))} {MARKDOWN.link('failed', f'{url}/actions/runs/{run}')}"
        for name, run in list(jobs.items())[:_MOST_NAMES]
    ]
    verb = "it has" if len(jobs) == 1 else "they have"
    status = f"{listed(names, _MOST_NAMES, len(jobs))}, and {verb} not been seen to pass since."
    return replace(body, text=paragraphs(f"{_STILL_OPEN} {status}" if jobs else "", _report(body)))


def passing_body(before: Body, run: RunRecord, url: str) -> Body:
    """The last report stays, as the record of what was wrong."""
    passed = f"✅ The workflow {MARKDOWN.link('passed', run.url)} on {_commit(run, url)}."
    marker = Marker(run.workflow_id, run.id, passed=True)
    return replace(before, marker=marker, text=paragraphs(passed, "---", _report(before)))


def duplicate_body(before: Body, number: int) -> str:
    return paragraphs(before.above, f"Duplicate of #{number}", before.below)


def _report(body: Body) -> str:
    return body.text.partition("\n\n")[2] if body.text.startswith(_STILL_OPEN) else body.text


def _part(part: Part, report: Report, detail: DetailLimits) -> str:
    latest, runs = part.breakage.latest, part.breakage.runs
    kind = "scheduled run" if latest.event == "schedule" else "run"
    heading = dotted(report.heading, _commit(latest, part.head.repository_url))
    failed = f"{MARKDOWN.link(f'One {kind}', latest.url)} has failed."
    if runs > 1:
        failed = (
            f"{counted(runs, kind)} have failed, up to {MARKDOWN.link('this one', latest.url)}."
        )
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
        return f"**Failing since at least** {bad}: what failed was not seen to pass before."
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
