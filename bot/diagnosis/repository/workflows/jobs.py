"""Find the jobs that may have written a log, also in the repository's own reusable workflows."""

from collections.abc import Iterator
from itertools import islice
from posixpath import normpath

from bot.diagnosis.job_facts import MAX_CHARS, JobFacts
from bot.diagnosis.redaction import MASK
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.expressions import Values, fill_expressions, fully_filled
from bot.diagnosis.repository.workflows.files import LOCAL_PREFIXES, WorkflowFiles
from bot.diagnosis.repository.workflows.matrix import may_be_named, name_of, size_of, values_in
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.templates import fits

MAX_JOBS_TRIED = 20_000
"""Each combination of a matrix counts as a job."""
MAX_NESTING = 10
"""This is GitHub's own limit, for workflows and for composite actions."""
MAX_INPUTS = 100
SEPARATOR = " / "

_DEFAULT_BY_TYPE = {"boolean": "false", "number": "0"}
_RUNNER_OS = {"linux": "Linux", "macos": "macOS", "windows": "Windows"}


class JobSearch:
    """Finds the jobs that have a log's name, each as a WorkflowStep whose `node` is the job."""

    def __init__(self, files: WorkflowFiles, facts: JobFacts) -> None:
        self._files, self._facts = files, facts
        self._tries_left = MAX_JOBS_TRIED
        self._runner = {"runner.os": _RUNNER_OS[facts.system]} if facts.system in _RUNNER_OS else {}

    def jobs(self, path: str) -> list[WorkflowStep]:
        """Return the matching jobs, or none if the search was cut short and may have missed one."""
        jobs = [
            job
            for workflow in self._files.workflows(path)
            for job in self._jobs_named(workflow, self._facts.name, self._runner, None, 0)
        ]
        return jobs if self._tries_left >= 0 else []

    def _jobs_named(
        self, path: str, name: str, outer: Values, caller: WorkflowStep | None, depth: int
    ) -> Iterator[WorkflowStep]:
        root = self._files.document(path)
        for key, job in root["jobs"].entries.items():
            for job_name, called_name in self._name_splits(name) if job["uses"] else [(name, "")]:
                written, matrix = name_of(key, job, outer), job["strategy"]["matrix"]
                is_possible = may_be_named(written, matrix, job_name)
                self._tries_left -= 1 + (size_of(matrix) if is_possible else 0)
                if self._tries_left < 0:
                    return
                if not is_possible:
                    continue
                if (values := values_in(written, matrix, job_name, outer)) is None:
                    continue
                matched = WorkflowStep(path, root, job, job, caller=caller, values=values)
                if not job["uses"]:
                    yield matched
                elif depth < MAX_NESTING:
                    yield from self._called_jobs(
                        matched, called_name, depth + 1, is_named=bool(job_name)
                    )

    def _name_splits(self, name: str) -> list[tuple[str, str]]:
        """Return each way to split a name into the calling job's and the called job's.

        There can be several, because either name may contain the separator.
        """
        parts = name.split(SEPARATOR)
        if len(parts) == 1:
            return [("", name)] if self._facts.called_workflow or not name else []
        ends = range(1, len(parts))
        return [(SEPARATOR.join(parts[:end]), SEPARATOR.join(parts[end:])) for end in ends]

    def _called_jobs(
        self, caller: WorkflowStep, name: str, depth: int, *, is_named: bool
    ) -> Iterator[WorkflowStep]:
        uses, logged = caller.job["uses"].text, self._facts.called_workflow
        if not uses.startswith(LOCAL_PREFIXES):
            is_logged = bool(logged) and fits(uses.partition("@")[0].lower(), logged.lower())
            # Workflows can be nested, and the log names only one of them.
            if is_logged or (is_named and (not logged or SEPARATOR in name)):
                yield caller._replace(only_calls=True)
            return
        path = normpath(uses[2:])
        declared = self._files.document(path)["on"]["workflow_call"]["inputs"]
        inputs = input_values(declared, caller)
        if logged.endswith(path):
            pairs = (line.partition(":") for line in self._facts.inputs if len(line) < MAX_CHARS)
            shown = {f"inputs.{key.lower()}": value.strip() for key, _, value in pairs}
            inputs |= {key: value for key, value in shown.items() if MASK not in value}
        yield from self._jobs_named(path, name, {**self._runner, **inputs}, caller, depth)


def input_values(declared: Node, caller: WorkflowStep) -> dict[str, str]:
    """Return the known values of the inputs of a reusable workflow or a composite action."""
    written = {
        name.lower(): fully_filled(
            node["default"].printed or _DEFAULT_BY_TYPE.get(node["type"].text, ""), {}
        )
        for name, node in islice(declared.entries.items(), MAX_INPUTS)
    }
    for name, node in islice(caller.node["with"].entries.items(), MAX_INPUTS):
        written[name.lower()] = fully_filled(node.printed, caller.values)
    return {f"inputs.{name}": value for name, value in written.items() if value is not None}


def contradicts_system(job: WorkflowStep, system: str) -> bool:
    """Whether `runs-on` names another of GitHub's own runners than the log's."""
    label = fill_expressions(job.job["runs-on"].text, job.values).partition("-")[0].lower()
    written = {"ubuntu": "linux", "macos": "macos", "windows": "windows"}.get(label)
    return bool(system and written and written != system)
