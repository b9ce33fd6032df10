"""The hidden text that the Action appends: a stamp to its comment, saved state to its check run."""

import asyncio
from collections.abc import Sequence

from bot.action.result import failed_jobs_as_json
from bot.action.saved import SavedCommit, SavedPull, as_evidence, as_postscript, saved_in
from bot.action.shortcuts import runs_on_commit
from bot.action.stamp import (
    MAX_RED_COMMITS,
    MAX_WATCHED,
    Stamp,
    digest,
    digest_of_redactions,
    digest_of_runs,
    stamp_in,
)
from bot.action.store import ActionStore
from bot.action.thread import runs_cited_in
from bot.github import Repository
from bot.report.markdown.fit import MAX_CHECK_BYTES
from bot.triage.hooks import Postscripts
from bot.triage.records import MERGE_QUEUE, RunRecord
from bot.triage.state.report import LoadedReport

_ROOM_IN_A_BLANK_CHECK = MAX_CHECK_BYTES - 1_000


class ActionPostscripts(Postscripts):
    def __init__(self, github: Repository, store: ActionStore, own_workflow: str) -> None:
        self._github = github
        self._store = store
        self._own_workflow = own_workflow
        self.lacks_evidence = False
        """An outage kept the base's run, or the last run that passed, from being read."""
        self.leaves_comments_to_the_app = False
        self.left_a_report_alone = False
        """A posted report was not replaced, because it has fewer gaps than the new one."""

    async def for_comment(self, posted: str, report: LoadedReport) -> str | None:
        posted_stamp = stamp_in(posted)
        stamp = await self._make_stamp(report, posted_stamp.red_commits if posted_stamp else ())
        if self._knows_less(stamp, posted_stamp, posted, report) and not report.commit.muted:
            return None
        return f"\n\n{stamp}"

    async def for_check(self, posted: str, report: LoadedReport, room: int) -> str | None:
        saved_before = saved_in(posted)
        stamp = await self._make_stamp(report, ())
        if saved_before and self._knows_less(stamp, saved_before.stamp, posted, report):
            return None
        settings = report.survey.loaded_config
        is_commenting = settings.config.comment and not self.leaves_comments_to_the_app
        base_runs = [
            as_evidence(run) for sources in report.evidence.values() for run in sources.base
        ]
        runs = await self._store.runs_at(report.commit.sha)
        saved = SavedCommit(
            runs=[*runs, *base_runs],
            retries=list((await self._store.retries({run.id for run in runs})).values()),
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
                for number, (pull, thread) in self._store.threads.items()
                if pull.head_sha == report.commit.sha
            },
            jobs=failed_jobs_as_json(report.commit),
            model_calls=self._store.model_calls,
        )
        return await asyncio.to_thread(as_postscript, saved, room)

    async def for_blank_check(self, sha: str) -> str:
        """Save which attempts are forgotten, in case the command's comment is edited or deleted."""
        forgotten = [run for run in await self._store.runs_at(sha) if run.outcome == "forgotten"]
        if not forgotten:
            return ""
        return as_postscript(SavedCommit(runs=forgotten), _ROOM_IN_A_BLANK_CHECK)

    def _knows_less(
        self, stamp: Stamp, posted_stamp: Stamp | None, posted: str, report: LoadedReport
    ) -> bool:
        """Tell, and note, whether the new report has the posted one's failures with more gaps.

        The failures of a posted report that has no stamp are known by the runs that it links to.
        """
        if posted_stamp:
            has_same_failures = stamp.failures == posted_stamp.failures
            posted_gaps = posted_stamp.gaps
        else:
            shown_ids = {run.id for run in _shown_failures(report)}
            has_same_failures = shown_ids <= set(runs_cited_in(posted))
            posted_gaps = 0
        if stamp.failures and has_same_failures and stamp.gaps > posted_gaps:
            self.left_a_report_alone = True
            return True
        return False

    async def _make_stamp(self, report: LoadedReport, red_before: Sequence[str]) -> Stamp:
        survey, commit = report.survey, report.commit
        shown = _shown_failures(report)
        watched = tuple(sorted({run.workflow_id for run in shown})[:MAX_WATCHED])
        is_red = bool(survey.failures)

        unread_reasons = [job.unread for run in shown for job in run.jobs if job.unread]
        gaps = len(unread_reasons) + sum(map(_count_unanalysed, shown))
        is_partial = commit.partial or self.lacks_evidence
        if is_partial:
            gaps += 1

        runs_digest = ""
        may_get_more_logs = "download" in unread_reasons or "waiting" in unread_reasons
        if not (is_partial or may_get_more_logs or survey.missing_analyses()):
            runs = await runs_on_commit(self._github, commit.sha, self._own_workflow)
            runs_digest = digest_of_runs(commit.sha, runs, watched, is_red=is_red)

        failures_digest = ""
        if shown:
            attempts = sorted(
                (run.id, run.attempt, len(run.failed_jobs) + _count_unanalysed(run))
                for run in shown
            )
            failures_digest = digest(
                attempts, digest_of_redactions(survey.loaded_config), commit.muted
            )

        return Stamp(
            runs=runs_digest,
            failures=failures_digest,
            gaps=gaps,
            is_red=is_red,
            watched=watched,
            red_commits=_red_commits(report, red_before),
        )


def _red_commits(report: LoadedReport, red_before: Sequence[str]) -> tuple[str, ...]:
    """Return `red_before` with the commits whose failures this report shows at its end."""
    survey, commit = report.survey, report.commit
    red_now = [run.sha for run in survey.failures if run.event == MERGE_QUEUE]
    if survey.failures:
        red_now.append(commit.sha)
    elif commit.earlier:
        red_now.append(commit.earlier.sha)
    red_commits = [*(sha for sha in red_before if sha not in red_now), *dict.fromkeys(red_now)]
    return tuple(red_commits[-MAX_RED_COMMITS:])


def _shown_failures(report: LoadedReport) -> Sequence[RunRecord]:
    """Return the commit's failures, or else the earlier commit's that have not passed since."""
    survey = report.survey
    earlier = (standing.failure for standing in report.earlier if standing.failure)
    return survey.failures or [
        run for run in earlier if run.workflow_id not in survey.passed_workflow_ids
    ]


def _count_unanalysed(run: RunRecord) -> int:
    return sum(job.outcome == "unanalysed" for job in run.jobs)
