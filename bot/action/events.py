"""From the runner's event to its outcome."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bot.action.allowance import Allowance
from bot.action.delays import DEFAULT_DELAYS, ActionDelays
from bot.action.issues import issues_behind, login
from bot.action.memory import ActionStore
from bot.action.outcome import Outcome
from bot.action.postscripts import ActionPostscripts
from bot.action.quiet import Quiet, runs_beside
from bot.action.runner import Runner
from bot.action.saved import is_forgotten
from bot.action.turn import Turn
from bot.action.writers import WorkflowWriter
from bot.explain.calls import CallsInMemory
from bot.explain.extension import Explaining
from bot.explain.settings import ModelSettings
from bot.github import Client, GitHubError, Repository, WorkflowRun
from bot.github.errors import NOT_PERMITTED
from bot.github.quota import RESERVE
from bot.issues import Issues
from bot.report.text import paragraphs
from bot.trends import gather, render_markdown
from bot.triage.analyse.links import links_for
from bot.triage.commands.run import counts_as_writer
from bot.triage.context import Context, ProcessState
from bot.triage.events import raising_malformed_event, tasks_for
from bot.triage.fetch.scanner import Scanner
from bot.triage.recording import FAILED, TRUSTED_EVENTS
from bot.triage.records import PULL_TARGET, Link
from bot.triage.tasks import AnalyseRun, RunCommand, Task

_ELSEWHERE = "whyred acts on completed runs (workflow_run), commands (issue_comment) and schedule."


async def handle(
    runner: Runner,
    model: ModelSettings,
    warn: Callable[[str], None],
    delays: ActionDelays = DEFAULT_DELAYS,
) -> Outcome:
    """Raises MalformedEvent. Trouble with GitHub is told to `warn`, and under the summary."""
    is_heard = runner.event in ("workflow_run", "issue_comment")
    work = next(iter(tasks_for(runner.event, runner.payload) if is_heard else ()), None)
    with Scanner() as scanner:
        allowance = Allowance(scanner)
        async with Client(
            runner.token,
            runner.api_url,
            patience=delays.patience,
            observer=allowance,
            reserve=RESERVE,
            # Trends ask nothing twice, and their many pages are not worth keeping.
            asks_once=is_heard,
        ) as client:
            event = _Event(
                runner, model, client.repository(runner.repository), ProcessState(scanner), delays
            )
            try:
                outcome = await event.outcome(work)
            except GitHubError as error:
                outcome = Outcome("error")
                event.troubles.append(error)
    problems = [allowance.complaint] + [
        f"GitHub did not do all that was asked: {error}. `/whyred` tries again."
        for error in event.troubles
        if not (allowance.complaint and NOT_PERMITTED in error.reason)
    ]
    problems = list(dict.fromkeys(filter(None, problems)))
    for problem in problems:
        warn(problem)
    return replace(outcome, summary=paragraphs(outcome.summary, *problems))


class _Event:
    def __init__(
        self,
        runner: Runner,
        model: ModelSettings,
        github: Repository,
        shared: ProcessState,
        delays: ActionDelays,
    ) -> None:
        self.troubles: list[GitHubError] = []
        self._runner = runner
        self._model = model
        self._github = github
        self._patience = delays.patience
        self._memory = memory = ActionStore(github)
        self._context = Context(
            github=github,
            store=memory,
            process=shared,
            writer=WorkflowWriter(),
            delays=delays.triage,
        )

    async def outcome(self, work: Task | None) -> Outcome:
        runner = self._runner
        if runner.event in ("schedule", "workflow_dispatch"):
            return await self._trends()
        if isinstance(work, AnalyseRun):
            return await self._run_ended(work)
        if isinstance(work, RunCommand):
            return await self._command_given(work)
        if runner.event == "issue_comment":
            return Outcome("skipped", "This is no new command on a pull request.")
        return Outcome("skipped", _ELSEWHERE)

    async def _command_given(self, order: RunCommand) -> Outcome:
        by_writer = await counts_as_writer(self._context, order.login, order.name)
        if not (by_writer or order.by_author):
            return Outcome("skipped", "Only the author and writers can give commands.")
        if by_writer and order.name == "forget":
            # Taking a leaked secret down comes before other workflows' calls.
            self._github.release_reserve()
        return await (await self._turn()).after_command(order)

    async def _run_ended(self, work: AnalyseRun) -> Outcome:
        runner, github = self._runner, self._github
        with raising_malformed_event(runner.event):
            run = WorkflowRun.model_validate(runner.payload["workflow_run"])
        if runner.workflow in (run.path, work.workflow or run.name):
            return Outcome("skipped", "whyred does not report on its own runs.")
        targeted = await self._links(run) if run.event == PULL_TARGET else []
        sha = targeted[0].head_sha if targeted else run.head_sha
        runs, issues = await runs_beside(github, run, sha, runner.workflow), []
        if self._is_of_the_default_branch(run) and (await self._context.settings()).config.issues:
            issues = await issues_behind(github, runs, run.head_branch or "")
        # A failure on the default branch may add to an issue that is open.
        breaks_the_default = self._is_of_the_default_branch(run) and run.conclusion in FAILED
        is_quiet = not (issues or breaks_the_default)
        quiet = Quiet(self._context, runs, sha)
        if is_quiet and (outcome := await quiet.reported_already()):
            return outcome
        numbers = [link.pull for link in await self._links(run)]
        if run.event.startswith("pull_request") and not numbers:
            return Outcome("skipped", "The run's pull request is not open.")
        if is_quiet and (outcome := await quiet.nothing_new(numbers)):
            return outcome
        return await (await self._turn()).after_run(work, sha, numbers, issues)

    async def _trends(self) -> Outcome:
        # It takes no cache, which `forget` could not reach.
        github, own = self._github, self._runner.workflow
        trends = await gather(github, besides=own, is_forgotten=partial(is_forgotten, github))
        return Outcome("skipped", "The trends are in the job's summary.", render_markdown(trends))

    async def _links(self, run: WorkflowRun) -> list[Link]:
        """A pull request from the default branch is this repository's, so the run names it."""
        is_unnamed = self._is_of_the_default_branch(run) and not run.pulls
        return [] if is_unnamed else await links_for(self._github, run)

    def _is_of_the_default_branch(self, run: WorkflowRun) -> bool:
        return run.event in TRUSTED_EVENTS and run.head_branch == self._runner.default_branch

    async def _turn(self) -> Turn:
        settings = await self._context.settings()
        # Its own runs are listed on the default branch's commit, and one of them is still going.
        config, own = settings.config, filter(None, [self._runner.workflow])
        skip = config.skip.model_copy(update={"workflows": (*config.skip.workflows, *own)})
        settings = replace(settings, config=config.model_copy(update={"skip": skip}))
        calls = CallsInMemory(self._memory.model_calls)
        extensions = Explaining(self._model, lambda _: calls), Issues(login)
        context = replace(self._context, config=settings, extensions=extensions)
        return Turn(
            context,
            self._memory,
            ActionPostscripts(self._github, self._memory, self._runner.workflow),
            self.troubles,
            patience=self._patience,
            default_branch=self._runner.default_branch,
            has_model=bool(self._model.explain_url) and config.explain != "off",
        )
