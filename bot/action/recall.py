"""Finding again, on GitHub, what the App would have kept about a commit or a pull request."""

from contextlib import suppress

from bot.action.memory import ActionMemory, is_of
from bot.action.thread import Thread, read_thread
from bot.github import Gone, NotFound, Pull, Run
from bot.triage.analysis.analyse import Analysis
from bot.triage.analysis.catch_up import caught_up
from bot.triage.context import Context
from bot.triage.recording import FAILED, is_finished
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, RunRecord
from bot.triage.state.survey import Survey, survey
from bot.triage.work import Analyse


class Recall:
    def __init__(self, context: Context, memory: ActionMemory) -> None:
        self._context = context
        self._memory = memory
        self._commits: dict[str, Survey] = {}
        self._red: dict[int, str | None] = {}
        """By pull request: the earlier commit whose failures have yet to be made good."""

    async def commit(self, sha: str) -> Survey:
        """Read its failures, and the attempt before each workflow's latest re-run."""
        if sha not in self._commits:
            state = self._commits[sha] = await caught_up(self._context, sha)
            latest = {each.latest.id for each in state.standings}
            for run in state.live:
                if run.attempt > 1 and run.id in latest:
                    await self._read(await self._run(run.id, run.attempt - 1))
        return self._commits[sha]

    async def pull(self, pull: Pull) -> Thread:
        """The logs come first, so that a command given while they are read still counts."""
        head = await self.commit(pull.head_sha)
        thread = await read_thread(self._context, pull)
        red = await self._cited(pull, thread, head) or self._red.get(pull.number)
        if thread.reports and not head.failures and pull.number not in self._red:
            red = red or await self._unmended(pull, head)
        self._red[pull.number] = red
        self._memory.learn(pull, thread, red)
        if thread.forgotten_at is not None:
            for run in list(self._memory.runs.values()):
                if not _is_the_bases(run, pull) and await self._failed_by(run, thread.forgotten_at):
                    self._memory.mark_forgotten(run)
        return thread

    async def state(self, subject: Pull | str) -> Survey:
        """Of a subject that has been recalled, with all that has been read since."""
        sha = subject if isinstance(subject, str) else subject.head_sha
        return await survey(self._context, subject, live=self._commits[sha].live)

    async def _cited(self, pull: Pull, thread: Thread, head: Survey) -> str | None:
        """Read the report's runs that the head does not list. Returns the earlier red commit."""
        known = {run.id for run in head.live} | {run_id for run_id, _ in self._memory.runs}
        passed = _passed(head)
        for run_id in (each for each in thread.cited_runs if each not in known):
            if (run := await self._run(run_id)) is None:
                continue
            if run.event in (MERGE_QUEUE, PULL_TARGET):
                # These have commits of their own. Analysing one finds out whose it is.
                await self._read(run)
            elif is_of(pull, run) and not head.failures and run.workflow_id not in passed:
                await self.commit(run.head_sha)
                return run.head_sha
        return None

    async def _unmended(self, pull: Pull, head: Survey) -> str | None:
        """The last commit with a failure in a workflow that has not passed since.

        A report that has shrunk to a line names that workflow, but links to no run.
        """
        passed = _passed(head)
        for run in await self._context.github.branch_runs(pull.head_ref):
            if not is_of(pull, run) or _ended_before(run, pull) or run.workflow_id in passed:
                continue
            if run.conclusion == "success":
                passed.add(run.workflow_id)
            elif (
                run.conclusion in FAILED
                and run.head_sha != pull.head_sha
                and run.event != PULL_TARGET
            ):
                await self.commit(run.head_sha)
                return run.head_sha
        return None

    async def _run(self, run_id: int, attempt: int | None = None) -> Run | None:
        with suppress(NotFound, Gone):
            return await self._context.github.run(run_id, attempt)
        return None

    async def _read(self, run: Run | None) -> None:
        if run:
            work = Analyse(run=run.id, attempt=run.attempt, early=not is_finished(run))
            await Analysis(work, self._context, run).whole()

    async def _failed_by(self, run: RunRecord, moment: float) -> bool:
        """An attempt that was under way then, and failed only later, is news."""
        if not run.is_red or run.started_at > moment:
            return False
        jobs = await self._context.github.jobs(run.id, run.attempt)
        ends = [job.completed_at for job in jobs if job.conclusion in (*FAILED, "cancelled")]
        return not ends or any(end is None or end.timestamp() <= moment for end in ends)


def _passed(state: Survey) -> set[int]:
    return {each.latest.workflow_id for each in state.standings if each.latest.outcome == "passed"}


def _ended_before(run: Run, pull: Pull) -> bool:
    """A branch's name gets used again."""
    return bool(run.updated_at and pull.created_at and run.updated_at < pull.created_at)


def _is_the_bases(run: RunRecord, pull: Pull) -> bool:
    return run.trusted and run.branch == pull.base_ref
