"""The period's runs and pull requests, as GitHub lists them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from bot.github import GitHubError, RateLimited, WorkflowRun
from bot.github.models import DatedPull, Workflow
from bot.github.session import PAGE_SIZE
from bot.trends.budget import NO_ANSWER, CallBudget, ReadingStopped
from bot.trends.model import PullHit
from bot.triage.analyse.links import queued_pull
from bot.triage.context import Context
from bot.triage.records import MERGE_QUEUE, PULL_TARGET
from bot.triage.workflow_names import with_workflow_name

MAX_RUNS = 20_000
MAX_PULLS = 5_000
USUAL_RETENTION = timedelta(days=90)
"""GitHub deletes runs after this time. A repository can set less, and a private one more."""
EPOCH = datetime.fromtimestamp(0, UTC)

_DELETED = (
    "GitHub lists none, and the run numbers show that some were deleted, as all are after the"
    " retention period"
)


@dataclass(slots=True)
class RunListing:
    since: datetime
    """The period's start. It is later than was asked for if the listing was cut short."""
    runs: list[WorkflowRun] = field(default_factory=list)
    """The period's runs, newest first."""
    cut_short_reason: str = ""
    """A clause that says why the listing was cut short, or empty if it was not."""
    older: list[WorkflowRun] = field(default_factory=list)
    """The few runs from before the period that were listed too."""
    has_every_run: bool = False
    """Whether the listing went on to the oldest run that GitHub still has."""
    may_lack_its_start: bool = False
    """Whether runs from the start of the period that was asked for may have been deleted."""

    def count_deleted_runs(self) -> Counter[int]:
        """Count, by workflow id, the run numbers missing just before a run of the period."""
        numbered = sorted({(run.workflow_id, run.number) for run in (*self.runs, *self.older)})
        in_period = {(run.workflow_id, run.number) for run in self.runs}
        missing: Counter[int] = Counter()
        for (workflow_id, number), (next_workflow_id, next_number) in pairwise(numbered):
            gap = next_number - number - 1
            if gap and next_workflow_id == workflow_id and (workflow_id, next_number) in in_period:
                missing[workflow_id] += gap
        return missing


def creation_time(run: WorkflowRun) -> datetime:
    return run.created_at or EPOCH


async def list_runs(
    context: Context, since: datetime, budget: CallBudget, progress: Callable[[int], None]
) -> RunListing:
    """List the runs created since a time. Raise GitHubError only if none could be listed."""
    in_period: dict[int, WorkflowRun] = {}
    listing = RunListing(since)
    older_in_a_row = 0
    try:
        async with aclosing(context.github.all_runs()) as runs:
            async for run in runs:
                if creation_time(run) < since:
                    listing.older.append(run)
                    older_in_a_row += 1
                    # GitHub promises no order, so one old run does not end the period.
                    if older_in_a_row == PAGE_SIZE // 2:
                        break
                    continue
                older_in_a_row = 0
                in_period[run.id] = run
                progress(len(in_period))
                if len(in_period) == MAX_RUNS:
                    listing.cut_short_reason = f"the limit is {MAX_RUNS:,} runs"
                    break
                if len(in_period) % PAGE_SIZE == 0:
                    budget.check()
            else:
                listing.has_every_run = True
    except ReadingStopped:
        listing.cut_short_reason = budget.stop_reason
    except GitHubError as error:
        if not in_period:
            raise
        if isinstance(error, RateLimited):
            budget.stop_for_rate_limit(error)
        listing.cut_short_reason = budget.stop_reason or NO_ANSWER
    listing.runs = sorted(
        in_period.values(), key=lambda run: (creation_time(run), run.id), reverse=True
    )
    if listing.has_every_run and not listing.older:
        _allow_for_retention(listing)
    if listing.cut_short_reason:
        listing.since = creation_time(listing.runs[-1])
    return listing


def _allow_for_retention(listing: RunListing) -> None:
    """Mark a listing that ends within the period, if GitHub may have deleted earlier runs.

    Only an admin's token can read the retention setting. But a workflow's runs are numbered from
    1, so the numbers prove a deletion, unless a workflow has lost all of its runs.
    """
    workflows = {run.workflow_id for run in listing.runs}
    workflows_with_first_run = {run.workflow_id for run in listing.runs if run.number <= 1}
    if workflows - workflows_with_first_run:
        listing.cut_short_reason = _DELETED
    exceeds_retention = datetime.now(UTC) - listing.since > USUAL_RETENTION + timedelta(days=1)
    if listing.cut_short_reason or exceeds_retention or not workflows:
        listing.may_lack_its_start = True


async def workflows_of(
    context: Context,
    runs: Sequence[WorkflowRun],
    listed: Mapping[int, Workflow],
    budget: CallBudget,
) -> list[Workflow]:
    """Return the listed workflows, and the other workflows of these runs under their latest names.

    With `run-name`, a run has its title in place of that name, so such runs are used last.
    """
    workflows = dict(listed)
    named_runs = [run for run in runs if run.name != run.title]
    titled_runs = [run for run in runs if run.name == run.title]
    for run in (*named_runs, *titled_runs):
        if run.workflow_id not in workflows:
            name = run.path if run.name == run.title else run.name
            with suppress(ReadingStopped, GitHubError):
                budget.check()
                renamed = await with_workflow_name(context, run)
                if renamed is not run:
                    name = renamed.name
            workflows[run.workflow_id] = Workflow(id=run.workflow_id, name=name, path=run.path)
    return list(workflows.values())


class PullFinder:
    """Finds a run's pull request by its branch, since a run names no closed one, nor a fork's."""

    def __init__(self, url: str, default_branch: str) -> None:
        self._url = url
        self._default_branch = default_branch
        self._by_branch: dict[tuple[int | None, str], list[DatedPull]] = defaultdict(list)
        self.is_complete = True

    async def load(self, context: Context, since: datetime, budget: CallBudget) -> None:
        """List the pull requests that were updated since a time, as far as the budget allows."""
        count = 0
        try:
            budget.check()
            async with aclosing(context.github.all_pulls()) as pulls:
                async for pull in pulls:
                    if pull.updated_at and pull.updated_at < since:
                        return
                    self._by_branch[pull.head_repository_id, pull.head_ref].append(pull)
                    count += 1
                    if count == MAX_PULLS:
                        raise ReadingStopped
                    budget.check()
        except (ReadingStopped, GitHubError):
            self.is_complete = False

    def pull_of(self, run: WorkflowRun) -> PullHit | None:
        branch = run.head_branch or ""
        if run.event == MERGE_QUEUE:
            number = queued_pull(run)
            return None if number is None else self._pull_with_number(number)
        is_pull_event = run.event in ("pull_request", PULL_TARGET)
        is_push_to_other_branch = run.event == "push" and branch != self._default_branch
        if not is_pull_event and not is_push_to_other_branch:
            return None
        # A branch's name can be used again, once its pull request is closed.
        numbers = [
            pull.number
            for pull in self._by_branch.get((run.head_repository_id, branch), [])
            if not pull.closed_at or pull.closed_at >= creation_time(run)
        ]
        if not numbers:
            numbers = [pull.number for pull in run.pulls]
        if numbers:
            return self._pull_with_number(min(numbers))
        if is_pull_event:
            return PullHit(None, f"{run.head_owner or ''}:{branch}", "")
        return None

    def _pull_with_number(self, number: int) -> PullHit:
        return PullHit(number, "", f"{self._url}/pull/{number}")
