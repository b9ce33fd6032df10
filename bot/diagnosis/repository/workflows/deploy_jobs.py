"""Find a job that may deploy or publish among those that "Re-run failed jobs" would start.

GitHub starts the jobs that failed or were cancelled, and every job that needs one of them.
"""

from collections.abc import Iterator, Sequence
from posixpath import basename, normpath
from typing import NamedTuple

from bot.diagnosis.repository.workflows.composites import steps_in
from bot.diagnosis.repository.workflows.deploy_signs import (
    is_deploy_action,
    is_deploy_name,
    is_deploy_script,
    uses_own_secret,
)
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.expressions import Values, condition_holds
from bot.diagnosis.repository.workflows.files import LOCAL_PREFIXES, WorkflowFiles
from bot.diagnosis.repository.workflows.jobs import MAX_NESTING, SEPARATOR
from bot.diagnosis.repository.workflows.matrix import may_be_named, name_of
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MAX_WRITTEN_JOBS = 300

_DEPLOY_SCOPES = ("deployments", "packages", "pages")
_SCRIPT_INPUTS = ("run", "command", "arguments")
"""Some actions only run what they are given in one of these."""


class WorkflowUnread(Exception):
    """The workflow's file is there, but is refused, too large or not YAML."""


class ListedJob(NamedTuple):
    """A job of the run, as GitHub lists it."""

    name: str
    is_unsuccessful: bool
    """It failed or was cancelled."""
    step_names: Sequence[str] = ()
    scripts: Sequence[str] = ()
    """The scripts that its log shows."""


def job_that_may_deploy(
    files: WorkflowFiles, path: str, listed: Sequence[ListedJob], values: Values
) -> str | None:
    """Return the key or the name of such a job in the workflow at `path`.

    `path` is empty if the repository has no such file. `values` are those of the `github` context,
    by which a job or a step may be known not to run. Raises NotLoaded and WorkflowUnread.
    """
    root, written = (files.document(path), _jobs_in(files, path)) if path else (Node(), {})
    unsuccessful = [job for job in listed if job.is_unsuccessful]
    # A workflow of several jobs is often named after its last one, as in "Build and deploy".
    has_deploy_name = len(written) < 2 and is_deploy_name(f"{root['name'].text} {basename(path)}")
    for job in unsuccessful:
        if has_deploy_name or any(map(is_deploy_script, job.scripts)):
            return job.name

    keys = {job.name: _keys_of(job.name, written) for job in listed}
    failed_keys = {key for job in unsuccessful for key in keys[job.name]}
    # If the file does not show which job has failed, any job may need it.
    are_all_written = all(keys[job.name] for job in unsuccessful)
    candidates = _with_dependants(failed_keys, written) if are_all_written else set(written)
    started = failed_keys | {key for key in candidates if _may_run(written[key], values)}

    judge = _JobJudge(files, path, values, opened={path})
    for key in sorted(started):
        if judge.may_deploy(key, has_run=key in failed_keys):
            return key
    for job in listed:
        # Of a job that this file does not define, GitHub's names may be all that is known.
        is_called = any(written[key]["uses"] for key in started & keys[job.name])
        is_elsewhere = is_called or not keys[job.name]
        if is_elsewhere and any(map(is_deploy_name, (job.name, *job.step_names))):
            return job.name
    return None


