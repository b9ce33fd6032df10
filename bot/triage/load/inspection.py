"""Hold a commit's failures against its repository. Jobs that tested the same share a snapshot."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from bot.diagnosis import Diagnosis, Diff, Finding, ProjectRules
from bot.diagnosis.repository.inspection import Inspector, RunFacts
from bot.diagnosis.repository.notes import fault_in, fault_note, unread_diff_note, with_note
from bot.diagnosis.repository.patches import with_checked_patches
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.tree import Tree
from bot.diagnosis.repository.workflows.syntax import with_syntax_error
from bot.github import GitHubError
from bot.report.state import INHERITED
from bot.triage.context import Context
from bot.triage.fetch.code import Refusal, run_sized
from bot.triage.load.snapshots import Source
from bot.triage.records import JobRecord, RunRecord
from bot.triage.state.drift import Drift
from bot.triage.state.evidence import EvidenceSources
from bot.triage.state.report import InspectedGroup
from bot.triage.state.survey import Survey
from bot.triage.state.tested import Tested, tested_by, workflow_file

_WORKFLOWS = ".github/workflows/"


class JobToInspect(NamedTuple):
    """All that a job's inspection depends on, apart from the repository."""

    diagnosis: Diagnosis
    workflow_path: str
    on_base: frozenset[str]
    is_jobless: bool


@dataclass(slots=True)
class Inspected:
    diagnoses: dict[int, Diagnosis] = field(default_factory=dict)
    """Under the keys of `RunRecord.diagnoses`."""
    diff: Diff | None = None
    partial: bool = False
    """An outage prevented the search of the repository."""


def to_inspect(run: RunRecord, state: Survey) -> dict[int, Diagnosis]:
    """Of `run.diagnoses`, those to which the repository can add."""
    if run.withheld or state.settings.withhold_log_text:
        return {}
    return {
        job: diagnosis
        for job, diagnosis in run.diagnoses.items()
        if not diagnosis.gate and any(finding.fatal for finding in diagnosis.findings)
    }


async def inspect_failures(
    context: Context,
    state: Survey,
    witnesses: Mapping[int, EvidenceSources],
    drifts: Mapping[int, Drift],
) -> Inspected:
    groups: dict[tuple[Tested, Drift | None], dict[int, JobToInspect]] = defaultdict(dict)
    for run in state.failures:
        group, path = (tested_by(run, state), drifts.get(run.id)), workflow_file(run)
        on_base = {job.id: _on_base(witnesses[run.id], run, job) for job in run.failed_jobs}
        for job, diagnosis in to_inspect(run, state).items():
            shared = on_base.get(job, frozenset())
            groups[group][job] = JobToInspect(diagnosis, path, shared, job == run.jobless_key)

    inspected, project = Inspected(), state.settings.config.project_rules()
    for (tested, drift), failures in groups.items():
        diff = await _diff(context, tested)
        if isinstance(diff, Diff):
            inspected.diff = diff
        inspection = _Inspection(context, state.sha, tested, drift, diff, project, failures)
        # The comment and the check run ask at the same moment, and one of them does the work.
        key = (context.github.key, state.sha, tested, drift and drift.base, project)
        key_with_jobs = (*key, *failures.items())
        results = await context.process.inspections.get(key_with_jobs, inspection.results)
        if results.partial:
            context.process.inspections.drop(key_with_jobs)
            inspected.partial = True
        inspected.diagnoses |= results.diagnoses
    return inspected


