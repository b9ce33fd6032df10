"""Find a log's step in the repository's workflows, and add what is written there to a finding."""

from dataclasses import replace

from bot.diagnosis.job_facts import JobFacts, LoggedStep
from bot.diagnosis.model import Diagnosis, Finding, Location, StepEnd
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.tree import Tree
from bot.diagnosis.repository.workflows.files import WorkflowFiles
from bot.diagnosis.repository.workflows.headless import find_headless_step
from bot.diagnosis.repository.workflows.jobs import JobSearch
from bot.diagnosis.repository.workflows.matching import StepSearch
from bot.diagnosis.repository.workflows.naming import is_api_name, shown_name, with_resolved_details
from bot.diagnosis.repository.workflows.rerooting import patch_from_root, with_commands_from_root
from bot.diagnosis.repository.workflows.script_errors import script_error_in
from bot.diagnosis.repository.workflows.script_lines import line_of
from bot.diagnosis.repository.workflows.steps import WorkflowStep

_INLINE_SCRIPT_PATH = Pattern(
    r"(?:^|/)(?:_temp/[0-9a-f*-]{20,40}(?:\.\w+)?|[<\[](?:stdin|string|eval1?)[>\]])$"
)


class Workflows:
    """Finds steps in workflows. Share one among a commit's jobs, so each file is parsed once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tree, self._files = snapshot.tree, WorkflowFiles(snapshot)
        self._jobs: dict[tuple[JobFacts, str], list[WorkflowStep]] = {}
        self._matches: dict[tuple[object, ...], WorkflowStep | None] = {}

    def find(
        self, job: JobFacts, step: LoggedStep, script: str, path: str, name: str = ""
    ) -> WorkflowStep | None:
        """Return the written step that the log's `step` is, or None if no step fits or several do.

        `path` is the workflow that ran, and `name` the finding's name for the step, where known.
        """
        name = name if is_api_name(name, step) else ""
        key = (job, step, script, path, name)
        if key not in self._matches and step in job.steps and (step.title or step.failed):
            jobs = self._jobs_of(job, path)
            if step.title:
                search = StepSearch(self._files, job, job.steps.index(step), script, name)
                matched = search.among(jobs)
            else:
                matched = find_headless_step(jobs, step, name, self._files)
            self._matches[key] = with_resolved_details(matched, step, script) if matched else None
        return self._matches.get(key)

    def with_patches_from_root(self, diagnosis: Diagnosis, path: str) -> Diagnosis:
        """Make the paths in printed patches relative to the repository's root.

        Call this before the patches are checked against the files.
        """

        def moved(finding: Finding) -> Finding:
            if not finding.patch or not (logged := diagnosis.job.step_at(finding.log_line)):
                return finding
            script = step_end_of(finding, diagnosis).command or ""
            step = self.find(diagnosis.job, logged, script, path, finding.step or "")
            folder = step.working_directory if step else ""
            patch = patch_from_root(finding.patch, folder, script, self._tree)
            return replace(finding, patch=patch)

        return replace(diagnosis, findings=tuple(map(moved, diagnosis.findings)))

    def _jobs_of(self, job: JobFacts, path: str) -> list[WorkflowStep]:
        if (job, path) not in self._jobs:
            self._jobs[job, path] = JobSearch(self._files, job).jobs(path)
        return self._jobs[job, path]


def logged_step_of(finding: Finding, diagnosis: Diagnosis) -> LoggedStep | None:
    """Return the finding's step. One from a JUnit report has no line, so its step's name tells."""
    if finding.origin != "junit":
        return diagnosis.job.step_at(finding.log_line)
    tails = (end.tail for end in diagnosis.steps if end.name == finding.step and end.tail)
    return next((diagnosis.job.step_at(tail[-1].log_line) for tail in tails), None)


def step_end_of(finding: Finding, diagnosis: Diagnosis) -> StepEnd:
    """Return the end of the finding's step, or an empty one.

    Steps can share a name, so their line numbers decide between them.
    """
    ends, job = diagnosis.steps, diagnosis.job
    named = [end for end in ends if end.name == finding.step or len(ends) == 1]
    logged = logged_step_of(finding, diagnosis)
    same_step = (end for end in named if end.tail and job.step_at(end.tail[-1].log_line) is logged)
    return next(same_step, named[0] if named else StepEnd())


def with_step(finding: Finding, step: WorkflowStep, diagnosis: Diagnosis, tree: Tree) -> Finding:
    """Add the step's location, name and folder, and the line of an error in its inline script."""
    logged = logged_step_of(finding, diagnosis)
    name = shown_name(step, finding.step or "", logged) if logged else step.name
    if logged and not step.only_calls:
        finding = _with_script_line(finding, step, step_end_of(finding, diagnosis), logged)
    finding = with_commands_from_root(finding, step.working_directory, tree)
    return replace(finding, workflow=Location(step.path, step.line), step=name or finding.step)


def _with_script_line(
    finding: Finding, step: WorkflowStep, end: StepEnd, logged: LoggedStep
) -> Finding:
    """Locate the finding in the step's inline script, unless it is located in a source file."""
    if finding.location and not _INLINE_SCRIPT_PATH.search(finding.location.path):
        return finding
    # An excerpt folds the frames that are not in the user's files, so the step's end is read too.
    rows = {row.log_line: row.text for row in (*finding.excerpt, *end.around, *end.tail)}
    numbers = sorted(filter(None, rows))
    if finding.log_line not in numbers:
        return finding
    error = script_error_in([rows[number] for number in numbers], numbers.index(finding.log_line))
    line = error and line_of(error, finding.message, step, logged.script_lines)
    if not line:
        return finding
    place = Location(step.path, line)
    others = (other for other in finding.places if not _INLINE_SCRIPT_PATH.search(other.path))
    return replace(finding, location=place, places=(place, *others))
