"""Bring a workflow's issue in line with its present state. Doing it twice, or late, is harmless."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from bot.issues import text
from bot.issues.breakage import Breakage, Health, breakage_up_to, failures_to_report, health_of
from bot.issues.marker import Body, Marker
from bot.issues.results import NO_JOB, Results
from bot.issues.text import Part
from bot.report.markdown.fit import fits_comment
from bot.report.scrubbing import Scrubber
from bot.triage.context import Context
from bot.triage.load.report import load_report
from bot.triage.records import RunRecord
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey

REOPENED_WITHIN = timedelta(days=1)
"""A workflow that flaps gets its issue back, and not one for each failure."""
_LISTED = {"open": 1_000, "closed": 300}


class _OwnIssue(NamedTuple):
    number: int
    body: Body
    closed_at: datetime | None


class Keeper:
    def __init__(self, context: Context, workflow: int, login: str) -> None:
        self._context = context
        self._github = context.github
        self._workflow = workflow
        self._login = login

    async def keep(self) -> bool:
        """Says whether GitHub gave all that the report wants."""
        context, issue = self._context, await self._only_open()
        results = Results(context, (await context.settings()).config)
        await results.load(self._workflow, (await context.github.info()).default_branch)
        parts = await (self._follow(issue, results) if issue else self._open_if_broken(results))
        return not (results.is_behind or any(part.head.partial for part in parts))

    async def _follow(self, issue: _OwnIssue, results: Results) -> Sequence[Part]:
        told = issue.body.marker
        health = await health_of(results, told, None)
        if not health.broken:
            # One that says `passed` was opened again by a person.
            if health.mended_by and not told.passed:
                body = text.passing_body(
                    issue.body, health.mended_by, self._context.github.html_url
                )
                await self._edit(issue, str(body), state="closed", state_reason="completed")
            return []
        failures = failures_to_report(results, health)
        is_reported = not told.passed and all(_is_settled(run, told, results) for run in failures)
        parts = [] if is_reported else await self._parts(await self._breakages(failures, results))
        if (body := await self._body(issue.body, parts, health, results)) != issue.body:
            await self._edit(issue, str(body))
        return parts

    async def _open_if_broken(self, results: Results) -> Sequence[Part]:
        health = await health_of(results, None, None)
        if not health.broken:
            return []
        closed = next(reversed(await self._own("closed")), None)
        dismissed = closed.body.marker if closed and not closed.body.marker.passed else None
        if dismissed:
            health = await health_of(results, None, dismissed)
        breakages = await self._breakages(failures_to_report(results, health), results)
        if not breakages or (dismissed and _stays_dismissed(dismissed, health, breakages, results)):
            return []
        parts = await self._parts(breakages)
        if closed and _has_just_passed(closed):
            body = await self._body(closed.body, parts, health, results)
            await self._edit(closed, str(body), state="open")
        else:
            body = await self._body(Body(Marker(self._workflow, 0)), parts, health, results)
            await self._github.create_issue(text.title_of(parts[0]), str(body))
            await self._only_open()
        return parts

    async def _body(
        self, before: Body, parts: Sequence[Part], health: Health, results: Results
    ) -> Body:
        """With no parts, the report stays."""
        runs = results.newest_first
        reported = max((part.breakage.latest.id for part in parts), default=before.marker.run)
        seen = max((run.id for run in runs), default=0)
        body = replace(before, marker=Marker(self._workflow, reported, False, health.broken, seen))
        if parts:
            body = await asyncio.to_thread(text.with_report, body, parts)
        failing_now = runs[0].id if runs and runs[0].outcome == "failed" else None
        waiting = {
            name: run
            for name, run in health.broken.items()
            if name != NO_JOB and run != failing_now
        }
        url, scrub = self._context.github.html_url, Scrubber(results.config.redact)
        return text.with_waiting(body, waiting, url, scrub)

    async def _breakages(self, failures: Sequence[RunRecord], results: Results) -> list[Breakage]:
        return [await breakage_up_to(await results.with_findings(run), results) for run in failures]

    async def _parts(self, breakages: Sequence[Breakage]) -> list[Part]:
        if len(breakages) > 1 and _causes(breakages[1].latest) <= _causes(breakages[0].latest):
            breakages = breakages[:1]
        return [await self._part(each) for each in breakages]

    async def _part(self, breakage: Breakage) -> Part:
        context, run, good = self._context, breakage.latest, breakage.good
        settings, standing = await context.settings(), [Standing(run)]
        state = Survey(settings=settings, sha=run.sha, stored=[run], standings=standing)
        head = (await load_report(context, state)).commit
        if good is None or good.sha == breakage.first.sha:
            return Part(breakage, head, 0)
        between = await context.process.code.comparison(
            context.github, good.sha, breakage.first.sha
        )
        # After a forced push the good commit is no ancestor.
        return Part(breakage, head, between.ahead_by if between and not between.behind_by else 0)

    async def _only_open(self) -> _OwnIssue | None:
        """Two writers, or a lost answer, can make two. All agree on the oldest."""
        issues = await self._own("open")
        for duplicate in issues[1:]:
            body = text.duplicate_body(duplicate.body, issues[0].number)
            await self._edit(duplicate, body, state="closed", state_reason="not_planned")
        return issues[0] if issues else None

    async def _own(self, state: Literal["open", "closed"]) -> list[_OwnIssue]:
        return [
            _OwnIssue(issue.number, body, issue.closed_at)
            for issue in await self._github.issues_by(self._login, state, _LISTED[state])
            if (body := Body.of(issue.body)) and body.marker.workflow == self._workflow
        ]

    async def _edit(self, issue: _OwnIssue, body: str, **state: str) -> None:
        """A body that people's notes have filled is left as it is."""
        if fields := state | ({"body": body} if fits_comment(body) else {}):
            await self._github.update_issue(issue.number, **fields)


def _is_settled(failure: RunRecord, told: Marker, results: Results) -> bool:
    """The issue reports it, and making the report again would cost logs or know less."""
    is_latest = results.is_latest(failure)
    is_read = not any(job.unread for job in failure.failed_jobs)
    return failure.id == told.run and not (is_latest and (is_read or failure.attempt > 1))


def _stays_dismissed(
    dismissed: Marker, health: Health, breakages: Sequence[Breakage], results: Results
) -> bool:
    """A person closed the issue, and it is still the breakage that it told of."""
    if any(each.good and each.good.id >= dismissed.run for each in breakages):
        return False
    events = {each.latest.event for each in breakages}
    later = (run for run in results.newest_first if run.id >= dismissed.run and run.event in events)
    was_green = any(run.outcome == "passed" for run in later)
    return not was_green or health.broken.keys() <= dismissed.broken.keys()


def _has_just_passed(closed: _OwnIssue) -> bool:
    when = closed.closed_at
    return bool(closed.body.marker.passed and when and datetime.now(UTC) - when < REOPENED_WITHIN)


def _causes(run: RunRecord) -> set[tuple[str, ...]]:
    return {(job.name, *(each.fingerprint for each in job.comparable)) for job in run.failed_jobs}
