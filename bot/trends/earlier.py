"""How each workflow stood on the default branch when the period began.

A workflow that failed a month ago and has not run since is still red, so the period's own runs do
not say which workflows to ask about.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import NamedTuple

from bot.github import GitHubError, Repository, WorkflowRun
from bot.github.models import Workflow
from bot.github.session import PAGE_SIZE
from bot.trends.budget import Budget, Stopped
from bot.trends.listing import began
from bot.trends.reading import Reader, ReadRun, result_of
from bot.triage.recording import TRUSTED_EVENTS, is_trusted

MOST_READ = 20
"""Of one workflow and event, in search of a run that passed or failed."""


class _Row(NamedTuple):
    """One workflow's runs for one event, newest first."""

    workflow: int
    runs: Sequence[WorkflowRun]
    has_more: bool


@dataclass(slots=True)
class LookBack:
    github: Repository
    budget: Budget
    branch: str
    workflows: dict[int, Workflow] | None = None
    """None unless GitHub listed them."""
    unknown: set[int] = field(default_factory=set)
    """The workflows whose last result before the period could not be found out."""
    _rows: list[_Row] = field(default_factory=list)

    async def list_workflows(self) -> None:
        try:
            listed = await self.budget.spend(self.github.workflows)
        except (Stopped, GitHubError):
            return
        self.workflows = {workflow.id: workflow for workflow in listed}

    def is_retired(self, workflow: int) -> bool:
        """It is deleted or disabled, so its last failure keeps nothing red."""
        if self.workflows is None:
            return False
        return workflow not in self.workflows or self.workflows[workflow].state != "active"

    async def list_runs(self, workflows: Iterable[int], since: datetime) -> None:
        for workflow in workflows:
            try:
                self._rows += await self._rows_of(workflow, since)
            except (Stopped, GitHubError):
                self.unknown.add(workflow)

    async def last_results(self, reader: Reader) -> list[ReadRun]:
        """Only its jobs tell whether a run timed out, or failed through a job under `skip`."""
        found = []
        for row in self._rows:
            is_unsure = row.has_more or len(row.runs) > MOST_READ
            for run in row.runs[:MOST_READ]:
                [read] = await reader.read([run], lambda *_: None)
                if read.has_result or read.missed:
                    found.append(read)
                    is_unsure = not read.has_result
                    break
            if is_unsure:
                self.unknown.add(row.workflow)
        return found

    async def _rows_of(self, workflow: int, since: datetime) -> list[_Row]:
        """One call serves both events, unless other runs fill its page."""
        ask = partial(self.github.runs_before, since, workflow, self.branch)
        mixed, rows = await self.budget.spend(ask), []
        for event in TRUSTED_EVENTS:
            page = mixed
            if len(page) == PAGE_SIZE and not any(map(result_of, self._own(page, event, since))):
                page = await self.budget.spend(partial(ask, event))
            rows.append(_Row(workflow, self._own(page, event, since), len(page) == PAGE_SIZE))
        return rows

    def _own(self, runs: Iterable[WorkflowRun], event: str, since: datetime) -> list[WorkflowRun]:
        """A fork's branch can have the same name, and a filtered listing can be out of order."""
        alike = (run for run in runs if (run.head_branch, run.event) == (self.branch, event))
        earlier = (run for run in alike if is_trusted(run) and began(run) < since)
        return sorted(earlier, key=lambda run: (began(run), run.id), reverse=True)
