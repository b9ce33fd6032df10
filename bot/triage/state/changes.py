"""The pull request's diff and the few files that tie its failures to a changed line."""

import asyncio
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain, zip_longest
from threading import Lock

from bot.diagnosis import Diagnosis, Diff
from bot.diagnosis.read.text import text_of
from bot.diagnosis.repository.change import (
    ChangeFinder,
    LineInHead,
    fault_in,
    unread_diff_note,
    with_note,
)
from bot.diagnosis.repository.sources import MAX_WANTED
from bot.diagnosis.repository.tree import Tree
from bot.github import GitHubError
from bot.report.state import FailedJob, Run
from bot.triage.analysis.together import each_of
from bot.triage.context import Context
from bot.triage.records import RunRecord
from bot.triage.state.code import Refusal
from bot.triage.state.places import Drift
from bot.triage.state.survey import Survey


@dataclass(frozen=True, slots=True, kw_only=True)
class Changes:
    runs: frozenset[int]
    """Those that tested this diff."""
    diff: Diff = field(default_factory=Diff)
    finder: ChangeFinder | None = None
    note: str | None = None
    """Why there is no finder."""
    sources: Mapping[str, str] = field(default_factory=dict, repr=False)
    _done: dict[Hashable, Diagnosis] = field(default_factory=dict, repr=False)
    _lock: Lock = field(default_factory=Lock)

    def tied(self, run: Run, drift: Drift | None) -> Run:
        """The comment and the check run ask at the same moment, and one does the work."""
        base, line_in_head = (drift.base, cache(drift.line)) if drift else ("", None)
        with self._lock:
            return replace(run, jobs=tuple(self._tied(job, base, line_in_head) for job in run.jobs))

    def _tied(self, job: FailedJob, base: str, line_in_head: LineInHead | None) -> FailedJob:
        if job.diagnosis is None:
            return job
        if self.finder is None:
            return replace(job, diagnosis=with_note(job.diagnosis, self.note))
        on_base = frozenset(
            fingerprint
            for fingerprint, evidence in job.evidence.items()
            if any(each.kind in ("fails_on_base", "mended_on_base") for each in evidence)
        )
        if (key := (job.diagnosis, on_base, base)) not in self._done:
            self._done[key] = self.finder.with_changes(
                job.diagnosis,
                self.sources,
                on_base=on_base,
                line_in_head=line_in_head,
            )
        return replace(job, diagnosis=self._done[key])


async def load_changes(context: Context, state: Survey, tree: Tree | None) -> Changes | None:
    """None where there is nothing to tie, or no single diff to tie it to."""
    runs = [run for run in state.failures if _tested_the_head(run, state)]
    links = {link.pull: link for run in runs for link in state.links_of(run)}
    if len(links) != 1 or state.settings.withhold_log_text or not any(_diagnoses(runs)):
        return None
    [link], pull, code, github = links.values(), state.pull, context.shared.code, context.github
    base = pull.base_sha if pull and pull.base_ref != link.base_ref else link.base_sha
    ids, config = frozenset(run.id for run in runs), state.settings.config

    async def load() -> Changes:
        diff = await code.diff(github, link.pull, base or link.base_ref, state.sha)
        if isinstance(diff, Refusal):
            return Changes(runs=ids, note=unread_diff_note(diff.cause))
        finder = ChangeFinder(diff, config.project_rules())
        paths, unchanged = await asyncio.to_thread(_wanted, runs, finder, tree)
        contents = await each_of(paths, lambda path: code.file(github, state.sha, path))
        texts = {path: text_of(data) for path, data in zip(paths, contents, strict=True) if data}
        return Changes(
            runs=ids,
            diff=diff,
            finder=finder,
            sources=dict.fromkeys(unchanged, "") | texts,
        )

    read = tuple((job.id, job.read_at) for run in runs for job in run.failed_jobs)
    try:
        return await context.shared.changes.get((github.key, base, ids, read, config.redact), load)
    except GitHubError:
        raise
    except Exception as error:  # The report is worth more than its changes.
        return Changes(runs=ids, note=unread_diff_note(fault_in(error)))


def _tested_the_head(run: RunRecord, state: Survey) -> bool:
    """The merge queue tests others' changes too, and `pull_request_target` the base's code."""
    return run.sha == state.sha and run.event in ("pull_request", "push") and not run.withheld


def _diagnoses(runs: list[RunRecord]) -> Iterator[Diagnosis]:
    jobs = (job for run in runs for job in run.failed_jobs if job.comparable)
    return (job.diagnosis for job in jobs if job.diagnosis)


def _wanted(
    runs: list[RunRecord], finder: ChangeFinder, tree: Tree | None
) -> tuple[list[str], list[str]]:
    """The files to read, and the unchanged ones of which it only matters that they exist.

    The head's text tells nothing about a compiler's or a linter's place, so only the files of
    stacks are read, each job's most useful one first.
    """
    of_stacks = [finder.files_wanted(each, stacks_only=True) for each in _diagnoses(runs)]
    paths = dict.fromkeys(filter(None, chain(*zip_longest(*of_stacks))))
    meant = {path for diagnosis in _diagnoses(runs) for path in finder.files_wanted(diagnosis)}
    unchanged = (path for path in meant if not finder.is_changed(path))
    existing = [path for path in unchanged if tree and tree.resolve(path) == path]
    return [path for path in paths if finder.is_changed(path)][:MAX_WANTED], existing
