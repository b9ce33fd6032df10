"""`issues: true`, for the App and the Action: deciding when a workflow's issue is updated."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

import structlog

from bot.github import Forbidden, Gone
from bot.issues.keeper import IssueKeeper
from bot.report.state import CommitState
from bot.triage.context import Context, Extension, UseCase
from bot.triage.tasks import AttemptTask, Task

log = structlog.get_logger(__name__)

_NO_PERMISSION = (
    "whyred cannot keep the issues that its config asks for: the App may not write issues."
)


class KeepIssue(Task):
    """Open, update or close the issue of a workflow."""

    kind = "issue"

    workflow: int

    @property
    def subject(self) -> str:
        return f"issue/{self.workflow}"


class IssuesExtension(Extension):
    def __init__(self, login: Callable[[], Awaitable[str]]) -> None:
        """`login` returns the author of our issues. The marker is no proof: anyone can paste it."""
        self._login = login

    def use_cases(self) -> Mapping[type[Task], UseCase]:
        return {KeepIssue: self._keep}

    async def after(self, task: Task, context: Context) -> list[Task]:
        if not isinstance(task, AttemptTask) or not (await context.load_config()).config.issues:
            return []
        for run in await context.store.attempts(task.run):
            has_result = run.attempt == task.attempt and run.outcome in ("passed", "failed")
            if has_result and run.trusted:
                is_default = run.branch == (await context.github.info()).default_branch
                return [KeepIssue(workflow=run.workflow_id)] if is_default else []
        return []

    async def add_to(
        self, commit: CommitState, pull: int, context: Context
    ) -> tuple[CommitState, list[Task]]:
        """Note a missing permission in the comment, as a repository's owner sees no server log."""
        if (await context.load_config()).config.issues:
            granted = await context.github.granted_permissions()
            if granted and granted.get("issues") != "write":
                commit = replace(commit, notes=(*commit.notes, _NO_PERMISSION))
        return commit, []

    async def _keep(self, task: KeepIssue, context: Context) -> list[Task]:
        if not (await context.load_config()).config.issues:
            return []
        try:
            is_complete = await IssueKeeper(context, task.workflow, await self._login()).keep()
        except (Forbidden, Gone) as error:
            log.warning("the workflow's issue cannot be kept", error=str(error))
            return []
        return [] if is_complete else task.again_after(context.delays.ask_again)
