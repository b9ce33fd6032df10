"""`issues: true`, for the App and the Action: when a workflow's issue is looked at."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

import structlog

from bot.github import Forbidden, Gone
from bot.issues.keeper import Keeper
from bot.report.state import CommitState
from bot.triage.context import Context, Extension, UseCase
from bot.triage.tasks import AttemptTask, Task

log = structlog.get_logger(__name__)

_NO_PERMISSION = (
    "whyred cannot keep the issues that its config asks for: the App may not write issues."
)


class KeepIssue(Task):
    kind = "issue"

    workflow: int

    @property
    def subject(self) -> str:
        return f"issue/{self.workflow}"


class Issues(Extension):
    def __init__(self, login: Callable[[], Awaitable[str]]) -> None:
        """`login` gives the name that our issues bear. Anyone can paste the marker."""
        self._login = login

    def use_cases(self) -> Mapping[type[Task], UseCase]:
        return {KeepIssue: self._keep}

    async def after(self, work: Task, context: Context) -> list[Task]:
        if not isinstance(work, AttemptTask) or not (await context.settings()).config.issues:
            return []
        for run in await context.store.attempts(work.run):
            has_a_say = run.attempt == work.attempt and run.outcome in ("passed", "failed")
            if has_a_say and run.trusted:
                is_default = run.branch == (await context.github.info()).default_branch
                return [KeepIssue(workflow=run.workflow_id)] if is_default else []
        return []

    async def add_to(
        self, head: CommitState, pull: int, context: Context
    ) -> tuple[CommitState, list[Task]]:
        """The operator's log is not where a repository's owner would look."""
        if (await context.settings()).config.issues:
            granted = await context.github.granted_permissions()
            if granted and granted.get("issues") != "write":
                head = replace(head, notes=(*head.notes, _NO_PERMISSION))
        return head, []

    async def _keep(self, work: KeepIssue, context: Context) -> list[Task]:
        if not (await context.settings()).config.issues:
            return []
        try:
            is_whole = await Keeper(context, work.workflow, await self._login()).keep()
        except (Forbidden, Gone) as error:
            log.warning("the workflow's issue cannot be kept", error=str(error))
            return []
        return [] if is_whole else work.again_after(context.delays.ask_again)
