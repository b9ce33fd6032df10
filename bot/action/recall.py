"""Finding again, on GitHub, what the App would have kept about a commit or a pull request."""

from contextlib import suppress

from bot.action.memory import ActionStore, is_of
from bot.action.thread import Thread, read_thread
from bot.github import Forbidden, Gone, NotFound, Pull, WorkflowRun
from bot.triage.analyse.analysis import analyse_attempt
from bot.triage.analyse.plan import forgotten_before
from bot.triage.catch_up import catch_up
from bot.triage.context import Context
from bot.triage.load.survey import load_survey
from bot.triage.recording import FAILED, is_finished, is_trusted
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, RunRecord
from bot.triage.state.survey import Survey

PULLS_OF_A_BRANCH = 3
"""The latest ones, whose threads are searched for a `forget`."""


class Recall:
    def __init__(self, context: Context, memory: ActionStore, *, has_model: bool) -> None:
        self._context = context
        self._memory = memory
        self._has_model = has_model
        self._commits: dict[str, Survey] = {}
        self._red: dict[int, str | None] = {}
        """By pull request: the earlier commit whose failures have yet to be made good."""

    async def commit(self, sha: str) -> Survey:
        """Read its failures, and the last result before each workflow's latest re-run."""
        if sha not in self._commits:
            memory = self._memory
            await memory.restore(sha, await self._context.settings())
            if outage := memory.outages.get(sha):
                # What is not this event's own failure may have been reported, and forgotten.
                suspects = (await load_survey(self._context, sha)).suspects()
                if any((run.id, run.attempt) not in memory.done for run in suspects):
                    raise outage
            state = await catch_up(self._context, sha, running=False, done=memory.done)
            self._commits[sha] = state
            latest = {each.latest.id for each in state.standings}
            for run in (each for each in state.live if each.id in latest):
                await self._attempts_before(run)
        return self._commits[sha]

    async def red_commits(self, pull: Pull, thread: Thread) -> None:
        """Restore every commit whose failures the report has shown, for `forget` to find."""
        for sha in (pull.head_sha, *(thread.stamp.red_commits if thread.stamp else ())):
            await self._memory.restore(sha, await self._context.settings())

    async def pull(self, pull: Pull) -> Thread:
        """The logs come first, so that a command given while they are read still counts."""
        head = await self.commit(pull.head_sha)
        thread = await read_thread(self._context, pull)
        red = self._red.get(pull.number) or await self._stamped(pull, thread, head)
        red = await self._cited(pull, thread, head) or red
        is_unknown = pull.number not in self._red and not thread.has_nothing_to_mend
        if thread.reports and not head.failures and is_unknown:
            red = red or await self._unmended(pull, head)
        self._red[pull.number] = red
        self._memory.learn(pull, thread, red)
        await self._forget_as_told(pull, thread)
        return thread

    async def other_pulls(self, sha: str, default_branch: str | None) -> None:
        """A `forget` holds on a commit though its pull request is closed, or is not the event's."""
        github = self._context.github
        red = {run.id: run for run in await self._memory.runs_at(sha) if run.is_red}
        pulls: dict[int, Pull] = {}
        for run in (each for each in self._commits[sha].live if each.id in red):
            numbers = {link.pull for link in red[run.id].links}
            is_of_the_default = is_trusted(run) and run.head_branch == default_branch
            with suppress(Forbidden, NotFound):
                for number in numbers - self._memory.threads.keys():
                    pulls[number] = await github.pull(number)
                if not (numbers or is_of_the_default) and run.head_owner and run.head_branch:
                    found = await github.pulls_from(run.head_owner, run.head_branch, closed=True)
                    own = [pull for pull in found if is_of(pull, run)][:PULLS_OF_A_BRANCH]
                    pulls |= {pull.number: pull for pull in own}
        for pull in pulls.values():
            await self._forget_as_told(pull, await read_thread(self._context, pull))

    async def state(self, subject: Pull | str) -> Survey:
        """Of a subject that has been recalled, with all that has been read since."""
        sha = subject if isinstance(subject, str) else subject.head_sha
        return await load_survey(self._context, subject, live=self._commits[sha].live)

    async def _attempts_before(self, run: WorkflowRun) -> None:
        """Back to one with a result: a re-run that was cancelled leaves a failure standing."""
        for attempt in reversed(range(1, run.attempt)):
            if (run.id, attempt) not in self._memory.done:
                await self._read(await self._run(run.id, attempt))
            known = self._memory.runs.get((run.id, attempt))
            if known is None or known.outcome != "silent":
                return

    async def _forget_as_told(self, pull: Pull, thread: Thread) -> None:
        if thread.forgotten_at is None:
            return
        for run in list(self._memory.runs.values()):
            if not _is_the_bases(run, pull) and await self._failed_by(run, thread.forgotten_at):
                self._memory.mark_forgotten(run)
        for run in list(self._memory.runs.values()):
            for job in forgotten_before(run, await self._memory.attempts(run.id)):
                await self._memory.save_job(run, job)

    async def _stamped(self, pull: Pull, thread: Thread, head: Survey) -> str | None:
        """Restore the commit that the report was last red on. Returns it if it is still to show.

        The stamp only says where to look. What is saved there says whose failures they are.
        """
        stamp = thread.stamp
        if stamp is None or stamp.last_red in ("", pull.head_sha):
            return None
        waited_for = set() if head.failures else set(stamp.watched) - head.passed
        if not (waited_for or (head.failures and self._has_model)):
            return None
        await self._memory.restore(stamp.last_red, await self._context.settings())
        kept = await self._memory.runs_at(stamp.last_red)
        own = [run for run in kept if pull.number in {link.pull for link in run.links}]
        red = [run for run in own if run.is_red and run.workflow_id in waited_for]
        if any((run.id, run.attempt) not in self._memory.done for run in red):
            await self.commit(stamp.last_red)
        return stamp.last_red if red else None

    async def _cited(self, pull: Pull, thread: Thread, head: Survey) -> str | None:
        """Read the report's runs that are not known yet. Returns the earlier red commit."""
        read = {run_id for run_id, _ in self._memory.runs}
        listed = {run.id: run for run in head.live}
        for run_id in (each for each in thread.cited_runs if each not in read):
            if run := listed.get(run_id):
                # A command may have had it reported while it goes on.
                await self._read(None if is_finished(run) else run)
            elif head.failures and thread.stamp and thread.stamp.last_red != pull.head_sha:
                continue  # The report is of an earlier commit, and is about to be replaced.
            elif (run := await self._run(run_id)) is None:
                continue
            elif run.event in (MERGE_QUEUE, PULL_TARGET):
                # These have commits of their own. Analysing one finds out whose it is.
                await self._read(run)
            elif is_of(pull, run) and not head.failures and run.workflow_id not in head.passed:
                await self.commit(run.head_sha)
                return run.head_sha
        return None

    async def _unmended(self, pull: Pull, head: Survey) -> str | None:
        """The last commit with a failure in a workflow that has not passed since.

        A report that has shrunk to a line names that workflow, but links to no run.
        """
        passed = head.passed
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

    async def _run(self, run_id: int, attempt: int | None = None) -> WorkflowRun | None:
        with suppress(NotFound, Gone):
            return await self._context.github.run(run_id, attempt)
        return None

    async def _read(self, run: WorkflowRun | None) -> None:
        if run:
            await analyse_attempt(self._context, run)

    async def _failed_by(self, run: RunRecord, moment: float) -> bool:
        """An attempt that was under way then, and failed only later, is news."""
        if not run.is_red or run.started_at > moment:
            return False
        jobs = await self._context.github.jobs(run.id, run.attempt)
        ends = [job.completed_at for job in jobs if job.conclusion in (*FAILED, "cancelled")]
        return not ends or any(end is None or end.timestamp() <= moment for end in ends)


def _ended_before(run: WorkflowRun, pull: Pull) -> bool:
    """A branch's name gets used again."""
    return bool(run.updated_at and pull.created_at and run.updated_at < pull.created_at)


def _is_the_bases(run: RunRecord, pull: Pull) -> bool:
    return run.trusted and run.branch == pull.base_ref
