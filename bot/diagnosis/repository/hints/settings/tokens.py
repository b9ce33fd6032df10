"""Advise on a refusal of the job's token: which permission it lacks, and where to grant it."""

from bot.diagnosis.job_facts import JobFacts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.hints.advice import Advice, code
from bot.diagnosis.repository.hints.settings.references import SKIP_FOR_FORKS, is_fork_run
from bot.diagnosis.repository.hints.workflow_patches import WorkflowText, location_of
from bot.diagnosis.repository.subject import FailureInContext
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.permissions import (
    REFUSED_PUSH,
    Grants,
    allows,
    deciding_block,
    granted_by,
    needed_after,
    refusal_in,
    used_by,
)
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    Setting,
    action_of,
    checkouts_before,
    events_of,
    job_key,
    step_inputs,
    steps_before,
    texts_in,
    variables_of,
)

_MAY_NOT_OPEN_PULLS = Pattern(r"GitHub Actions is not permitted to (?:create or )?approve pull")
_JOB_TOKEN = Pattern(r"(?i)secrets\.GITHUB_TOKEN\b|github\.token\b")
_TOKEN_INPUT = Pattern(r"(?i)^(?:(?:github|gh|repo|personal|access)[-_]?)?token$")
_TOKEN_VARIABLES = ("GH_TOKEN", "GITHUB_TOKEN")
_REPOSITORY_INPUT = Pattern(
    r"(?i)^(?:(?:external|target|destination)[-_])?repo(?:sitory)?(?:.name)?$"
)
_REPOSITORY_IN_SCRIPT = Pattern(
    r"(?:\bgit (?:clone|push|remote)\b[^\n]*github\.com[/:]|\bgh [^\n]*(?:--repo|-R)[ =]['\"]?"
    r"|\bgh api [^\n]*repos/)([\w.-]+/[\w.-]+)"
)
_PACKAGES = Pattern(r"ghcr\.io|pkg\.github\.com")
_WORD_START = Pattern(r"([a-z])([A-Z])")
_RESTRICTED_DEFAULT = {"contents": "read", "packages": "read"}


def advice_on_token(subject: FailureInContext, step: WorkflowStep) -> Advice | None:
    if _MAY_NOT_OPEN_PULLS.search(subject.finding.message):
        return Advice(
            "A setting of the repository forbids this, whatever `permissions:` says. An admin can"
            " turn on “Allow GitHub Actions to create and approve pull requests” under Settings ›"
            " Actions › General."
        )
    refusal = refusal_in(subject.finding, step)
    if not refusal:
        return None
    needed = needed_after(refusal, step)
    # A private repository can let forks' runs write.
    could_write = any(line.endswith(": write") for line in subject.job.permissions)
    only_reads = bool(needed) and "write" not in needed.values()
    if is_fork_run(subject.job, step) and not (could_write or only_reads):
        return Advice(
            "This run is a fork's, so its token can only read, whatever `permissions:` says."
            f" Skip the step at {location_of(step.path, step.node)} {SKIP_FOR_FORKS}."
        )
    if not needed:
        return None
    job, block = deciding_block(step)
    granted = _granted_permissions(subject.job, block)
    lacking = {scope: level for scope, level in needed.items() if not allows(granted, scope, level)}
    if "id-token" not in lacking:
        if token := _other_token(step, needed):
            return _advice_on_other_token(token, refusal, needed)
        if repository := _other_repository(step):
            return Advice(
                f"The job names the repository {code(repository)}, and `GITHUB_TOKEN` has access"
                " only to the one that it runs in. For another, give the step at"
                f" {location_of(step.path, step.node)} a token from a secret; for this one, the job"
                f" needs {_format_grants(needed)}."
            )
    if not lacking:
        return _advice_on_granted(subject.job, needed)
    return _advice_to_grant(subject, job, block, granted, lacking)


def _granted_permissions(facts: JobFacts, block: Node) -> Grants:
    """Return the permissions that the job's token had, from the log or else from `block`.

    The runner logs every permission except `id-token`, so that one always comes from `block`.
    """
    declared = granted_by(block)
    if not facts.permissions:
        return declared if block else _RESTRICTED_DEFAULT
    pairs = (line.partition(": ") for line in facts.permissions)
    granted = {_WORD_START.sub(r"\1-\2", scope).lower(): level for scope, _, level in pairs}
    granted.pop("metadata", None)
    return {**granted, "id-token": "write"} if allows(declared, "id-token", "write") else granted


def _other_token(step: WorkflowStep, needed: Grants) -> Setting | None:
    """Return the setting that gives the step a token other than `GITHUB_TOKEN`, or None."""
    if "packages" in needed:
        logins = (node for node in steps_before(step) if action_of(node) == "docker/login-action")
        github_logins = (
            node for node in logins if node["with"]["registry"].text not in ("", "docker.io")
        )
        tokens = [Setting("password", node["with"]["password"], step) for node in github_logins]
        tokens += filter(None, [variables_of(step).get("NODE_AUTH_TOKEN")])
        if any(_JOB_TOKEN.search(token.node.text) for token in tokens):
            return None
    else:
        tokens = [setting for setting in step_inputs(step) if _TOKEN_INPUT.match(setting.name)]
        tokens += filter(None, map(variables_of(step).get, _TOKEN_VARIABLES))
    # An input takes precedence over a variable, and `gh` prefers GH_TOKEN to GITHUB_TOKEN.
    if tokens and not _JOB_TOKEN.search(tokens[0].node.text):
        return tokens[0]
    return None


