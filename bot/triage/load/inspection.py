"""Checking a commit's failures against its files. Jobs that tested one tree share a snapshot."""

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
from bot.triage.concurrency import in_thread_if_large
from bot.triage.context import Context
from bot.triage.fetch.code import Refusal
from bot.triage.load.snapshots import SnapshotLoader
from bot.triage.records import JobRecord, RunRecord
from bot.triage.state.drift import Drift
from bot.triage.state.evidence import EvidenceSources
from bot.triage.state.report import InspectedGroup
from bot.triage.state.survey import Survey
from bot.triage.state.tested import TestedCode, tested_by, workflow_file

_WORKFLOWS_FOLDER = ".github/workflows/"


class JobToInspect(NamedTuple):
    """All that a job's inspection depends on, apart from the repository."""

    diagnosis: Diagnosis
    workflow_path: str
    on_base: frozenset[str]
    """The fingerprints of the findings that the job inherited from the base branch."""
    is_jobless: bool
    """The diagnosis is that of a run which failed with no job."""


@dataclass(slots=True)
class InspectionResults:
    """The results of inspecting all the failures of a commit."""

    diagnoses: dict[int, Diagnosis] = field(default_factory=dict)
    """The diagnoses with what the repository adds, under the keys of `RunRecord.diagnoses`."""
    diff: Diff | None = None
    partial: bool = False
    """An outage prevented the search of the repository."""


def diagnoses_to_inspect(run: RunRecord, survey: Survey) -> dict[int, Diagnosis]:
    """Return those of `run.diagnoses` to which the repository can add something."""
    if run.withheld or survey.loaded_config.withhold_log_text:
        return {}
    return {
        job_id: diagnosis
        for job_id, diagnosis in run.diagnoses.items()
        if not diagnosis.gate and any(finding.fatal for finding in diagnosis.findings)
    }


async def inspect_failures(
    context: Context,
    survey: Survey,
    evidence: Mapping[int, EvidenceSources],
    drifts: Mapping[int, Drift],
) -> InspectionResults:
    """Add what the repository says to each failure. `evidence` and `drifts` are by run id."""
    groups = _group_by_tested_code(survey, evidence, drifts)
    project = survey.loaded_config.config.project_rules()
    inspected = InspectionResults()
    for (tested, drift), failures in groups.items():
        diff = await _load_diff(context, tested)
        if isinstance(diff, Diff):
            inspected.diff = diff
        inspection = _GroupInspection(context, survey.sha, tested, drift, diff, project, failures)
        # The comment and the check run ask at the same moment, and share one inspection.
        base = drift.base if drift else None
        key = (context.github.key, survey.sha, tested, base, project, *failures.items())
        results = await context.process.inspections.get(key, inspection.results)
        if results.partial:
            context.process.inspections.drop(key)
            inspected.partial = True
        inspected.diagnoses |= results.diagnoses
    return inspected


def _group_by_tested_code(
    survey: Survey, evidence: Mapping[int, EvidenceSources], drifts: Mapping[int, Drift]
) -> dict[tuple[TestedCode, Drift | None], dict[int, JobToInspect]]:
    groups: dict[tuple[TestedCode, Drift | None], dict[int, JobToInspect]] = defaultdict(dict)
    for run in survey.failures:
        group_key = (tested_by(run, survey), drifts.get(run.id))
        path = workflow_file(run)
        inherited = {
            job.id: _inherited_causes(evidence[run.id], run, job) for job in run.failed_jobs
        }
        for job_id, diagnosis in diagnoses_to_inspect(run, survey).items():
            on_base = inherited.get(job_id, frozenset())
            is_jobless = job_id == run.jobless_key
            groups[group_key][job_id] = JobToInspect(diagnosis, path, on_base, is_jobless)
    return groups


