"""Advise on an artifact that is missing or already exists, from the workflow's upload steps."""

from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code, listed
from bot.diagnosis.repository.hints.workflow_patches import location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import action_of, job_key

_NOT_FOUND = Pattern(r"(?:Artifact not found for name|find an artifact with the name): (\S+)")
_ALREADY_EXISTS = "an artifact with this name already exists"
_UPLOAD = "actions/upload-artifact"


def advice_on_artifact(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    message, inputs = subject.finding.message, step.node["with"]
    if _ALREADY_EXISTS in message and action_of(step.node) == _UPLOAD:
        if not step.job["strategy"]["matrix"] or "${{" in inputs["name"].text:
            return None
        return Advice(
            f"Every job of the matrix uploads {code(_artifact_name(step.node))} at"
            f" {location_of(step.path, step.node)}. Put the matrix's values in that `name`."
        )
    match = _NOT_FOUND.search(message)
    if not match or action_of(step.node) != "actions/download-artifact" or inputs["run-id"]:
        return None
    if step.caller or "workflow_call" in step.root["on"].entries or not step.root["jobs"]:
        return None  # Another workflow file of the same run may upload the artifact.
    jobs = step.root["jobs"].entries
    uploads = [
        (key, node)
        for key, job in jobs.items()
        for node in job["steps"].items
        if action_of(node).startswith(_UPLOAD)
    ]
    wanted = (match[1], inputs["name"].text)
    if fitting := [(key, node) for key, node in uploads if _artifact_name(node) in wanted]:
        return _advice_on_upload(step, *fitting[0]) if len(fitting) == 1 else None
    names = list(dict.fromkeys(_artifact_name(node) for _, node in uploads))
    if any("${{" in name for name in names) or any(map(_may_upload_indirectly, jobs.values())):
        return None
    fact = f"No step in {code(step.path)} uploads {code(match[1])}"
    if names:
        where = location_of(step.path, inputs["name"])
        return Advice(f"{fact}; it uploads {listed(names)}. Correct the name at {where}.")
    return Advice(
        f"{fact}. To fetch it from another run, give the step `run-id` and `github-token`."
    )


def _advice_on_upload(step: WorkflowStep, key: str, upload: Node) -> Advice | None:
    """Say why `upload`, a step of the job `key`, did not provide the artifact to `step`."""
    where = location_of(step.path, upload)
    if key == job_key(step):
        if upload.line < step.node.line:
            return None
        return Advice(
            f"Only the later step at {where} uploads it, and a run sees only its own artifacts."
            " For an earlier run's, give this step `run-id` and `github-token`."
        )
    if key not in _needed_jobs(step):
        return Advice(
            f"The job {code(key)} uploads it at {where}, and this job does not wait for that one."
            f" Add it to the `needs:` of the job at {location_of(step.path, step.job)}."
        )
    if condition := upload["if"].text or step.root["jobs"][key]["if"].text:
        return Advice(f"The upload at {where} runs only if {code(condition)}. Check that it ran.")
    return Advice(
        f"The step at {where} should have uploaded it. Check that it ran and that its `path`"
        " matched files: if none does, it only warns."
    )


def _artifact_name(upload: Node) -> str:
    return upload["with"]["name"].text or "artifact"


def _may_upload_indirectly(job: Node) -> bool:
    """Return whether the job may upload artifacts through a called workflow or another action."""
    actions = (action_of(node) for node in job["steps"].items)
    known = ("actions/checkout", "actions/setup-", "actions/cache", "actions/download-", _UPLOAD)
    unknown = (name for name in actions if not name.startswith(known))
    return bool(job["uses"]) or any(name.startswith("./") or "artifact" in name for name in unknown)


def _needed_jobs(step: WorkflowStep) -> set[str]:
    """Return the keys of the jobs that the step's job `needs`, directly or indirectly."""
    awaited: set[str] = set()
    unvisited = [step.job]
    while unvisited:
        needs = unvisited.pop()["needs"]
        keys = {node.text for node in (needs, *needs.items)} - awaited
        awaited |= keys
        unvisited += [step.root["jobs"][key] for key in keys]
    return awaited
