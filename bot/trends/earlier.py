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
from bot.trends.attempts import RESULTS, RunWithAttempts, listed_outcome
from bot.trends.budget import CallBudget, ReadingStopped
from bot.trends.listing import creation_time
from bot.trends.reading import RunReader
from bot.triage.recording import TRUSTED_EVENTS, is_trusted

MAX_RUNS_SEARCHED = 20
"""How many runs of one workflow and event are read in search of one that passed or failed."""


class _EarlierRuns(NamedTuple):
    """One workflow's runs for one event before the period, newest first."""

    workflow_id: int
    runs: Sequence[WorkflowRun]
    has_more: bool


@dataclass(slots=True)
class LookBack:
    """Finds the last results before the period. Call `list_runs` before `last_results`."""

    github: Repository
    budget: CallBudget
    branch: str
    workflows: dict[int, Workflow] | None = None
    """The repository's workflows by id, or None if GitHub has not listed them."""
    unknown_workflows: set[int] = field(default_factory=set)
    """The ids of the workflows whose last result before the period could not be found out."""
    _earlier_runs: list[_EarlierRuns] = field(default_factory=list)

    async def list_workflows(self) -> None:
        try:
            listed = await self.budget.spend(self.github.workflows)
        except (ReadingStopped, GitHubError):
            return
        self.workflows = {workflow.id: workflow for workflow in listed}

    def is_retired(self, workflow_id: int) -> bool:
        """Tell whether a workflow is deleted or disabled, so that it keeps nothing red."""
        if self.workflows is None:
            return False
        return workflow_id not in self.workflows or self.workflows[workflow_id].state != "active"

    async def list_runs(self, workflow_ids: Iterable[int], since: datetime) -> None:
        for workflow_id in workflow_ids:
            try:
                self._earlier_runs += await self._list_by_event(workflow_id, since)
            except (ReadingStopped, GitHubError):
                self.unknown_workflows.add(workflow_id)

    async def last_results(self, reader: RunReader) -> list[RunWithAttempts]:
        """Return the last run with a result, or that could not be read, per workflow and event.

        The runs have to be read, because only its jobs show whether a run timed out, or failed
        through a job that the config skips.
        """
        results = []
        for earlier in self._earlier_runs:
            is_unknown = earlier.has_more or len(earlier.runs) > MAX_RUNS_SEARCHED
            for run in earlier.runs[:MAX_RUNS_SEARCHED]:
                [entry] = await reader.read([run])
                if entry.has_result or entry.is_incomplete:
                    results.append(entry)
                    is_unknown = not entry.has_result
                    break
            if is_unknown:
                self.unknown_workflows.add(earlier.workflow_id)
        return results

    async def _list_by_event(self, workflow: int, since: datetime) -> list[_EarlierRuns]:
        """List a workflow's earlier pushes and scheduled runs.

        One call serves both events, unless other runs fill its page.
        """
        ask = partial(self.github.runs_before, since, workflow, self.branch)
        page_of_all_events = await self.budget.spend(ask)
        by_event = []
        for event in TRUSTED_EVENTS:
            page = page_of_all_events
            runs = self._matching_runs(page, event, since)
            has_result = any(listed_outcome(run) in RESULTS for run in runs)
            if len(page) == PAGE_SIZE and not has_result:
                page = await self.budget.spend(partial(ask, event))
                runs = self._matching_runs(page, event, since)
            by_event.append(_EarlierRuns(workflow, runs, has_more=len(page) == PAGE_SIZE))
        return by_event

    def _matching_runs(
        self, runs: Iterable[WorkflowRun], event: str, since: datetime
    ) -> list[WorkflowRun]:
        """Return the branch's own runs for an event before `since`, newest first.

        A fork's branch can have the same name, and a filtered listing can be out of order.
        """
        on_branch = (run for run in runs if (run.head_branch, run.event) == (self.branch, event))
        earlier = (run for run in on_branch if is_trusted(run) and creation_time(run) < since)
        return sorted(earlier, key=lambda run: (creation_time(run), run.id), reverse=True)
