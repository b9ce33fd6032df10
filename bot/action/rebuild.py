"""Rebuilding, from GitHub, what the App would have stored about a commit or a pull request."""

from contextlib import suppress

from bot.action.store import ActionStore, ran_on_branch_of
from bot.action.thread import CommentThread, read_thread
from bot.github import Forbidden, Gone, NotFound, Pull, WorkflowRun
from bot.triage.analyse.analysis import analyse_attempt
from bot.triage.analyse.plan import forgotten_jobs_carried_over
from bot.triage.catch_up import catch_up
from bot.triage.context import Context
from bot.triage.load.survey import load_survey
from bot.triage.recording import FAILED, is_finished, is_trusted
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, RunRecord
from bot.triage.state.survey import Survey

MAX_PULLS_PER_BRANCH = 3
"""How many of a branch's latest pull requests are searched for a `forget`."""


class StoreRebuilder:
    """Fills the store from saved check runs and comments, and analyses the runs that they lack."""

    def __init__(self, context: Context, store: ActionStore, *, has_model: bool) -> None:
        self._context = context
        self._store = store
        self._has_model = has_model
        self._surveys: dict[str, Survey] = {}
        self._earlier_red_commits: dict[int, str | None] = {}
        """For each pull request, the earlier commit with failures that have not passed since."""

    async def load_commit(self, sha: str) -> Survey:
        """Load a commit's failures, and the last result before each workflow's latest re-run."""
        if sha in self._surveys:
            return self._surveys[sha]
        store = self._store
        await store.restore(sha, await self._context.load_config())
        if outage := store.restore_errors.get(sha):
            # Any failure but this event's own may have been reported and then forgotten. Without
            # the saved state that is unknown, so it must not be read again.
            suspects = (await load_survey(self._context, sha)).possibly_failed_runs()
            if any((run.id, run.attempt) not in store.analysed_attempts for run in suspects):
                raise outage
        survey = await catch_up(self._context, sha, running=False, done=store.analysed_attempts)
        self._surveys[sha] = survey
        latest_ids = {standing.latest.id for standing in survey.standings}
        for run in survey.live:
            if run.id in latest_ids:
                await self._load_earlier_attempts(run)
        return survey

    async def restore_red_commits(self, pull: Pull, thread: CommentThread) -> None:
        """Restore every commit whose failures the report has shown, for `forget` to find."""
        red_commits = thread.stamp.red_commits if thread.stamp else ()
        for sha in (pull.head_sha, *red_commits):
            await self._store.restore(sha, await self._context.load_config())

    async def load_pull(self, pull: Pull) -> CommentThread:
        """Load a pull request's head, its comments, and the earlier failures still shown."""
        # The logs come first, so that a command that is given while they are read still counts.
        survey = await self.load_commit(pull.head_sha)
        thread = await read_thread(self._context, pull)

        red_sha = self._earlier_red_commits.get(pull.number)
        if not red_sha:
            red_sha = await self._red_commit_from_stamp(pull, thread, survey)
        red_sha = await self._load_cited_runs(pull, thread, survey) or red_sha
        is_unknown = pull.number not in self._earlier_red_commits and not thread.watches_no_workflow
        if not red_sha and is_unknown and thread.reports and not survey.failures:
            red_sha = await self._red_commit_from_branch(pull, survey)
        self._earlier_red_commits[pull.number] = red_sha

        self._store.save_thread(pull, thread, red_sha)
        await self._apply_forget(pull, thread)
        return thread

    async def apply_forgets_of_other_pulls(self, sha: str, default_branch: str | None) -> None:
        """Obey a `forget` on a pull request with this commit that is closed or not the event's."""
        github = self._context.github
        failures = {run.id: run for run in await self._store.runs_at(sha) if run.is_red}
        pulls: dict[int, Pull] = {}
        for run in self._surveys[sha].live:
            if run.id not in failures:
                continue
            numbers = {link.pull for link in failures[run.id].links}
            is_on_default_branch = is_trusted(run) and run.head_branch == default_branch
            with suppress(Forbidden, NotFound):
                for number in numbers - self._store.threads.keys():
                    pulls[number] = await github.pull(number)
                if not (numbers or is_on_default_branch) and run.head_owner and run.head_branch:
                    listed = await github.pulls_from(run.head_owner, run.head_branch, closed=True)
                    from_branch = [pull for pull in listed if ran_on_branch_of(pull, run)]
                    pulls |= {pull.number: pull for pull in from_branch[:MAX_PULLS_PER_BRANCH]}
        for pull in pulls.values():
            await self._apply_forget(pull, await read_thread(self._context, pull))

    async def current_survey(self, subject: Pull | str) -> Survey:
        """Survey a loaded pull request or commit again, with all that has been read since."""
        sha = subject if isinstance(subject, str) else subject.head_sha
        return await load_survey(self._context, subject, live=self._surveys[sha].live)

    async def _load_earlier_attempts(self, run: WorkflowRun) -> None:
        """Go back to an attempt with a result, as a cancelled re-run leaves a failure standing."""
        for attempt in reversed(range(1, run.attempt)):
            is_analysed = (run.id, attempt) in self._store.analysed_attempts
            if not is_analysed and (earlier := await self._fetch_run(run.id, attempt)):
                await analyse_attempt(self._context, earlier)
            record = self._store.runs.get((run.id, attempt))
            if record is None or record.outcome != "silent":
                return

    async def _apply_forget(self, pull: Pull, thread: CommentThread) -> None:
        """Drop from the store the findings that the thread's last `forget` covers."""
        if thread.forgotten_at is None:
            return
        for run in list(self._store.runs.values()):
            if not _ran_on_base_of(pull, run) and await self._had_failed_by(
                run, thread.forgotten_at
            ):
                self._store.mark_forgotten(run)
        for run in list(self._store.runs.values()):
            for job in forgotten_jobs_carried_over(run, await self._store.attempts(run.id)):
                await self._store.save_job(run, job)

    async def _red_commit_from_stamp(
        self, pull: Pull, thread: CommentThread, survey: Survey
    ) -> str | None:
        """Restore the commit that the report was last red on, and return it if it is still shown.

        The stamp could be forged, so it only says where to look. The state that is saved there
        says which pull request the failures belong to.
        """
        stamp = thread.stamp
        if stamp is None or stamp.last_red in ("", pull.head_sha):
            return None
        awaited_workflows: set[int] = set()
        if not survey.failures:
            awaited_workflows = set(stamp.watched) - survey.passed_workflow_ids
        # The model's replies about the earlier commit are saved there, and may serve again.
        wants_model_calls = bool(survey.failures) and self._has_model
        if not (awaited_workflows or wants_model_calls):
            return None
        await self._store.restore(stamp.last_red, await self._context.load_config())
        stored = await self._store.runs_at(stamp.last_red)
        linked = [run for run in stored if pull.number in {link.pull for link in run.links}]
        failures = [run for run in linked if run.is_red and run.workflow_id in awaited_workflows]
        if any((run.id, run.attempt) not in self._store.analysed_attempts for run in failures):
            await self.load_commit(stamp.last_red)
        return stamp.last_red if failures else None

    async def _load_cited_runs(
        self, pull: Pull, thread: CommentThread, survey: Survey
    ) -> str | None:
        """Analyse the unknown runs that the report links to. Return any earlier red commit."""
        stored_ids = {run_id for run_id, _ in self._store.runs}
        listed = {run.id: run for run in survey.live}
        for run_id in thread.cited_runs:
            if run_id in stored_ids:
                continue
            if run := listed.get(run_id):
                # A command may have had the run reported while it is still going.
                if not is_finished(run):
                    await analyse_attempt(self._context, run)
            elif survey.failures and thread.stamp and thread.stamp.last_red != pull.head_sha:
                continue  # The report is of an earlier commit, and is about to be replaced.
            elif (run := await self._fetch_run(run_id)) is None:
                continue
            elif run.event in (MERGE_QUEUE, PULL_TARGET):
                # Such a run is not on the head commit. Analysing it finds its pull request.
                await analyse_attempt(self._context, run)
            elif (
                ran_on_branch_of(pull, run)
                and not survey.failures
                and run.workflow_id not in survey.passed_workflow_ids
            ):
                await self.load_commit(run.head_sha)
                return run.head_sha
        return None

    async def _red_commit_from_branch(self, pull: Pull, survey: Survey) -> str | None:
        """Load and return the last commit with a failure in a workflow that has not passed since.

        A report that has shrunk to one line names that workflow, but links to no run.
        """
        passed_workflows = survey.passed_workflow_ids
        for run in await self._context.github.branch_runs(pull.head_ref):
            if not ran_on_branch_of(pull, run) or _ended_before_opening(run, pull):
                continue
            if run.workflow_id in passed_workflows:
                continue
            if run.conclusion == "success":
                passed_workflows.add(run.workflow_id)
            elif (
                run.conclusion in FAILED
                and run.head_sha != pull.head_sha
                and run.event != PULL_TARGET
            ):
                await self.load_commit(run.head_sha)
                return run.head_sha
        return None

    async def _fetch_run(self, run_id: int, attempt: int | None = None) -> WorkflowRun | None:
        with suppress(NotFound, Gone):
            return await self._context.github.run(run_id, attempt)
        return None

    async def _had_failed_by(self, run: RunRecord, moment: float) -> bool:
        """Tell whether the attempt had failed by then. One that was only running had not."""
        if not run.is_red or run.started_at > moment:
            return False
        jobs = await self._context.github.jobs(run.id, run.attempt)
        ends = [job.completed_at for job in jobs if job.conclusion in (*FAILED, "cancelled")]
        return not ends or any(end is None or end.timestamp() <= moment for end in ends)


def _ended_before_opening(run: WorkflowRun, pull: Pull) -> bool:
    """Tell whether the run is older than the pull request, as when a branch's name is reused."""
    return bool(run.updated_at and pull.created_at and run.updated_at < pull.created_at)


def _ran_on_base_of(pull: Pull, run: RunRecord) -> bool:
    return run.trusted and run.branch == pull.base_ref
