"""Rendering the issue's title and body. It makes no calls."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from bot.issues.breakage import Breakage
from bot.issues.marker import IssueBody, IssueMarker
from bot.report.compose.commit import build_report
from bot.report.markdown.escape import MARKDOWN
from bot.report.markdown.fit import DetailLimits, fit, fits_comment
from bot.report.markdown.sections import sections_markdown
from bot.report.scrubbing import Scrubber
from bot.report.state import CommitState
from bot.report.text import counted, dotted, listed, paragraphs
from bot.report.view import Report
from bot.triage.records import RunRecord

_DETAIL_LEVELS = (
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
_MAX_NAMES = 5


@dataclass(frozen=True, slots=True)
class ReportPart:
    """The part of the issue's report that is about one breakage."""

    breakage: Breakage
    commit: CommitState
    commits_between: int
    """The number of commits from the last good one to the first bad one, or 0 if unknown."""


def title_of(part: ReportPart) -> str:
    scrub, run = Scrubber(part.commit.redact), part.breakage.latest
    return f"{scrub.name(run.workflow)} is failing on {scrub.name(run.branch)}"


def with_report(body: IssueBody, parts: Sequence[ReportPart]) -> IssueBody:
    """Return the body with a new report, which shrinks to the room that people's notes leave."""
    reports = [build_report(part.commit) for part in parts]

    def render(detail: DetailLimits) -> str:
        return paragraphs(
            *(_render_part(*pair, detail) for pair in zip(parts, reports, strict=True))
        )

    def fits(text: str) -> bool:
        return fits_comment(str(replace(body, text=text)) + " " * _ROOM_FOR_A_STATUS)

    return replace(body, text=fit(render, _DETAIL_LEVELS, fits))


def with_still_broken(
    body: IssueBody, jobs: Mapping[str, int], url: str, scrub: Scrubber
) -> IssueBody:
    """Return the body with a line on the jobs that later runs did not fix.

    `jobs` maps each job's name to the id of the run in which it last failed.
    """
    names = []
    for name, run_id in list(jobs.items())[:_MAX_NAMES]:
        run_link = MARKDOWN.link("failed", f"{url}/actions/runs/{run_id}")
        names.append(f"{MARKDOWN.code(scrub.name(name))} {run_link}")
    verb = "it has" if len(jobs) == 1 else "they have"
    status = f"{listed(names, _MAX_NAMES, len(jobs))}, and {verb} not been seen to pass since."
    status_line = f"{_STILL_OPEN} {status}" if jobs else ""
    return replace(body, text=paragraphs(status_line, _report_without_status(body)))


def passing_body(before: IssueBody, run: RunRecord, url: str) -> IssueBody:
    """Return the body of a fixed issue. The last report stays, as the record of what was wrong."""
    passed = f"✅ The workflow {MARKDOWN.link('passed', run.url)} on {_commit_link(run, url)}."
    marker = IssueMarker(run.workflow_id, run.id, passed=True)
    return replace(
        before, marker=marker, text=paragraphs(passed, "---", _report_without_status(before))
    )


def duplicate_body(before: IssueBody, number: int) -> str:
    return paragraphs(before.above, f"Duplicate of #{number}", before.below)


def _report_without_status(body: IssueBody) -> str:
    return body.text.partition("\n\n")[2] if body.text.startswith(_STILL_OPEN) else body.text


def _render_part(part: ReportPart, report: Report, detail: DetailLimits) -> str:
    latest, run_count = part.breakage.latest, part.breakage.run_count
    kind = "scheduled run" if latest.event == "schedule" else "run"
    heading = dotted(report.heading, _commit_link(latest, part.commit.repository_url))
    failed = f"{MARKDOWN.link(f'One {kind}', latest.url)} has failed."
    if run_count > 1:
        latest_link = MARKDOWN.link("this one", latest.url)
        failed = f"{counted(run_count, kind)} have failed, up to {latest_link}."
    return paragraphs(
        f"### {heading}",
        f"{_first_failure_sentence(part)} {failed}",
        MARKDOWN.text(report.withheld),
        *sections_markdown(report, detail, None),
        MARKDOWN.text(" ".join(report.notes)),
    )


def _first_failure_sentence(part: ReportPart) -> str:
    """Say since when the workflow fails.

    A push can hold many commits, and a night many pushes, so it claims only what runs have shown.
    """
    first, good, url = part.breakage.first, part.breakage.last_good, part.commit.repository_url
    day = datetime.fromtimestamp(first.created_at, UTC)
    bad = f"{_commit_link(first, url)} ({MARKDOWN.link(f'{day.day} {day:%b %Y}', first.url)})"
    if good is None:
        return f"**Failing since at least** {bad}: what failed was not seen to pass before."
    passed = MARKDOWN.link("passed", good.url)
    if good.sha == first.sha:
        return f"**First failed on** {bad}, where it had {passed} before: no commit lies between."
    if part.commits_between == 1:
        return f"**First bad commit:** {bad}. Its parent {_commit_link(good, url)} {passed}."
    between = counted(part.commits_between, "commit") if part.commits_between else "the commits"
    changes = MARKDOWN.link(between, f"{url}/compare/{good.sha}...{first.sha}")
    good_link = _commit_link(good, url)
    return f"**First bad commit tested:** {bad}, after {changes} since {good_link} {passed}."


def _commit_link(run: RunRecord, url: str) -> str:
    return MARKDOWN.link(MARKDOWN.code(run.sha[:7]), f"{url}/commit/{run.sha}")
