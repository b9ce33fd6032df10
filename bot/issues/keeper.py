"""Bring a workflow's issue in line with its present state. Doing it twice, or late, is harmless."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from bot.issues import text
from bot.issues.breakage import Breakage, JobHealth, breakage_up_to, failures_to_report, health_of
from bot.issues.marker import IssueBody, IssueMarker
from bot.issues.results import NO_JOB, WorkflowResults
from bot.issues.text import ReportPart
from bot.report.markdown.fit import fits_comment
from bot.report.scrubbing import Scrubber
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.records import RunRecord
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey

REOPENED_WITHIN = timedelta(days=1)
"""An issue that was fixed this recently is reopened, so a flapping workflow does not get many."""
_MAX_ISSUES_LISTED = {"open": 1_000, "closed": 300}


class _OwnIssue(NamedTuple):
    number: int
    body: IssueBody
    closed_at: datetime | None


class IssueKeeper:
    def __init__(self, context: Context, workflow: int, login: str) -> None:
        self._context = context
        self._github = context.github
        self._workflow = workflow
        self._login = login

    async def keep(self) -> bool:
        """Update the issue. Return False if GitHub did not give all that the report needs."""
        context = self._context
        issue = await self._deduplicate_open_issues()
        results = WorkflowResults(context, (await context.load_config()).config)
        await results.load(self._workflow, (await context.github.info()).default_branch)
        if issue:
            parts = await self._update_or_close(issue, results)
        else:
            parts = await self._open_if_broken(results)
        return not (results.is_lagging or any(part.commit.partial for part in parts))

    async def _update_or_close(
        self, issue: _OwnIssue, results: WorkflowResults
    ) -> Sequence[ReportPart]:
        marker = issue.body.marker
        health = await health_of(results, marker, None)
        if not health.broken:
            # An open issue whose marker says `passed` was reopened by a person, so it stays open.
            if health.fixed_by and not marker.passed:
                body = text.passing_body(issue.body, health.fixed_by, self._context.github.html_url)
                await self._edit(issue, str(body), state="closed", state_reason="completed")
            return []
        failures = failures_to_report(results, health)
        parts = []
        if marker.passed or not all(_is_already_reported(run, marker, results) for run in failures):
            parts = await self._load_parts(await self._load_breakages(failures, results))
        body = await self._updated_body(issue.body, parts, health, results)
        if body != issue.body:
            await self._edit(issue, str(body))
        return parts

    async def _open_if_broken(self, results: WorkflowResults) -> Sequence[ReportPart]:
        health = await health_of(results, None, None)
        if not health.broken:
            return []
        closed = next(reversed(await self._list_own_issues("closed")), None)
        dismissed = None
        if closed and not closed.body.marker.passed:
            # A person closed the last issue while the workflow was still broken.
            dismissed = closed.body.marker
            health = await health_of(results, None, dismissed)
        breakages = await self._load_breakages(failures_to_report(results, health), results)
        if not breakages or (dismissed and _stays_dismissed(dismissed, health, breakages, results)):
            return []
        parts = await self._load_parts(breakages)
        if closed and _was_recently_fixed(closed):
            body = await self._updated_body(closed.body, parts, health, results)
            await self._edit(closed, str(body), state="open")
        else:
            empty_body = IssueBody(IssueMarker(self._workflow, 0))
            body = await self._updated_body(empty_body, parts, health, results)
            await self._github.create_issue(text.title_of(parts[0]), str(body))
            await self._deduplicate_open_issues()
        return parts

    async def _updated_body(
        self,
        before: IssueBody,
        parts: Sequence[ReportPart],
        health: JobHealth,
        results: WorkflowResults,
    ) -> IssueBody:
        """Return the body with a new marker and status, and a new report if there are `parts`."""
        runs = results.newest_first
        reported = max((part.breakage.latest.id for part in parts), default=before.marker.run)
        seen = max((run.id for run in runs), default=0)
        marker = IssueMarker(
            self._workflow, reported, passed=False, broken=health.broken, seen=seen
        )
        body = replace(before, marker=marker)
        if parts:
            body = await asyncio.to_thread(text.with_report, body, parts)
        failing_run_id = runs[0].id if runs and runs[0].outcome == "failed" else None
        broken_earlier = {
            name: run_id
            for name, run_id in health.broken.items()
            if name != NO_JOB and run_id != failing_run_id
        }
        url, scrub = self._context.github.html_url, Scrubber(results.config.redact)
        return text.with_still_broken(body, broken_earlier, url, scrub)

    async def _load_breakages(
        self, failures: Sequence[RunRecord], results: WorkflowResults
    ) -> list[Breakage]:
        return [await breakage_up_to(await results.with_findings(run), results) for run in failures]

    async def _load_parts(self, breakages: Sequence[Breakage]) -> list[ReportPart]:
        """Load a part for each breakage, but leave out a second one that adds no cause."""
        if len(breakages) > 1 and _causes(breakages[1].latest) <= _causes(breakages[0].latest):
            breakages = breakages[:1]
        return [await self._load_part(breakage) for breakage in breakages]

    async def _load_part(self, breakage: Breakage) -> ReportPart:
        context, run, last_good = self._context, breakage.latest, breakage.last_good
        settings = await context.load_config()
        survey = Survey(
            loaded_config=settings, sha=run.sha, stored=[run], standings=[Standing(run)]
        )
        commit = (await load_report(context, survey)).commit
        if last_good is None or last_good.sha == breakage.first.sha:
            return ReportPart(breakage, commit, 0)
        comparison = await context.process.code.comparison(
            context.github, last_good.sha, breakage.first.sha
        )
        # After a force push the good commit is not an ancestor, so there is nothing to count.
        if not comparison or comparison.behind_by:
            return ReportPart(breakage, commit, 0)
        return ReportPart(breakage, commit, comparison.ahead_by)

    async def _deduplicate_open_issues(self) -> _OwnIssue | None:
        """Return the workflow's oldest open issue, and close any others as duplicates.

        Two writers, or a lost response, can create two issues. Every writer keeps the same one.
        """
        issues = await self._list_own_issues("open")
        for duplicate in issues[1:]:
            body = text.duplicate_body(duplicate.body, issues[0].number)
            await self._edit(duplicate, body, state="closed", state_reason="not_planned")
        return issues[0] if issues else None

    async def _list_own_issues(self, state: Literal["open", "closed"]) -> list[_OwnIssue]:
        return [
            _OwnIssue(issue.number, body, issue.closed_at)
            for issue in await self._github.issues_by(self._login, state, _MAX_ISSUES_LISTED[state])
            if (body := IssueBody.parse(issue.body)) and body.marker.workflow == self._workflow
        ]

    async def _edit(self, issue: _OwnIssue, body: str, **fields: str) -> None:
        """Update the issue. The old body stays if people's notes make the new one too long."""
        if fits_comment(body):
            fields["body"] = body
        if fields:
            await self._github.update_issue(issue.number, **fields)