class _JobJudge(NamedTuple):
    files: WorkflowFiles
    path: str
    values: Values
    opened: set[str]
    """The paths of the workflows that have been judged, or are being judged."""

    def may_deploy(self, key: str, *, has_run: bool) -> bool:
        """Judge one of its jobs. With `has_run`, GitHub lists the jobs that this one calls."""
        root = self.files.document(self.path)
        job = root["jobs"][key]
        if job["environment"] or is_deploy_name(key) or is_deploy_name(job["name"].text):
            return True
        if self._has_means_to_deploy(root, job):
            return True
        uses = job["uses"].text
        if uses.startswith(LOCAL_PREFIXES):
            return self._called_may_deploy(normpath(uses[2:]))
        if uses:
            return is_deploy_action(uses) or not has_run  # Another repository's is not read.
        holder = WorkflowStep(self.path, root, job, job, values=self.values)
        return any(map(self._step_deploys, self._steps_that_may_run(holder)))

    def _has_means_to_deploy(self, root: Node, job: Node) -> bool:
        """Judge a job by its permissions and, unless it tests a pull request, by its secrets."""
        own = job["permissions"]
        if own.text == "write-all" or any(own[scope].text == "write" for scope in _DEPLOY_SCOPES):
            return True
        if self._is_for_pull:
            return False
        granted = own or root["permissions"]
        if any(granted[scope].text == "write" for scope in (*_DEPLOY_SCOPES, "id-token")):
            return True
        is_given_all = granted.text == "write-all" or job["secrets"].text == "inherit"
        return is_given_all or _names_secret(root["env"], job["env"], job["secrets"])

    @property
    def _is_for_pull(self) -> bool:
        return self.values.get("github.event_name") == "pull_request"

    def _called_may_deploy(self, path: str) -> bool:
        if path in self.opened:
            return False
        self.opened.add(path)
        called, jobs = self._replace(path=path), _jobs_in(self.files, path)
        running = (key for key, job in jobs.items() if _may_run(job, self.values))
        return any(called.may_deploy(key, has_run=False) for key in running)

    def _steps_that_may_run(self, job: WorkflowStep) -> Iterator[Node]:
        """Yield the job's steps, with those of the repository's own actions that they use."""
        steps = steps_in(job, self.files)
        for _ in range(MAX_NESTING):
            steps = steps_in(job, self.files, {step.node["uses"].text for step in steps})
        for step in steps:
            if _may_run(step.node, self.values) and _may_run(step.job_step.node, self.values):
                yield step.node

    def _step_deploys(self, step: Node) -> bool:
        if step["uses"].text.startswith("actions/upload-artifact@"):
            return False  # Whatever its name says, it keeps the file with the run.
        if not self._is_for_pull and _names_secret(step["env"], step["with"], step["run"]):
            return True
        push = step["with"]["push"]
        if push and condition_holds(push.printed, self.values) is not False:
            return True
        if is_deploy_name(step["name"].text) or is_deploy_action(step["uses"].text):
            return True
        scripts = (step["run"], *(step["with"][name] for name in _SCRIPT_INPUTS))
        return any(is_deploy_script(script.text) for script in scripts)


def _jobs_in(files: WorkflowFiles, path: str) -> dict[str, Node]:
    jobs = files.document(path)["jobs"].entries
    if not 0 < len(jobs) <= MAX_WRITTEN_JOBS:
        raise WorkflowUnread
    return jobs


def _names_secret(*nodes: Node) -> bool:
    values = (value for node in nodes for value in (node, *node.entries.values()))
    return any(uses_own_secret(value.text) for value in values)


def _keys_of(name: str, written: dict[str, Node]) -> set[str]:
    """Return the keys of the jobs that can have this name, or call a workflow with such a job."""
    parts = name.split(SEPARATOR)
    caller_names = [SEPARATOR.join(parts[:end]) for end in range(1, len(parts) + 1)]
    return {
        key
        for key, job in written.items()
        for own_name in (caller_names if job["uses"] else [name])
        if may_be_named(name_of(key, job, {}), job["strategy"]["matrix"], own_name)
    }


def _with_dependants(keys: set[str], written: dict[str, Node]) -> set[str]:
    dependants: dict[str, list[str]] = {}
    for key, job in written.items():
        for needed in job["needs"].items or [job["needs"]]:
            dependants.setdefault(needed.text.lower(), []).append(key)
    reached, waiting = set(keys), list(keys)
    while waiting:
        new = set(dependants.get(waiting.pop().lower(), ())) - reached
        reached |= new
        waiting += new
    return reached


def _may_run(node: Node, values: Values) -> bool:
    return not node["if"] or condition_holds(node["if"].printed, values) is not False
