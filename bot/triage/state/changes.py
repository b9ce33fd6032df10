"""The pull request's diff and the few files that tie its failures to a changed line."""

import asyncio
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from threading import Lock

from bot.diagnosis import Diagnosis, Diff, ProjectRules, files_wanted, with_changes
from bot.diagnosis.locate.sources import MAX_WANTED
from bot.diagnosis.locate.tree import Tree
from bot.report.state import FailedJob, Run
from bot.triage.analysis.together import each_of
from bot.triage.context import Context
from bot.triage.records import RunRecord
from bot.triage.state.survey import Survey

JOBS_SEARCHED = 50
"""For the files to read. A matrix repeats its failures."""


@dataclass(frozen=True, slots=True)
class Changes:
    diff: Diff
    sources: Mapping[str, str] = field(repr=False)
    runs: frozenset[int]
    """Those that tested this diff."""
    project: ProjectRules
    _done: dict[Hashable, Diagnosis] = field(default_factory=dict, repr=False)
    _lock: Lock = field(default_factory=Lock)

    def tied(self, run: Run) -> Run:
        """The comment and the check run ask at the same moment, and one does the work."""
        with self._lock:
            return replace(run, jobs=tuple(map(self._tied, run.jobs)))

    def _tied(self, job: FailedJob) -> FailedJob:
        if job.diagnosis is None or not self.diff.files:
            return job
        on_base = frozenset(
            fingerprint
            for fingerprint, evidence in job.evidence.items()
            if any(each.kind in ("fails_on_base", "mended_on_base") for each in evidence)
        )
        if (key := (job.diagnosis.findings, on_base)) not in self._done:
            self._done[key] = with_changes(
                job.diagnosis, self.diff, self.sources, on_base=on_base, project=self.project
            )
        return replace(job, diagnosis=replace(job.diagnosis, findings=self._done[key].findings))


async def load_changes(context: Context, state: Survey, tree: Tree | None) -> Changes | None:
    """None where there is nothing to tie, or no single diff to tie it to."""
    runs = [run for run in state.failures if _tested_the_head(run, state)]
    links = {link.pull: link for run in runs for link in state.links_of(run)}
    if len(links) != 1 or state.settings.withhold_log_text or not any(_diagnoses(runs)):
        return None
    [link], pull, code = links.values(), state.pull, context.shared.code
    base = pull.base_sha if pull and pull.base_ref != link.base_ref else link.base_sha
    if not (diff := await code.diff(context.github, link.pull, base or link.base_ref, state.sha)):
        return None
    ids, config = frozenset(run.id for run in runs), state.settings.config

    async def load() -> Changes:
        paths = await asyncio.to_thread(_wanted, runs, diff, tree)
        texts = await each_of(paths, lambda path: code.text(context.github, state.sha, path))
        sources = {path: text for path, text in zip(paths, texts, strict=True) if text}
        return Changes(diff, sources, ids, config.project_rules())

    read = tuple((job.id, job.read_at) for run in runs for job in run.failed_jobs)
    key = (context.github.key, base, ids, read, config.redact)
    return await context.shared.changes.get(key, load)


def _tested_the_head(run: RunRecord, state: Survey) -> bool:
    """The merge queue tests others' changes too, and `pull_request_target` the base's code."""
    return run.sha == state.sha and run.event in ("pull_request", "push") and not run.withheld


def _diagnoses(runs: list[RunRecord]) -> Iterator[Diagnosis]:
    jobs = (job for run in runs for job in run.failed_jobs if job.comparable)
    distinct = {tuple(each.fingerprint for each in job.comparable): job.diagnosis for job in jobs}
    return filter(None, list(distinct.values())[:JOBS_SEARCHED])


def _wanted(runs: list[RunRecord], diff: Diff, tree: Tree | None) -> list[str]:
    """Each job's most useful file first. The tree spares asking for those that do not exist."""
    lists = [files_wanted(diagnosis, diff) for diagnosis in _diagnoses(runs)]
    paths = dict.fromkeys(filter(None, chain(*zip_longest(*lists))))
    changed = {file.path for file in diff.files}
    return [p for p in paths if p in changed or not tree or tree.resolve(p) == p][:MAX_WANTED]
