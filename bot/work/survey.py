"""The present state of a commit: GitHub's list of its runs, with what is stored about them."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.config import LoadedConfig
from bot.github import Forbidden, NotFound, Pull, Run, Unavailable
from bot.report.state import Earlier, Head
from bot.report.state import Run as ShownRun
from bot.store.records import Link, RunRecord
from bot.work.belonging import shown_at, shown_by
from bot.work.context import Context
from bot.work.evidence import Witnesses, comparable
from bot.work.examine import may_have_failed, run_record
from bot.work.queue import Task
from bot.work.standing import MERGE_QUEUE, Standing, standings
from bot.work.tasks import Analyse

FLAKY_DAYS = 30
MOST_FINGERPRINTS = 2_000


@dataclass(frozen=True, slots=True, kw_only=True)
class Survey:
    context: Context
    settings: LoadedConfig
    sha: str
    pull: Pull | None
    live: Sequence[Run]
    """The latest attempts, as GitHub lists them."""
    stored: Sequence[RunRecord]
    links: Sequence[Link]
    standings: Sequence[Standing]
    partial: bool = False
    """GitHub did not list the runs, so only the stored ones are known."""

    @property
    def failures(self) -> list[RunRecord]:
        return [each.failure for each in self.standings if each.failure]

    @property
    def forgotten(self) -> bool:
        return any(each.latest.outcome == "forgotten" for each in self.standings)

    def suspects(self) -> list[RunRecord]:
        """The latest attempts that failed or may have, whether or not they have been analysed."""
        latest = {run.id: run for run in self.stored}
        found = {run.id: run for run in latest.values() if run.outcome in ("failed", "forgotten")}
        for run in self.live:
            # The listing can be behind what is stored, as well as ahead of it.
            stored = latest[run.id].attempt if run.id in latest else 0
            if run.attempt >= stored and may_have_failed(run):
                found[run.id] = run_record(run)
            elif run.attempt > stored:
                found.pop(run.id, None)
        config = self.settings.config
        return [run for run in found.values() if not config.skips_workflow(run.workflow, run.path)]

    def analysis_of(self, run: RunRecord, *, again: bool = False) -> Task:
        pull = self.pull.number if self.pull else None
        work = Analyse(run=run.id, attempt=run.attempt, again=again, pull=pull)
        return work.task(self.context.target)

    def missing_analyses(self) -> list[Task]:
        """For a webhook that was lost, or came before the pull request or a readable config."""
        stored = {(run.id, run.attempt): run for run in self.stored}
        linked = {link.run_id for link in self.links}

        def is_wanting(run: RunRecord | None) -> bool:
            if run is None or (run.withheld and not self.settings.withhold_log_text):
                return True
            return run.outcome == "failed" and self.pull is not None and run.id not in linked

        wanting = (r for r in self.suspects() if is_wanting(stored.get((r.id, r.attempt))))
        return [self.analysis_of(run) for run in wanting]

    async def head(self, *, earlier_sha: str | None = None) -> Head:
        """The input of a report, with its evidence and its places."""
        context, settings = self.context, self.settings
        runs = tuple([await self._with_evidence(each) for each in self.standings])
        before = await self._earlier(earlier_sha)
        shown = [*self.failures, *(each.failure for each in before if each.failure)]
        page = self.pull.html_url if self.pull else ""
        head = Head(
            sha=self.sha,
            repository_url=page.rpartition("/pull/")[0] or context.url,
            runs=runs,
            earlier=Earlier(sha=earlier_sha, runs=tuple(each.shown() for each in before))
            if earlier_sha and before
            else None,
            check_url=page and f"{page}/checks",
            redact=settings.config.redact,
            withhold_log_text=settings.withhold_log_text or any(run.withheld for run in shown),
            config_problem=settings.problem,
            partial=self.partial,
        )
        merged = {
            each.failure.id: run
            for each, run in zip(self.standings, runs, strict=True)
            if each.failure and self._tested_a_merge(each.failure)
        }
        base_sha = next((link.base_sha for link in self.links if link.run_id in merged), "")
        return await context.services.places.placed(
            context.github, head, merged=tuple(merged.values()), base_sha=base_sha
        )

    def _tested_a_merge(self, run: RunRecord) -> bool:
        return run.event == "pull_request" or (run.event == MERGE_QUEUE and run.sha != self.sha)

    async def _with_evidence(self, standing: Standing) -> ShownRun:
        run = standing.failure
        if run is None:
            return standing.shown()
        found = (finding.fingerprint for job in run.failed_jobs for finding in comparable(job))
        if not (fingerprints := list(dict.fromkeys(found))[:MOST_FINGERPRINTS]):
            return standing.shown()
        branch = self._base_of(run)
        store = self.context.runs
        witnesses = Witnesses(
            base=await store.latest_on(branch, run.workflow_id) if branch else None,
            flakes=await store.flakes(fingerprints, since=time.time() - FLAKY_DAYS * 86_400),
        )
        return await asyncio.to_thread(standing.shown, witnesses)

    def _base_of(self, run: RunRecord) -> str | None:
        if self.pull:
            return self.pull.base_ref
        branches = {link.base_ref for link in self.links if link.run_id == run.id}
        return branches.pop() if len(branches) == 1 else None

    async def _earlier(self, sha: str | None) -> list[Standing]:
        if self.pull is None or sha is None or sha == self.sha or self.failures:
            return []
        stored = await self.context.runs.at(sha, self.pull.number)
        own = shown_by(self.pull.model_copy(update={"head_sha": sha}), stored)
        return [each for each in standings(own, (), self.settings.config) if each.failure]


async def survey(context: Context, subject: Pull | str, *, to_report: bool = False) -> Survey:
    """Of a pull request's head, or of a commit given by its SHA.

    `to_report` makes do without GitHub's listing, in an outage, if there are failures to tell.
    """
    pull, sha = (None, subject) if isinstance(subject, str) else (subject, subject.head_sha)
    settings = await context.settings()
    # GitHub first: a run that it lists as finished is then stored already, or about to publish.
    live: list[Run] = []
    outage = None
    try:
        with suppress(NotFound, Forbidden):
            live = await context.github.runs_at(sha)
    except Unavailable as error:
        outage = error
    stored = await context.runs.at(sha, pull.number if pull else None)
    links = await context.pulls.links_of({run.id for run in stored})
    runs = [*stored, *map(run_record, live)]
    own = {run.id for run in (shown_by(pull, runs) if pull else shown_at(sha, runs, links))}
    live = [run for run in live if run.id in own]
    stored = [run for run in stored if run.id in own]
    state = Survey(
        context=context,
        settings=settings,
        sha=sha,
        pull=pull,
        live=live,
        stored=stored,
        links=[link for link in links if pull is None or link.pull == pull.number],
        standings=standings(stored, map(run_record, live), settings.config),
        partial=outage is not None,
    )
    if outage and not (to_report and state.failures):
        raise outage
    return state
