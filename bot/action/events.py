"""Handling the runner's event: decide what it asks for, do that, and return the step's result."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from bot.action.delays import DEFAULT_DELAYS, ActionDelays
from bot.action.issues import actions_login, tasks_for_outdated_issues
from bot.action.postscripts import ActionPostscripts
from bot.action.reporter import EventReporter
from bot.action.result import StepResult
from bot.action.runner import Runner
from bot.action.saved import is_forgotten
from bot.action.shortcuts import ReportShortcuts, event_run_and_siblings
from bot.action.store import ActionStore
from bot.action.token_monitor import TokenMonitor
from bot.action.writers import WorkflowWriter
from bot.config import LoadedConfig
from bot.explain.calls import CallsInMemory
from bot.explain.extension import ExplainExtension
from bot.explain.settings import ModelSettings
from bot.github import GitHubError, Repository, TokenClient, WorkflowRun
from bot.github.errors import NOT_PERMITTED
from bot.github.quota import RESERVE
from bot.issues import IssuesExtension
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

_UNSUPPORTED_EVENT = (
    "whyred acts on completed runs (workflow_run), commands (issue_comment) and schedule."
)


async def handle(
    runner: Runner,
    model: ModelSettings,
    warn: Callable[[str], None],
    delays: ActionDelays = DEFAULT_DELAYS,
) -> StepResult:
    """Handle the runner's event, and return the step's result. Raises MalformedEvent.

    An error from GitHub is not raised. It is passed to `warn` and appended to the summary.
    """
    is_triage_event = runner.event in ("workflow_run", "issue_comment")
    task = None
    if is_triage_event:
        task = next(iter(tasks_for(runner.event, runner.payload)), None)
    with Scanner() as scanner:
        monitor = TokenMonitor(scanner)
        async with TokenClient(
            runner.token,
            runner.api_url,
            patience=delays.patience,
            observer=monitor,
            reserve=RESERVE,
            # Trends never repeat a request, so their many pages are not worth caching.
            asks_once=is_triage_event,
        ) as client:
            github = client.repository(runner.repository)
            handler = _EventHandler(runner, model, github, ProcessState(scanner), delays)
            try:
                result = await handler.dispatch(task)
            except GitHubError as error:
                result = StepResult("error")
                handler.errors.append(error)
    warnings = _warnings_for(handler.errors, monitor.permissions_warning)
    for warning in warnings:
        warn(warning)
    return replace(result, summary=paragraphs(result.summary, *warnings))


def _warnings_for(errors: Sequence[GitHubError], permissions_warning: str) -> list[str]:
    """Return each warning once. The one about permissions stands for the errors that it covers."""
    warnings = [permissions_warning] if permissions_warning else []
    for error in errors:
        if not (permissions_warning and NOT_PERMITTED in error.reason):
            warnings.append(
                f"GitHub did not do all that was asked: {error}. `/whyred` tries again."
            )
    return list(dict.fromkeys(warnings))


class _EventHandler:
    def __init__(
        self,
        runner: Runner,
        model: ModelSettings,
        github: Repository,
        process: ProcessState,
        delays: ActionDelays,
    ) -> None:
        self.errors: list[GitHubError] = []
        self._runner = runner
        self._model = model
        self._github = github
        self._patience = delays.patience
        self._store = ActionStore(github)
        self._context = Context(
            github=github,
            store=self._store,
            process=process,
            writer=WorkflowWriter(),
            delays=delays.triage,
            may_retry=True,
        )

    async def dispatch(self, task: Task | None) -> StepResult:
        runner = self._runner
        if runner.event in ("schedule", "workflow_dispatch"):
            return await self._report_trends()
        if isinstance(task, AnalyseRun):
            return await self._handle_completed_run(task)
        if isinstance(task, RunCommand):
            return await self._handle_command(task)
        if runner.event == "issue_comment":
            return StepResult("skipped", "This is no new command on a pull request.")
        return StepResult("skipped", _UNSUPPORTED_EVENT)

    async def _handle_command(self, command: RunCommand) -> StepResult:
        by_writer = await counts_as_writer(self._context, command.login, command.name)
        if not (by_writer or command.by_author):
            return StepResult("skipped", "Only the author and writers can give commands.")
        if by_writer and command.name == "forget":
            # Taking down a leaked secret matters more than leaving calls for other workflows.
            self._github.release_reserve()
        reporter = await self._make_reporter()
        return await reporter.run_command(command)

    async def _handle_completed_run(self, task: AnalyseRun) -> StepResult:
        runner, github = self._runner, self._github
        with raising_malformed_event(runner.event):
            run = WorkflowRun.model_validate(runner.payload["workflow_run"])
        if runner.workflow in (run.path, task.workflow or run.name):
            return StepResult("skipped", "whyred does not report on its own runs.")

        sha = run.head_sha
        # A run for `pull_request_target` may carry the base's commit.
        if run.event == PULL_TARGET and (links := await self._links_of(run)):
            sha = links[0].head_sha
        runs = await event_run_and_siblings(github, run, sha, runner.workflow)

        is_on_default_branch = self._is_on_default_branch(run)
        issue_tasks: list[Task] = []
        if is_on_default_branch and (await self._context.load_config()).config.issues:
            issue_tasks = await tasks_for_outdated_issues(github, runs, run.head_branch or "")
        # A failure on the default branch may add to an issue that is open.
        failed_on_default_branch = is_on_default_branch and run.conclusion in FAILED
        may_take_shortcut = not (issue_tasks or failed_on_default_branch)

        shortcuts = ReportShortcuts(self._context, runs, sha)
        if may_take_shortcut and (result := await shortcuts.result_if_already_reported()):
            return result
        pull_numbers = [link.pull for link in await self._links_of(run)]
        if run.event.startswith("pull_request") and not pull_numbers:
            return StepResult("skipped", "The run's pull request is not open.")
        if may_take_shortcut and (result := await shortcuts.result_if_nothing_new(pull_numbers)):
            return result
        reporter = await self._make_reporter()
        return await reporter.report_run(task, sha, pull_numbers, issue_tasks)

    async def _report_trends(self) -> StepResult:
        # No cache is passed, because `/whyred forget` could not delete from it.
        github, own_workflow = self._github, self._runner.workflow
        trends = await gather(
            github, besides=own_workflow, is_forgotten=partial(is_forgotten, github)
        )
        return StepResult(
            "skipped", "The trends are in the job's summary.", render_markdown(trends)
        )

    async def _links_of(self, run: WorkflowRun) -> list[Link]:
        """Return the links from a run to its pull requests."""
        # A pull request from the default branch is no fork's, so the run would name it.
        if self._is_on_default_branch(run) and not run.pulls:
            return []
        return await links_for(self._github, run)

    def _is_on_default_branch(self, run: WorkflowRun) -> bool:
        return run.event in TRUSTED_EVENTS and run.head_branch == self._runner.default_branch

    async def _make_reporter(self) -> EventReporter:
        settings = self._skipping_own_workflow(await self._context.load_config())
        calls = CallsInMemory(self._store.model_calls)
        extensions = ExplainExtension(self._model, lambda _: calls), IssuesExtension(actions_login)
        context = replace(self._context, config=settings, extensions=extensions)
        return EventReporter(
            context,
            self._store,
            ActionPostscripts(self._github, self._store, self._runner.workflow),
            self.errors,
            patience=self._patience,
            default_branch=self._runner.default_branch,
            has_model=bool(self._model.explain_url) and settings.config.explain != "off",
        )

    def _skipping_own_workflow(self, settings: LoadedConfig) -> LoadedConfig:
        """Return the settings with whyred's workflow added to `skip.workflows`.

        Its runs are listed on the default branch's commit, and the present one has not ended.
        """
        config = settings.config
        workflows = tuple(config.skip.workflows)
        if self._runner.workflow:
            workflows += (self._runner.workflow,)
        skip = config.skip.model_copy(update={"workflows": workflows})
        return replace(settings, config=config.model_copy(update={"skip": skip}))
