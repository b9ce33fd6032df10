"""Work out which permission a refused call needs, and which ones a workflow grants its token."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from bot.diagnosis.model import Finding
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.steps import WorkflowStep
from bot.diagnosis.repository.workflows.surroundings import (
    CHECKOUT,
    action_of,
    events_of,
    variables_of,
)

Grants = Mapping[str, str]
"""Maps a scope to its level, as a workflow writes them. The scope `*` stands for all scopes."""

_LEVELS = {"read": 1, "write": 2}
_THREAD = "thread"
"""This scope stands for `issues` or `pull-requests`, which share their comment and label routes."""

REFUSED_PUSH = Pattern(
    r"Permission to (\S+?)(?:\.git)? denied to github-actions\[bot\]"
    r"|Write access to repository not granted"
)
_REFUSED_PACKAGE = Pattern(
    r"installation not allowed to (?:Write|Create) organization package"
    r"|permission_denied: (?:write|create)_package"
    r"|(?:failed to push ghcr\.io|PUT https://\w+\.pkg\.github\.com).*(?:403|denied)"
    r"|403 Forbidden - PUT https://npm\.pkg\.github\.com"
)
_NO_ID_TOKEN = Pattern(
    r"ACTIONS_ID_TOKEN_REQUEST_(?:URL|TOKEN)|OIDC token retrieval failed"
    r"|(?i:(?:ensure|missing|forget|requires?|need)[^\n]*id-token)"
)
_NO_AWS_CREDENTIALS = "Could not load credentials from any providers"
_REFUSED_CALL = Pattern(
    r"Resource not accessible by integration|GitHub release failed with status: 403"
    r'|Ensure GITHUB_TOKEN has permission "pages: write"'
)
_ACCEPTED = Pattern(r"(?i)x-accepted-github-permissions\W+(\w+)=(read|write)['\"]")


class GuardedOperation(NamedTuple):
    """An operation that needs a permission, and how to recognise it. Each pattern may be empty."""

    needs: str
    answer: str = ""
    """A pattern for GitHub's refusal, which names a route, a page of its docs, or a mutation."""
    call: str = ""
    """A pattern for the call in a shell script, or in the script of `actions/github-script`."""
    actions: str = ""
    """The actions that perform the operation, separated by spaces."""