@dataclass(frozen=True, slots=True)
class _GroupInspection:
    """The inspection of a group of failed jobs that tested the same code."""

    context: Context
    head_sha: str
    """The commit that the report's links and patches are for."""
    tested: TestedCode
    drift: Drift | None
    diff: Diff | Refusal | None
    project: ProjectRules
    failures: Mapping[int, JobToInspect]

    async def results(self) -> InspectedGroup:
        try:
            if self.tested.kind == "unknown":
                return await self._inspect_unknown_code()
            if self.tested.sha == self.head_sha:
                return await self._inspect_head()
            return await self._inspect_merge_queue()
        except GitHubError:
            raise
        except Exception as error:  # The report is worth more than what the repository adds.
            note = fault_note(error)
            diagnoses = {
                job_id: with_note(with_checked_patches(diagnosis, {}), note)
                for job_id, diagnosis in self._logged_diagnoses().items()
            }
            return InspectedGroup(diagnoses)

    async def _inspect_head(self) -> InspectedGroup:
        """Inspect jobs that tested the head, or its merge with the base."""
        tree, drift = await self._tree(self.head_sha), self.drift
        if drift:
            tree = await in_thread_if_large(partial(drift.merged_tree, tree), 40 * len(tree.paths))
        elif self.tested.kind == "merge" and not self.tested.base:
            tree = Tree(tree.paths, complete=False)
        diff = self.diff if isinstance(self.diff, Diff) else None
        loader = SnapshotLoader(self.context, self.head_sha, Snapshot(tree, diff))
        logged = await self._with_applicable_patches(self._logged_diagnoses())
        diagnoses = await self._inspect(loader, logged, drift)
        if isinstance(self.diff, Refusal):
            note = unread_diff_note(self.diff.cause)
            diagnoses = {
                job_id: with_note(diagnosis, note) for job_id, diagnosis in diagnoses.items()
            }
        return InspectedGroup(diagnoses, loader.is_partial)

    async def _inspect_merge_queue(self) -> InspectedGroup:
        """Inspect the queue's own commit. The steps and patches found must fit the head too."""
        sha, head_tree = self.tested.sha, await self._tree(self.head_sha)
        loader = SnapshotLoader(self.context, sha, Snapshot(await self._tree(sha), None))

        def with_step_in_head(finding: Finding) -> Finding:
            if (step := finding.workflow) is None:
                return finding
            line = self.drift.line_in_head(step.path, step.line or 1) if self.drift else step.line
            if line and head_tree.has(step.path):
                return replace(finding, workflow=replace(step, line=line))
            return replace(finding, workflow=None)

        inspected = await self._inspect(loader, self._logged_diagnoses())
        diagnoses = {
            job_id: replace(diagnosis, findings=tuple(map(with_step_in_head, diagnosis.findings)))
            for job_id, diagnosis in inspected.items()
        }
        return InspectedGroup(await self._with_applicable_patches(diagnoses), loader.is_partial)

    async def _inspect_unknown_code(self) -> InspectedGroup:
        """Take only the step's name and place from the repository, whose code may not have run."""
        workflows = Tree((await self._tree(self.head_sha)).below(_WORKFLOWS_FOLDER), complete=False)
        loader = SnapshotLoader(
            self.context, self.head_sha, Snapshot(workflows, None), only_listed=True
        )
        logged = await self._with_applicable_patches(self._logged_diagnoses())
        inspected = await self._inspect(loader, logged)
        return InspectedGroup(
            {job_id: _with_steps_of(inspected[job_id], logged[job_id]) for job_id in logged}
        )

    async def _inspect(
        self, loader: SnapshotLoader, diagnoses: Mapping[int, Diagnosis], drift: Drift | None = None
    ) -> dict[int, Diagnosis]:
        inspector = await in_thread_if_large(
            partial(Inspector, loader.snapshot, self.project), loader.characters
        )
        line_in_head = cache(drift.line_in_head) if drift else None

        def inspect_job(job_id: int) -> Diagnosis:
            failure, diagnosis = self.failures[job_id], diagnoses[job_id]
            path = failure.workflow_path
            if not failure.is_jobless:
                return inspector.inspect(diagnosis, RunFacts(path, failure.on_base, line_in_head))
            located = with_syntax_error(diagnosis, loader.snapshot, path)
            return diagnosis if located is diagnosis else inspector.inspect(located, RunFacts(path))

        return await loader.run_queries(
            {job_id: partial(inspect_job, job_id) for job_id in diagnoses}
        )

    async def _with_applicable_patches(
        self, diagnoses: dict[int, Diagnosis]
    ) -> dict[int, Diagnosis]:
        """Keep only the patches that apply to the head, where the author would apply them."""
        with_patches = {
            job_id: diagnosis
            for job_id, diagnosis in diagnoses.items()
            if any(finding.patch for finding in diagnosis.findings)
        }
        if not with_patches:
            return diagnoses
        loader = SnapshotLoader(
            self.context, self.head_sha, Snapshot(await self._tree(self.head_sha), None)
        )
        check_patches = Inspector(loader.snapshot).with_patches_that_apply
        queries = {
            job_id: partial(check_patches, diagnosis, self.failures[job_id].workflow_path)
            for job_id, diagnosis in with_patches.items()
        }
        return diagnoses | await loader.run_queries(queries)

    def _logged_diagnoses(self) -> dict[int, Diagnosis]:
        """Return the diagnoses as they were made from the logs, by job id."""
        return {job_id: failure.diagnosis for job_id, failure in self.failures.items()}

    async def _tree(self, sha: str) -> Tree:
        return await self.context.process.code.tree(self.context.github, sha)


async def _load_diff(context: Context, tested: TestedCode) -> Diff | Refusal | None:
    if tested.pull_and_base is None:
        return None
    try:
        return await context.process.code.diff(context.github, *tested.pull_and_base, tested.sha)
    except GitHubError:
        raise
    except Exception as error:  # The report is worth more than what the diff adds.
        return Refusal(fault_in(error))


def _with_steps_of(inspected: Diagnosis, logged: Diagnosis) -> Diagnosis:
    """Return `logged`, with only each finding's step and its place taken from `inspected`."""
    located = {
        (finding.fingerprint, finding.log_line): finding
        for finding in inspected.findings
        if finding.workflow
    }

    def with_step(finding: Finding) -> Finding:
        counterpart = located.get((finding.fingerprint, finding.log_line), finding)
        return replace(finding, step=counterpart.step, workflow=counterpart.workflow)

    return replace(logged, findings=tuple(map(with_step, logged.findings)))


def _inherited_causes(sources: EvidenceSources, run: RunRecord, job: JobRecord) -> frozenset[str]:
    """Return the fingerprints of the job's findings that it inherited from the base branch."""
    return frozenset(
        fingerprint
        for fingerprint, evidence in sources.evidence_for(run, job).items()
        if any(item.kind in INHERITED for item in evidence)
    )