def _is_already_reported(failure: RunRecord, marker: IssueMarker, results: WorkflowResults) -> bool:
    """Tell whether the issue reports the run, and a new report would cost logs or know less."""
    if failure.id != marker.run:
        return False
    if not results.is_latest_for_its_event(failure):
        return True
    has_unread_logs = any(job.unread for job in failure.failed_jobs)
    return has_unread_logs and failure.attempt <= 1


def _stays_dismissed(
    dismissed: IssueMarker,
    health: JobHealth,
    breakages: Sequence[Breakage],
    results: WorkflowResults,
) -> bool:
    """Tell whether this is still the breakage whose issue a person closed."""
    if any(breakage.last_good and breakage.last_good.id >= dismissed.run for breakage in breakages):
        return False
    events = {breakage.latest.event for breakage in breakages}
    later = (run for run in results.newest_first if run.id >= dismissed.run and run.event in events)
    was_green = any(run.outcome == "passed" for run in later)
    return not was_green or health.broken.keys() <= dismissed.broken.keys()


def _was_recently_fixed(closed: _OwnIssue) -> bool:
    if not closed.body.marker.passed or closed.closed_at is None:
        return False
    return datetime.now(UTC) - closed.closed_at < REOPENED_WITHIN


def _causes(run: RunRecord) -> set[tuple[str, ...]]:
    """Return the name of each failed job together with the fingerprints of its findings."""
    return {
        (job.name, *(finding.fingerprint for finding in job.comparable_findings))
        for job in run.failed_jobs
    }