_OPERATIONS = (
    GuardedOperation(
        "contents:write",
        r"#(?:create|update|delete|upload|generate)-(?:a-)?(?:release|reference|tag|blob|tree)"
        r"|#create-or-update-file|#create-a-(?:repository-dispatch|commit-comment)"
        r"|#merge-a-pull-request",
        r"\bgit push\b|\bgh release (?:create|upload|edit|delete)\b|\bmkdocs gh-deploy\b"
        r"|\brepos\.(?:create|update|upload|delete)(?:Release|OrUpdateFile|Dispatch|CommitComment)"
        r"|\bgit\.(?:create|update|delete)(?:Ref|Tag)|\bpulls\.merge\b",
        "actions/create-release actions/upload-release-asset softprops/action-gh-release"
        " ncipollo/release-action svenstaro/upload-release-action peaceiris/actions-gh-pages"
        " jamesives/github-pages-deploy-action stefanzweifel/git-auto-commit-action"
        " endbug/add-and-commit ad-m/github-push-action goreleaser/goreleaser-action"
        " tauri-apps/tauri-action mathieudutour/github-tag-action",
    ),
    GuardedOperation(
        "contents:write pull-requests:write",
        r"\((?:mergePullRequest|enablePullRequestAutoMerge)\)",
        r"\bgh pr merge\b",
        "peter-evans/create-pull-request googleapis/release-please-action changesets/action",
    ),
    GuardedOperation(
        "pull-requests:write",
        r"#(?:create|update)-a-(?:pull-request|review)|#request-reviewers"
        r"|\((?:createPullRequest|updatePullRequest|addPullRequestReview)\)",
        r"\bgh pr (?:create|comment|edit|review|close|ready)\b"
        r"|\bpulls\.(?:create|update|requestReviewers)",
        "actions/labeler marocchino/sticky-pull-request-comment mshick/add-pr-comment"
        " thollander/actions-comment-pull-request hmarr/auto-approve-action",
    ),
    GuardedOperation(
        "pull-requests:read",
        r"#list-pull-requests|#get-a-pull-request|#list-commits-on-a-pull-request",
        r"\bgh pr (?:view|list|diff)\b|\bpulls\.(?:get|list)",
        "dorny/paths-filter amannn/action-semantic-pull-request",
    ),
    GuardedOperation(
        "issues:write",
        r"#create-an-issue(?:[^-]|$)|#create-a-label|\(createIssue\)",
        r"\bgh (?:issue (?:create|comment|edit|close)|label create)\b|\bissues\.create(?:Label)?\(",
        "jasonetco/create-an-issue peter-evans/create-issue-from-file",
    ),
    GuardedOperation(
        f"{_THREAD}:write",
        r"#(?:create|update)-an-issue-comment|#(?:add|set)-labels|/issues/\d+/(?:comments|labels)",
        r"\bissues\.(?:(?:create|update|delete)Comment|(?:add|set|remove)Labels?|addAssignees)",
        "peter-evans/create-or-update-comment",
    ),
    GuardedOperation(
        "checks:write",
        r"#(?:create|update)-a-check-run",
        r"\bchecks\.(?:create|update)\b",
        "dorny/test-reporter mikepenz/action-junit-report actions-rs/clippy-check",
    ),
    GuardedOperation("checks:write issues:write", actions="rustsec/audit-check"),
    GuardedOperation(
        "checks:write pull-requests:write", actions="enricomi/publish-unit-test-result-action"
    ),
    GuardedOperation(
        "statuses:write", r"#create-a-commit-status", r"\brepos\.createCommitStatus\b"
    ),
    GuardedOperation(
        "deployments:write",
        r"#create-a-deployment(?:-status|[^-]|$)",
        r"\brepos\.createDeployment(?:Status)?\b",
    ),
    GuardedOperation(
        "security-events:write",
        r"#upload-an-analysis-as-sarif|/code-scanning/(?:sarifs|analysis)",
        actions="github/codeql-action/upload-sarif github/codeql-action/analyze",
    ),
    GuardedOperation(
        "actions:write",
        r"#create-a-workflow-dispatch|#(?:cancel|re-run|delete)-a-workflow|/workflows/\S+/dispatches",
        r"\bgh (?:workflow run|run (?:cancel|rerun|delete)|cache delete)\b"
        r"|\bactions\.(?:createWorkflowDispatch|cancelWorkflowRun|delete(?:Workflow|Artifact))",
    ),
    GuardedOperation(
        "actions:read",
        r"#(?:get-a-workflow-run|list-workflow-run|list-jobs-for)",
        r"\bgh run (?:list|view|download)\b"
        r"|\bactions\.(?:list|get|download)(?:Workflow|Job|Artifact)",
        "dawidd6/action-download-artifact",
    ),
    GuardedOperation(
        "pages:write id-token:write", r"#create-a-github-pages-dep", "", "actions/deploy-pages"
    ),
    GuardedOperation(
        "attestations:write id-token:write",
        r"#create-an-attestation",
        actions="actions/attest actions/attest-build-provenance actions/attest-sbom",
    ),
)
_ANSWERS = [
    (Pattern(operation.answer), operation.needs) for operation in _OPERATIONS if operation.answer
]
_CALLS = [(Pattern(operation.call), operation.needs) for operation in _OPERATIONS if operation.call]
_ACTIONS = {
    action: operation.needs for operation in _OPERATIONS for action in operation.actions.split()
}


