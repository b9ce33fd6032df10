"""Bring a workflow's issue in line with its present state. Doing it twice, or late, is harmless."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Literal

import structlog

from bot.github import Forbidden, Gone
from bot.github.issues import Issue
from bot.issues import text
from bot.issues.breakage import Breakage, health_of
from bot.issues.text import Marker, Part
from bot.report.state import Head
from bot.triage.context import Context
from bot.triage.extension import Extension, Use
from bot.triage.state.facts import load_facts
from bot.triage.state.head import head_of
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey
from bot.triage.work import Analyse, Work

log = structlog.get_logger(__name__)

REOPENED_WITHIN = timedelta(days=1)
"""A workflow that flaps gets its issue back, and not one for each failure."""
_LISTED = {"open": 1_000, "closed": 300}
_NO_PERMISSION = (
    "whyred cannot keep the issues that its config asks for: the App may not write issues."
)


class KeepIssue(Work):
    kind = "issue"

    workflow: int

    @property
    def subject(self) -> str:
        return f"issue/{self.workflow}"


class Issues(Extension):
    def __init__(self, login: Callable[[], Awaitable[str]]) -> None:
        """`login` gives the name that our issues bear. Anyone can paste the marker."""
        self._login = login

    def uses(self) -> Mapping[type[Work], Use]:
        return {KeepIssue: self._keep}

    async def after(self, work: Work, context: Context) -> list[Work]:
        if not isinstance(work, Analyse) or not (await context.settings()).config.issues:
            return []
        for run in await context.findings.attempts(work.run):
            has_a_say = run.attempt == work.attempt and run.outcome in ("passed", "failed")
            if has_a_say and run.trusted:
                is_default = run.branch == (await context.github.info()).default_branch
                return [KeepIssue(workflow=run.workflow_id)] if is_default else []
        return []

    async def add_to(self, head: Head, pull: int, context: Context) -> tuple[Head, list[Work]]:
        """The operator's log is not where a repository's owner would look."""
        if (await context.settings()).config.issues:
            granted = await context.github.granted_permissions()
            if granted and granted.get("issues") != "write":
                head = replace(head, notes=(*head.notes, _NO_PERMISSION))
        return head, []

    async def _keep(self, work: KeepIssue, context: Context) -> list[Work]:
        if not (await context.settings()).config.issues:
            return []
        try:
            is_whole = await _Keeper(context, work.workflow, await self._login()).keep()
        except (Forbidden, Gone) as error:
            log.warning("the workflow's issue cannot be kept", error=str(error))
            return []
        return [] if is_whole else work.later()


class _Keeper:
    def __init__(self, context: Context, workflow: int, login: str) -> None:
        self._context = context
        self._issues = context.github.issues
        self._workflow = workflow
        self._login = login

    async def keep(self) -> bool:
        """Says whether GitHub gave all that the report wants."""
        github, issue = self._context.github, await self._only_open()
        told = Marker.of(issue.body) if issue else None
        health = await health_of(
            self._context, self._workflow, (await github.info()).default_branch
        )
        if not health.breakages:
            # One that says `passed` was opened again by a person. GitHub's ids grow, so a pass
            # with a lower one than the failure comes from a stale listing.
            if (
                issue
                and told
                and not told.passed
                and health.passed
                and health.passed.id >= told.run
            ):
                body = text.passing_body(issue.body, health.passed, github.html_url)
                await self._close(issue, body, "completed")
            return True
        closed = None if issue else next(reversed(await self._own("closed")), None)
        if closed and _was_dismissed(closed, health.breakages):
            return True
        parts = [await self._part(each) for each in health.breakages]
        body = await asyncio.to_thread(text.failing_body, parts)
        if issue:
            if issue.body.strip() != body:
                await self._issues.update(issue.number, body=body)
        elif closed and _has_just_passed(closed):
            await self._issues.update(closed.number, body=body, state="open")
        else:
            await self._issues.create(text.title_of(parts[0]), body)
            await self._only_open()
        return not any(part.head.partial for part in parts)

    async def _part(self, breakage: Breakage) -> Part:
        context, run, good = self._context, breakage.latest, breakage.good
        settings, standing = await context.settings(), [Standing(run)]
        state = Survey(settings=settings, sha=run.sha, stored=[run], standings=standing)
        head = await asyncio.to_thread(head_of, await load_facts(context, state))
        if good is None or good.sha == breakage.first.sha:
            return Part(breakage, head, 0)
        between = await context.shared.code.comparison(context.github, good.sha, breakage.first.sha)
        # After a forced push the good commit is no ancestor.
        return Part(breakage, head, between.ahead_by if between and not between.behind_by else 0)

    async def _only_open(self) -> Issue | None:
        """Two writers, or a lost answer, can make two. All agree on the oldest."""
        issues = await self._own("open")
        for duplicate in issues[1:]:
            await self._close(duplicate, text.duplicate_body(issues[0].number), "not_planned")
        return issues[0] if issues else None

    async def _own(self, state: Literal["open", "closed"]) -> list[Issue]:
        listed = await self._issues.by(self._login, state, _LISTED[state])
        return [e for e in listed if (m := Marker.of(e.body)) and m.workflow == self._workflow]

    async def _close(self, issue: Issue, body: str, reason: str) -> None:
        await self._issues.update(issue.number, body=body, state="closed", state_reason=reason)


def _was_dismissed(closed: Issue, breakages: Sequence[Breakage]) -> bool:
    """A person closed it, and the workflow has not passed since the run that it told of."""
    told = Marker.of(closed.body)
    if told is None or told.passed:
        return False
    return all(each.good is None or each.good.id < told.run for each in breakages)


def _has_just_passed(closed: Issue) -> bool:
    told, when = Marker.of(closed.body), closed.closed_at
    return bool(told and told.passed and when and datetime.now(UTC) - when < REOPENED_WITHIN)
