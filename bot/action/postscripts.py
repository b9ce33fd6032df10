"""The stamp that ends the Action's comment, and what is saved in its check run."""

import asyncio
from collections.abc import Sequence

from bot.action.memory import ActionStore
from bot.action.outcome import jobs_of
from bot.action.quiet import others_on
from bot.action.saved import Saved, SavedPull, as_evidence, as_postscript, saved_in
from bot.action.stamp import (
    MOST_RED_COMMITS,
    MOST_WATCHED,
    Stamp,
    digest,
    digest_of_redactions,
    digest_of_runs,
    stamp_in,
)
from bot.action.thread import runs_cited_in
from bot.github import Repository
from bot.report.markdown.fit import MAX_CHECK_BYTES
from bot.triage.hooks import Postscripts
from bot.triage.records import MERGE_QUEUE, RunRecord
from bot.triage.state.report import LoadedReport

_ROOM_IN_A_BLANK_CHECK = MAX_CHECK_BYTES - 1_000


class ActionPostscripts(Postscripts):
    def __init__(self, github: Repository, memory: ActionStore, own_workflow: str) -> None:
        self._github = github
        self._memory = memory
        self._own_workflow = own_workflow
        self.lacks_evidence = False
        """The base's run, or the last one that passed, could not be had."""
        self.leaves_comments_to_the_app = False
        self.left_a_report_alone = False

    async def for_comment(self, posted: str, report: LoadedReport) -> str | None:
        before = stamp_in(posted)
        stamp = await self._stamp(report, before.red_commits if before else ())
        if self._knows_less(stamp, before, posted, report) and not report.commit.muted:
            return None
        return f"\n\n{stamp}"

    async def for_check(self, posted: str, report: LoadedReport, room: int) -> str | None:
        before, stamp = saved_in(posted), await self._stamp(report, ())
        if before and self._knows_less(stamp, before.stamp, posted, report):
            return None
        settings = report.survey.settings
        is_commenting = settings.config.comment and not self.leaves_comments_to_the_app
        bases = [as_evidence(run) for each in report.evidence.values() for run in each.base]
        saved = Saved(
            runs=[*await self._memory.runs_at(report.commit.sha), *bases],
            config=settings.blobs,
            redactions=digest_of_redactions(settings),
            newest_run=max((run.id for run in report.survey.live), default=0),
            stamp=stamp,
            pulls={
                number: SavedPull(
                    last_command=thread.last_command,
                    is_owed_a_report=is_commenting and not thread.muted,
                    only_when_ready=not settings.config.drafts,
                )
                for number, (pull, thread) in self._memory.threads.items()
                if pull.head_sha == report.commit.sha
            },
            jobs=jobs_of(report.commit),
            model_calls=self._memory.model_calls,
        )
        return await asyncio.to_thread(as_postscript, saved, room)

    async def for_blank_check(self, sha: str) -> str:
        """Which attempts are forgotten. So that holds whatever becomes of the command's comment."""
        forgotten = [run for run in await self._memory.runs_at(sha) if run.outcome == "forgotten"]
        return as_postscript(Saved(runs=forgotten), _ROOM_IN_A_BLANK_CHECK) if forgotten else ""

    def _knows_less(
        self, ours: Stamp, theirs: Stamp | None, posted: str, report: LoadedReport
    ) -> bool:
        """Than a report of the same failures. One with no stamp is known by the runs it cites."""
        if theirs:
            is_same, gaps = ours.failures == theirs.failures, theirs.gaps
        else:
            is_same, gaps = {run.id for run in _shown(report)} <= set(runs_cited_in(posted)), 0
        knows_less = bool(ours.failures) and is_same and ours.gaps > gaps
        self.left_a_report_alone |= knows_less
        return knows_less

    async def _stamp(self, report: LoadedReport, red_before: Sequence[str]) -> Stamp:
        state, shown = report.survey, _shown(report)
        jobs = [job for run in shown for job in run.jobs]
        unread = [job.unread for job in jobs if job.unread]
        lacks_more = report.commit.partial or self.lacks_evidence
        watched = tuple(sorted({run.workflow_id for run in shown})[:MOST_WATCHED])
        is_red, runs = bool(state.failures), ""
        if not (lacks_more or {"download", "waiting"} & set(unread) or state.missing_analyses()):
            listed = await others_on(self._github, report.commit.sha, self._own_workflow)
            runs = digest_of_runs(report.commit.sha, listed, watched, is_red=is_red)
        attempts = sorted((run.id, run.attempt, len(run.failed_jobs) + _left(run)) for run in shown)
        red_now = [run.sha for run in state.failures if run.event == MERGE_QUEUE]
        red_now += (
            [report.commit.sha]
            if is_red
            else [report.commit.earlier.sha]
            if report.commit.earlier
            else []
        )
        red_commits = [*(sha for sha in red_before if sha not in red_now), *dict.fromkeys(red_now)]
        redactions = digest_of_redactions(state.settings)
        return Stamp(
            runs=runs,
            failures=digest(attempts, redactions, report.commit.muted) if shown else "",
            gaps=len(unread) + sum(map(_left, shown)) + lacks_more,
            is_red=is_red,
            watched=watched,
            red_commits=tuple(red_commits[-MOST_RED_COMMITS:]),
        )


def _shown(report: LoadedReport) -> Sequence[RunRecord]:
    """The head's failures, or else the earlier commit's in workflows that have not passed since."""
    state = report.survey
    earlier = (each.failure for each in report.earlier if each.failure)
    return state.failures or [run for run in earlier if run.workflow_id not in state.passed]


def _left(run: RunRecord) -> int:
    return sum(job.outcome == "unanalysed" for job in run.jobs)