def refusal_in(finding: Finding, step: WorkflowStep) -> str:
    """Return the failure's text if GitHub refused a token, and otherwise an empty string."""
    text = "\n".join([finding.message, *(row.text for row in finding.excerpt)])
    searched = text if "403" in finding.message or finding.kind == "permission" else finding.message
    refusals = (REFUSED_PUSH, _REFUSED_PACKAGE, _NO_ID_TOKEN, _REFUSED_CALL)
    is_refused = not finding.test and any(pattern.search(searched) for pattern in refusals)
    return text if is_refused or _lacks_web_identity(finding.message, step) else ""


def _lacks_web_identity(message: str, step: WorkflowStep) -> bool:
    """Whether AWS's action lacked the ID token that it asks for when given a role and no keys."""
    inputs = step.node["with"]
    has_keys = inputs["aws-access-key-id"] or "AWS_ACCESS_KEY_ID" in variables_of(step)
    return _NO_AWS_CREDENTIALS in message and bool(inputs["role-to-assume"]) and not has_keys


def needed_after(refusal: str, step: WorkflowStep) -> Grants:
    """Return the permissions that the refused call needs, or none if the call is unknown."""
    action_needs = _grants(_ACTIONS.get(action_of(step.node), ""), step)
    if _NO_ID_TOKEN.search(refusal) or _lacks_web_identity(refusal, step):
        return action_needs if "id-token" in action_needs else {"id-token": "write"}
    if _REFUSED_PACKAGE.search(refusal):
        return {"packages": "write"}
    if REFUSED_PUSH.search(refusal):
        # Git words a refused clone of a private repository like a refused push.
        if action_of(step.node) == CHECKOUT:
            return {"contents": "read"}
        return {**action_needs, "contents": "write"}
    if accepted := _ACCEPTED.search(refusal):
        return {accepted[1].replace("_", "-"): accepted[2]}
    if answered := next((needs for pattern, needs in _ANSWERS if pattern.search(refusal)), ""):
        named = _grants(answered, step)
        return action_needs if all(allows(action_needs, *need) for need in named.items()) else named
    # The refusal names an unknown route, so it is not about any known call in the step's script.
    if "api.github.com/" in refusal and not action_needs:
        return {}
    return used_by(step.node, step)


def used_by(node: Node, step: WorkflowStep) -> Grants:
    """Return the permissions that the known calls in `node`, one of the job's steps, need."""
    return _grants(" ".join(_needs_of(node)), step)


def _needs_of(node: Node) -> Iterator[str]:
    yield _ACTIONS.get(action_of(node), "")
    script = node["run"].text or node["with"]["script"].text
    yield from (needs for pattern, needs in _CALLS if pattern.search(script))


def _grants(needs: str, step: WorkflowStep) -> Grants:
    grants: dict[str, str] = {}
    for scope, _, level in (need.partition(":") for need in needs.split()):
        for name in _scopes_of_thread(step) if scope == _THREAD else [scope]:
            grants[name] = "write" if grants.get(name) == "write" else level
    return grants


def _scopes_of_thread(step: WorkflowStep) -> list[str]:
    events = events_of(step)
    on_pull = any(event.startswith("pull_request") for event in events)
    if "issue_comment" in events or (on_pull and "issues" in events):
        return ["issues", "pull-requests"]
    if on_pull:
        return ["pull-requests"]
    return ["issues"] if "issues" in events else []


def allows(grants: Grants, scope: str, level: str) -> bool:
    granted = grants.get(scope, grants.get("*", ""))
    return _LEVELS.get(granted, 0) >= _LEVELS.get(level, 0)


def block_of(job: Node, root: Node) -> Node:
    """Return the `permissions` that apply. A job's replace the workflow's entirely."""
    return job["permissions"] or root["permissions"]


def granted_by(block: Node) -> Grants:
    if block.text:
        return {"*": block.text.removesuffix("-all")}
    return {scope: level.text for scope, level in block.entries.items()}


def deciding_block(step: WorkflowStep) -> tuple[WorkflowStep, Node]:
    """Return the job whose `permissions` apply, and that block.

    A reusable workflow without the block inherits its caller's.
    """
    job = step.job_step
    while job.caller and not block_of(job.job, job.root):
        job = job.caller
    return job, block_of(job.job, job.root)