@dataclass(frozen=True, slots=True)
class _Inspection:
    context: Context
    head: str
    """The commit that the report's links and patches are for."""
    tested: Tested
    drift: Drift | None
    diff: Diff | Refusal | None
    project: ProjectRules
    failures: Mapping[int, JobToInspect]

    async def results(self) -> InspectedGroup:
        try:
            if self.tested.kind == "unknown":
                return await self._of_unknown_code()
            return await (self._of_head() if self.tested.sha == self.head else self._of_queue())
        except GitHubError:
            raise
        except Exception as error:  # The report is worth more than what the repository adds.
            note = fault_note(error)
            bare = {job: with_checked_patches(found, {}) for job, found in self._logged().items()}
            return InspectedGroup({job: with_note(found, note) for job, found in bare.items()})

    async def _of_head(self) -> InspectedGroup:
        tree, drift = await self._tree(self.head), self.drift
        if drift:
            tree = await run_sized(partial(drift.merged_tree, tree), 40 * len(tree.paths))
        elif self.tested.kind == "merge" and not self.tested.base:
            tree = Tree(tree.paths, complete=False)
        diff = self.diff if isinstance(self.diff, Diff) else None
        source = Source(self.context, self.head, Snapshot(tree, diff))
        found = await self._inspected(source, await self._with_patches(self._logged()), drift)
        if isinstance(self.diff, Refusal):
            note = unread_diff_note(self.diff.cause)
            found = {job: with_note(diagnosis, note) for job, diagnosis in found.items()}
        return InspectedGroup(found, source.is_partial)

    async def _of_queue(self) -> InspectedGroup:
        """The queue's own commit is looked at. Its step and its patches must fit the head too."""
        sha, head_tree = self.tested.sha, await self._tree(self.head)
        source = Source(self.context, sha, Snapshot(await self._tree(sha), None))

        def for_head(finding: Finding) -> Finding:
            if (step := finding.workflow) is None:
                return finding
            line = self.drift.line(step.path, step.line or 1) if self.drift else step.line
            is_there = line and head_tree.has(step.path)
            return replace(finding, workflow=replace(step, line=line) if is_there else None)

        found = {
            job: replace(diagnosis, findings=tuple(map(for_head, diagnosis.findings)))
            for job, diagnosis in (await self._inspected(source, self._logged())).items()
        }
        return InspectedGroup(await self._with_patches(found), source.is_partial)

    async def _of_unknown_code(self) -> InspectedGroup:
        """Only the step's name and place are taken from the repository."""
        workflows = Tree((await self._tree(self.head)).below(_WORKFLOWS), complete=False)
        source = Source(self.context, self.head, Snapshot(workflows, None), only_listed=True)
        logged = await self._with_patches(self._logged())
        found = await self._inspected(source, logged)
        return InspectedGroup({job: _with_steps_of(found[job], logged[job]) for job in logged})

    async def _inspected(
        self, source: Source, diagnoses: Mapping[int, Diagnosis], drift: Drift | None = None
    ) -> dict[int, Diagnosis]:
        inspector = await run_sized(
            partial(Inspector, source.snapshot, self.project), source.characters
        )
        line_in_head = cache(drift.line) if drift else None

        def look(job: int) -> Diagnosis:
            failure, diagnosis = self.failures[job], diagnoses[job]
            path = failure.workflow_path
            if not failure.is_jobless:
                return inspector.inspect(diagnosis, RunFacts(path, failure.on_base, line_in_head))
            placed = with_syntax_error(diagnosis, source.snapshot, path)
            return diagnosis if placed is diagnosis else inspector.inspect(placed, RunFacts(path))

        return await source.answers({job: partial(look, job) for job in diagnoses})

    async def _with_patches(self, diagnoses: dict[int, Diagnosis]) -> dict[int, Diagnosis]:
        """With only those that apply to the head, which is where the author would apply them."""
        patched = {job: d for job, d in diagnoses.items() if any(f.patch for f in d.findings)}
        if not patched:
            return diagnoses
        source = Source(self.context, self.head, Snapshot(await self._tree(self.head), None))
        check = Inspector(source.snapshot).with_patches_that_apply
        checks = {j: partial(check, d, self.failures[j].workflow_path) for j, d in patched.items()}
        return diagnoses | await source.answers(checks)

    def _logged(self) -> dict[int, Diagnosis]:
        return {job: failure.diagnosis for job, failure in self.failures.items()}

    async def _tree(self, sha: str) -> Tree:
        return await self.context.process.code.tree(self.context.github, sha)


async def _diff(context: Context, tested: Tested) -> Diff | Refusal | None:
    if tested.pull_and_base is None:
        return None
    try:
        return await context.process.code.diff(context.github, *tested.pull_and_base, tested.sha)
    except GitHubError:
        raise
    except Exception as error:  # The report is worth more than its changes.
        return Refusal(fault_in(error))


def _with_steps_of(inspected: Diagnosis, logged: Diagnosis) -> Diagnosis:
    placed = {(f.fingerprint, f.log_line): f for f in inspected.findings if f.workflow}

    def with_step(finding: Finding) -> Finding:
        found = placed.get((finding.fingerprint, finding.log_line), finding)
        return replace(finding, step=found.step, workflow=found.workflow)

    return replace(logged, findings=tuple(map(with_step, logged.findings)))


def _on_base(witnesses: EvidenceSources, run: RunRecord, job: JobRecord) -> frozenset[str]:
    return frozenset(
        fingerprint
        for fingerprint, evidence in witnesses.on(run, job).items()
        if any(item.kind in INHERITED for item in evidence)
    )