def _advice_on_other_token(token: Setting, refusal: str, needed: Grants) -> Advice | None:
    value, where = token.node.text, location_of(token.owner.path, token.node)
    if "secrets." not in value and "steps." not in value:
        return None  # An input or a variable may hold the job's own token.
    if (pushed := REFUSED_PUSH.search(refusal)) and pushed[1]:
        return Advice(
            f"Git pushed with the job's own token, and not with {code(value)} from {where}."
            " Pass that one to `actions/checkout` as `token`, or grant the job `contents: write`."
        )
    return Advice(
        f"The step uses the token {code(value)} from {where}, on which `permissions:` has no"
        f" effect. That token itself needs {_format_grants(needed)}."
    )


def _other_repository(step: WorkflowStep) -> str:
    """Return the repository that the step or a checkout before it names explicitly, or "".

    It may be the job's own, since the log does not say which repository the job ran in.
    """
    names = [
        value.text
        for node in (step.node, *checkouts_before(step))
        for name, value in node["with"].entries.items()
        if _REPOSITORY_INPUT.match(name) and "github." not in value.text
    ]
    names += [match[1] for match in _REPOSITORY_IN_SCRIPT.finditer(step.node["run"].text)]
    return names[0].removesuffix(".git") if names else ""


def _advice_on_granted(facts: JobFacts, needed: Grants) -> Advice | None:
    if not facts.permissions or "id-token" in needed:
        return None
    grants = _format_grants(needed)
    fact = f"The job's token already had {grants}, so granting that again will not help."
    if "packages" in needed:
        return Advice(
            f"{fact} Check the package's owner and name, and that its settings give this"
            " repository write access under “Manage Actions access”."
        )
    return Advice(
        f"{fact} Check whether the call goes to another repository, or a ruleset forbids it."
    )


def _advice_to_grant(
    subject: FailureInContext, job: WorkflowStep, block: Node, granted: Grants, lacking: Grants
) -> Advice:
    fact = f"The job's token lacks {_format_grants(lacking)}."
    where = f"the job {code(job_key(job))} at {location_of(job.path, job.job)}"
    events = events_of(job)
    if "pull_request_target" in events:
        return Advice(
            f"{fact} This workflow also runs for strangers' pull requests, so grant that to"
            f" {where} only if it runs none of their code."
        )
    if job.caller or "workflow_call" in events:
        # A called workflow that asks for more than any one caller grants does not start.
        also = "and of each job that calls this workflow"
        return Advice(f"{fact} Add that to the `permissions:` of {where}, {also}.")
    if block and not job.job["permissions"] and len(job.root["jobs"].entries) == 1:
        parent, where = job.root, f"at {location_of(job.path, block)}"
    else:
        parent, where = job.job, f"of {where}"
    extends_block = bool(parent["permissions"]) and not block.text
    kept = {} if extends_block else _permissions_to_keep(job, block, granted)
    workflow = WorkflowText(subject.snapshot, job.path)
    patch = (
        None if kept is None else workflow.with_entries(parent, "permissions", {**kept, **lacking})
    )
    if extends_block or patch:
        return Advice(f"{fact} Add that to the `permissions:` {where}.", patch)
    rest = "with whatever else the job uses, since a permission that is not named is taken away"
    return Advice(f"{fact} Set that in the `permissions:` {where}, {rest}.", patch)


def _permissions_to_keep(job: WorkflowStep, block: Node, granted: Grants) -> Grants | None:
    """Return the permissions that a new `permissions:` block must repeat so that none is lost.

    Return None if the job may rely on permissions that cannot be worked out.
    """
    if block and not block.text:
        return granted_by(block)
    steps = job.job["steps"].items
    is_restricted = granted.keys() <= _RESTRICTED_DEFAULT.keys()
    if not steps:  # The job calls a workflow, which may use every permission that it is granted.
        return granted if is_restricted else None
    kept = {"contents": "read"}
    shared = [*texts_in(job.root["env"]), *texts_in(job.job)]
    if not is_restricted and any(map(_JOB_TOKEN.search, shared)):
        return None
    for node in steps:
        used = used_by(node, job)
        if not (is_restricted or used) and any(map(_JOB_TOKEN.search, texts_in(node))):
            return None
        for scope, level in used.items():
            if allows(granted, scope, level) and not allows(kept, scope, level):
                kept[scope] = level
    texts = [*shared, *(text for node in steps for text in texts_in(node))]
    # A package manager's own settings may name GitHub's registry, and then it is given the token.
    reads_packages = any(map(_PACKAGES.search, texts)) or any(
        _JOB_TOKEN.search(text)
        for node in steps
        if not used_by(node, job)
        for text in texts_in(node)
    )
    if reads_packages and allows(granted, "packages", "read"):
        kept["packages"] = granted.get("packages", "read")
    return kept


def _format_grants(grants: Grants) -> str:
    return " and ".join(code(f"{scope}: {level}") for scope, level in grants.items())
