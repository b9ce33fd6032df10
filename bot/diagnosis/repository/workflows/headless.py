"""Locate a failure in a step that has no header: the job's set-up, or an action's post step."""

from collections.abc import Iterator, Sequence
from posixpath import normpath

from bot.diagnosis.job_facts import LoggedStep
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.workflows.composites import steps_in
from bot.diagnosis.repository.workflows.expressions import fully_filled
from bot.diagnosis.repository.workflows.files import WorkflowFiles
from bot.diagnosis.repository.workflows.likeness import has_name
from bot.diagnosis.repository.workflows.matching import unique_step
from bot.diagnosis.repository.workflows.naming import POST, UNNAMED_POST
from bot.diagnosis.repository.workflows.steps import WorkflowStep

MAX_JOBS = 100
MAX_SERVICES = 50

_ACTION = Pattern(
    r"(?:resolve action|deprecated version of|Dockerfile' for action|Missing download info for"
    r"|^(?:The )?actions?) [`']?([\w.-]+/[\w./-]*\w)(?:(?:@|: )([\w./-]*\w))?"
    r"|^([\w.-]+/[\w./-]*\w)@([\w./-]*\w).* not allowed"
    r"|/repos/([\w.-]+/[\w.-]+)/(?:tar|zip)ball()|/_actions/([\w.-]+/[\w.-]+)/()"
)
"""Each alternative gives an action's name, and then its version if the runner prints it."""
_FOLDER = Pattern(r"'Dockerfile' under '([^']+)'")
_ACTION_IMAGE = Pattern(r"^Pull down action image '([^']+)'")
_TEMPLATE = Pattern(r"(\S+\.ya?ml)(?:@\S+)? \(Line: (\d{1,7}), Col")
_UNHEALTHY = Pattern(r"^Failed to initialize container (\S+)")
_STARTING = Pattern(r"^Starting (?:job|(\S+) service) container$")


def find_headless_step(
    jobs: Sequence[WorkflowStep], logged: LoggedStep, name: str, files: WorkflowFiles
) -> WorkflowStep | None:
    """Return the written step that failed. `name` is the step's name in the API or the log."""
    if len(jobs) > MAX_JOBS:
        return None
    steps = [step for job in jobs for step in steps_in(job, files)]
    if name.startswith(POST):
        return _post_step(steps, name)
    named = list(_steps_named_in(jobs, steps, logged.errors))
    if not named and any(map(_ACTION.search, logged.errors)):
        used = {step.node["uses"].text for step in steps}
        inner = [step for job in jobs for step in steps_in(job, files, used)]
        named = list(_steps_named_in((), inner, logged.errors))
    return unique_step(named or [job for job in jobs if job.only_calls and len(jobs) == 1])


def _post_step(steps: Sequence[WorkflowStep], name: str) -> WorkflowStep | None:
    """Find a post step's action. The log calls them all `Post job cleanup`; the API names them."""
    actions = [step for step in steps if step.node["uses"]]
    if name != UNNAMED_POST:
        actions = [step for step in actions if has_name(step, name.removeprefix(POST))]
    return unique_step(actions)


def _steps_named_in(
    jobs: Sequence[WorkflowStep], steps: Sequence[WorkflowStep], errors: Sequence[str]
) -> Iterator[WorkflowStep]:
    """Yield the steps and containers named by the first of `errors` that names any."""
    for error in errors:
        if template_error := _TEMPLATE.search(error):
            in_file = (step for step in steps if template_error[1].endswith(step.path))
            named = [step for step in in_file if int(template_error[2]) in step.node.lines]
        else:
            used = (step for step in steps if _names_action(error, step.node["uses"].text))
            named = [step._replace(named_line=step.node["uses"].line) for step in used]
            named += [container for job in jobs for container in _containers(job, error)]
        if named:
            yield from named
            return


def _names_action(error: str, uses: str) -> bool:
    if uses.startswith("./"):
        folder = _FOLDER.search(error)
        path = normpath(folder[1].replace("\\", "/")) if folder else ""
        return path.endswith(f"/{normpath(uses)}")
    if uses.startswith("docker://"):
        image = _ACTION_IMAGE.match(error)
        return bool(image and uses == f"docker://{image[1]}")
    if not uses or not (named := _ACTION.search(error)):
        return False
    action, version = [*(part for part in named.groups() if part is not None), ""][:2]
    written, _, written_version = uses.partition("@")
    is_same = f"{written.lower()}/".startswith(f"{action.lower()}/")
    return is_same and version in ("", written_version)


def _containers(job: WorkflowStep, error: str) -> Iterator[WorkflowStep]:
    unhealthy, starting = _UNHEALTHY.match(error), _STARTING.match(error)
    services = list(job.job["services"].entries.items())[:MAX_SERVICES]
    for service, node in [(None, job.job["container"]), *services]:
        image = node["image"] or node
        if unhealthy and fully_filled(image.text, job.values) == unhealthy[1]:
            yield job._replace(node=node, named_line=node.line)
        elif starting and node and starting[1] == service:
            yield job._replace(node=node, named_line=image.line)
