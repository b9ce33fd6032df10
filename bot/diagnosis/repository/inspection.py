"""Add what the repository shows to a diagnosis: places, the step's line, the change and hints."""

from dataclasses import replace
from typing import NamedTuple

from bot.diagnosis.model import Diagnosis, Finding
from bot.diagnosis.project import ProjectRules
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.changes.naming import Changes
from bot.diagnosis.repository.hints.advice import Advice
from bot.diagnosis.repository.hints.lookups.advising import advice_on_missing
from bot.diagnosis.repository.hints.names.advising import advice_on_name
from bot.diagnosis.repository.hints.runtimes.advising import advice_on_runtime
from bot.diagnosis.repository.hints.settings.advising import (
    advice_on_settings,
    advice_on_where_to_look,
)
from bot.diagnosis.repository.messages.refusals import place_of_refused
from bot.diagnosis.repository.notes import damage_note, fault_note, with_note
from bot.diagnosis.repository.patches import files_to_check, with_checked_patches
from bot.diagnosis.repository.places import LineInHead, folder_of, stack_of, with_repository_paths
from bot.diagnosis.repository.snapshot import NotLoaded, Snapshot
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.finding import (
    Workflows,
    logged_step_of,
    step_end_of,
    with_step,
)

_REASONS_THAT_REPLACE_HINTS = ("rename", "symbol", "signature")
"""A change with one of these reasons says what went wrong better than any hint would."""
_ADVICE_FINDERS = (
    advice_on_settings,
    advice_on_runtime,
    advice_on_missing,
    advice_on_name,
    advice_on_where_to_look,
)


class RunFacts(NamedTuple):
    """What is known of a job apart from its log."""

    workflow_path: str = ""
    on_base: frozenset[str] = frozenset()
    """The fingerprints of the failures that the base branch has too."""
    line_in_head: LineInHead | None = None
    """Give it if the snapshot is the head's, and a merge was tested."""


class Inspector:
    """Compares diagnoses with one snapshot. Make one for all the jobs of a commit."""

    def __init__(self, snapshot: Snapshot, project: ProjectRules | None = None) -> None:
        self._snapshot = snapshot
        self._own_rules = {rule.id for rule in project.rules} if project else set()
        self._redactor = Redactor(project.redact if project else ())
        self.workflows = Workflows(snapshot)
        self._changes = Changes(snapshot, self._redactor)

    def inspect(self, diagnosis: Diagnosis, run: RunFacts) -> Diagnosis:
        """Return the diagnosis with what the repository shows about each fatal finding.

        Raises NotLoaded, with the files that all the findings need next, until the snapshot has
        them.
        """
        findings, requests = [], []
        for finding in diagnosis.findings:
            try:
                findings.append(self._inspect(finding, diagnosis, run))
            except NotLoaded as request:
                requests.append(request)
            except Exception as error:  # A bug in the inspection must not lose the diagnosis.
                findings.append(finding)
                diagnosis = with_note(diagnosis, fault_note(error))
        if requests:
            raise NotLoaded.of_all(requests)
        note = damage_note(self._snapshot.diff, self._redactor)
        return with_note(replace(diagnosis, findings=tuple(findings)), note)

    def with_patches_that_apply(self, diagnosis: Diagnosis, workflow_path: str) -> Diagnosis:
        """Keep only those patches from the log that apply to the files. May raise NotLoaded."""
        diagnosis = self.workflows.with_patches_from_root(diagnosis, workflow_path)
        snapshot = self._snapshot
        snapshot.need(paths := files_to_check(diagnosis))
        known = (
            path
            for path in paths
            if snapshot.content(path) is not None or not snapshot.tree.has(path)
        )
        return with_checked_patches(diagnosis, {path: snapshot.content(path) for path in known})

    def _inspect(self, finding: Finding, diagnosis: Diagnosis, run: RunFacts) -> Finding:
        if not finding.fatal:
            return finding
        subject = self._subject(finding, diagnosis, run)
        finding = subject.finding
        tie = None
        if finding.fingerprint not in run.on_base:
            tie = self._changes.tie(subject)
            finding = replace(finding, leads=self._changes.leads(subject, tie))
        if tie is None and finding.confidence != "low":
            finding = replace(finding, untouched=self._changes.untouched(subject))
        if tie and (change := self._changes.redacted_change(tie, finding)):
            finding = replace(finding, change=change)
            if tie.reason in _REASONS_THAT_REPLACE_HINTS or tie.detail == "brackets":
                return self._with_advice(finding, Advice("", tie.patch))
        if advice := next(
            filter(None, (find_advice(subject) for find_advice in _ADVICE_FINDERS)), None
        ):
            return self._with_advice(finding, advice)
        if finding.location is None and finding.confidence != "low":
            return replace(finding, location=place_of_refused(finding, self._snapshot))
        return finding

    def _subject(self, finding: Finding, diagnosis: Diagnosis, run: RunFacts) -> FailureInContext:
        in_step = (other for other in diagnosis.findings if other.step == finding.step)
        peers = tuple(other for other in in_step if other.fatal and other is not finding)
        job, script = diagnosis.job, step_end_of(finding, diagnosis).command or ""
        logged = logged_step_of(finding, diagnosis)
        path, name = run.workflow_path, finding.step or ""
        step = self.workflows.find(job, logged, script, path, name) if logged else None
        folder = folder_of(step.working_directory if step else "", script)
        finding = with_repository_paths(finding, self._snapshot.tree, folder)
        stack = stack_of(finding, run.line_in_head)
        if step:
            finding = with_step(finding, step, diagnosis, self._snapshot.tree)
            finding = replace(finding, step=finding.step and self._redactor.redact(finding.step))
        survived = tuple(other for other in diagnosis.findings if not other.fatal)
        return FailureInContext(
            finding,
            self._snapshot,
            job,
            script,
            step,
            folder,
            stack,
            survived,
            peers,
            run.line_in_head,
        )

    def _with_advice(self, finding: Finding, advice: Advice) -> Finding:
        """Set the hint and patch. A repository's own rule keeps its hint: its authors know best."""
        if not (finding.hint and finding.rule in self._own_rules):
            hint = self._redactor.redact(advice.hint) or None
            finding = replace(finding, hint=hint, hint_links=(), hint_checked=bool(hint))
        if advice.patch and self._redactor.redact(advice.patch) == advice.patch:
            return replace(finding, patch=advice.patch, patch_made=True, fix=None)
        return finding
