"""Our requests and the stand-in's answers, held to GitHub's own description of its API.

githubkit generates its methods and models from that description. Each call that the client makes
is matched to the generated method for its operation, which yields the path, the query's names and
the models of the body and the answer.
"""

import asyncio
import inspect
import json
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from githubkit import GitHub
from githubkit.utils import UNSET
from pydantic import TypeAdapter

from bot.demo.github import FakeArtifact, FakeJob, FakeStep, StandIn
from bot.demo.github.routes.table import ENDPOINTS
from bot.github import Annotation, Button, CheckOutput, LineComment, TokenClient
from bot.github.manifest import load_manifest
from tests.github.fixtures import client_for, connect, download

OPERATIONS = {
    "GET /app": "apps.get_authenticated",
    "GET /app/installations": "apps.list_installations",
    "GET /app/installations/{id}": "apps.get_installation",
    "POST /app/installations/{id}/access_tokens": "apps.create_installation_access_token",
    "GET /app/hook/config": "apps.get_webhook_config_for_app",
    "GET /app/hook/deliveries": "apps.list_webhook_deliveries",
    "POST /app/hook/deliveries/{id}/attempts": "apps.redeliver_webhook_delivery",
    "POST /app-manifests/{code}/conversions": "apps.create_from_manifest",
    "GET /installation/repositories": "apps.list_repos_accessible_to_installation",
    "GET ~/actions/workflows": "actions.list_repo_workflows",
    "GET ~/actions/workflows/{id}": "actions.get_workflow",
    "PATCH ~/check-suites/preferences": "checks.set_suites_preferences",
    "GET ~": "repos.get",
    "GET ~/collaborators/{login}/permission": "repos.get_collaborator_permission_level",
    "GET ~/contents/{path}": "repos.get_content",
    "GET ~/git/ref/{path}": "git.get_ref",
    "GET ~/git/trees/{sha}": "git.get_tree",
    "GET ~/tarball/{ref}": "repos.download_tarball_archive",
    "GET ~/compare/{basehead}": "repos.compare_commits",
    "GET ~/actions/runs": "actions.list_workflow_runs_for_repo",
    "GET ~/actions/workflows/{id}/runs": "actions.list_workflow_runs",
    "GET ~/actions/runs/{run_id}": "actions.get_workflow_run",
    "GET ~/actions/runs/{run_id}/attempts/{attempt}": "actions.get_workflow_run_attempt",
    "GET ~/actions/runs/{run_id}/attempts/{attempt}/jobs": "actions.list_jobs_for_workflow_run_attempt",
    "GET ~/actions/jobs/{id}": "actions.get_job_for_workflow_run",
    "GET ~/actions/jobs/{id}/logs": "actions.download_job_logs_for_workflow_run",
    "GET ~/actions/runs/{run_id}/artifacts": "actions.list_workflow_run_artifacts",
    "GET ~/actions/artifacts/{id}/{format}": "actions.download_artifact",
    "POST ~/actions/runs/{run_id}/rerun-failed-jobs": "actions.re_run_workflow_failed_jobs",
    "GET ~/pulls": "pulls.list",
    "GET ~/pulls/{number}": "pulls.get",
    "GET ~/issues": "issues.list_for_repo",
    "POST ~/issues": "issues.create",
    "PATCH ~/issues/{number}": "issues.update",
    "GET ~/pulls/{number}/files": "pulls.list_files",
    "GET ~/pulls/{number}/reviews": "pulls.list_reviews",
    "POST ~/pulls/{number}/reviews": "pulls.create_review",
    "PUT ~/pulls/{number}/reviews/{id}": "pulls.update_review",
    "GET ~/pulls/{number}/comments": "pulls.list_review_comments",
    "DELETE ~/pulls/comments/{id}": "pulls.delete_review_comment",
    "GET ~/issues/{number}/comments": "issues.list_comments",
    "POST ~/issues/{number}/comments": "issues.create_comment",
    "GET ~/issues/comments/{id}": "issues.get_comment",
    "PATCH ~/issues/comments/{id}": "issues.update_comment",
    "DELETE ~/issues/comments/{id}": "issues.delete_comment",
    "POST ~/issues/comments/{id}/reactions": "reactions.create_for_issue_comment",
    "POST ~/check-runs": "checks.create",
    "GET ~/check-runs/{id}": "checks.get",
    "PATCH ~/check-runs/{id}": "checks.update",
    "GET ~/check-runs/{id}/annotations": "checks.list_annotations",
    "GET ~/commits/{sha}/check-runs": "checks.list_for_ref",
}
VERSIONS = {"github.com": (False, "2026-03-10"), "enterprise": (True, "2022-11-28")}


def key(call):
    return f"{call.method} {call.route.replace('/repos/{owner}/{repo}', '~')}"


def arrange(github):
    github.app.permissions["actions"] = github.app.permissions["issues"] = "write"
    github.webhook_url = f"{github.url}/nowhere"
    repo = github.repository(files={"shop/tax.py": "a\n"})
    pull = repo.open_pull(files={"shop/tax.py": "b\n"})
    repo.open_pull(fork=True)
    job = FakeJob("test", log="log", steps=[FakeStep("Test", "failure")], annotations=["Timed out"])
    job.artifacts = [FakeArtifact("traces", b"zip")]
    return SimpleNamespace(repo=repo, pull=pull, run=repo.run(pull, [job]))


async def make_every_call(github):
    scene = arrange(github)
    sha = scene.pull.head_sha
    await github.webhooks.send(github.events.ping(), None, "secret")
    async with connect(github) as app:
        await asyncio.gather(app.info(), app.installations(), app.hook_config())
        [failed] = await app.failed_deliveries(datetime(2020, 1, 1, tzinfo=UTC))
        await app.redeliver(failed.id)
        r = client_for(app, scene.repo)
        await asyncio.gather(r.info(), r.permission("octo"), r.granted_permissions())
        await asyncio.gather(r.file("shop/tax.py", ref=sha), r.blobs_in("shop"), r.tree(sha))
        await r.archive(sha, anext)
        await asyncio.gather(r.compare("main", sha), r.runs_at(sha), r.run(scene.run.id))
        run = await r.run(scene.run.id, 1)
        await r.workflow_runs(run.workflow_id, branch="main", event="push", status="completed")
        await asyncio.gather(r.workflow_name(run.workflow_id), r.stop_automatic_suites(app.id))
        await asyncio.gather(app.repositories(scene.repo.installation.id), r.branch_runs("main"))
        [job] = await r.jobs(run.id, 1)
        await asyncio.gather(r.job(job.id), r.job_annotations(job), download(r, job.id))
        [artifact] = await r.artifacts(run.id)
        await asyncio.gather(r.artifact(artifact.id, anext), r.reference("heads/main"))
        await r.rerun_failed_jobs(run.id)
        await asyncio.gather(r.pull(1), r.pulls_from("alice", "change-2"), r.open_pulls())
        issue = await r.create_issue("title", "one")
        await r.update_issue(issue.number, body="two", state="closed", state_reason="completed")
        await r.issues_by(github.app.login, "closed", 10)
        await r.runs_before(datetime.now(UTC), run.workflow_id, "main")
        await r.workflows()
        assert [pull async for pull in r.all_pulls()]
        comment = await r.create_comment(1, "one")
        await r.update_comment(comment.id, "two")
        await asyncio.gather(r.comment(comment.id), r.comments(1), r.react(comment.id, "eyes"))
        await r.delete_comment(comment.id)
        await r.create_review(
            1, sha, "b", [LineComment(path="shop/tax.py", start_line=1, line=1, body="c")]
        )
        _, [review] = await asyncio.gather(r.pull_files(1), r.reviews(1))
        await r.update_review(1, review.id, "d")
        [remark] = await r.review_comments(1)
        await r.delete_review_comment(remark.id)
        note = Annotation(path="shop/tax.py", title="t", message="m", raw_details="d")
        output = CheckOutput(title="t", summary="s", text="x", annotations=(note,))
        buttons = [Button(label="Again", description="Analyse again", identifier="again")]
        check = await r.create_check_run("whyred", sha, output, external_id="1", buttons=buttons)
        await r.update_check_run(check.id, output, conclusion="success")
        await asyncio.gather(r.check_run(check.id), r.check_annotations(check.id))
        await asyncio.gather(r.check_runs(sha), r.check_runs(sha, app_id=app.id, name="whyred"))
    github.manifests["code"] = (load_manifest() | {"hook_attributes": {"url": github.url}}, None)
    async with TokenClient(api_url=github.api_url) as client:
        await client.finish_registration("code")


class Described(GitHub):
    """Returns what a generated method would send and expect, instead of sending it."""

    def request(self, method, url, **details):
        return SimpleNamespace(
            method=method, path=url, **{"json": None, "response_model": UNSET} | details
        )


def describe(call, version):
    described = Described()
    group, name = OPERATIONS[key(call)].split(".")
    method = getattr(getattr(described.rest(version), group), name)
    parts = call.path.split("/", call.route.count("/"))
    values = [part for part, slot in zip(parts, call.route.split("/"), strict=True) if "{" in slot]
    parameters = inspect.signature(method).parameters
    assert set(call.query) <= {name.rstrip("_") for name in parameters}, key(call)
    for name, value in call.query.items():
        annotation = str((parameters.get(name) or parameters[f"{name}_"]).annotation)
        assert "Literal" not in annotation or repr(value) in annotation, (key(call), name)
    return method(*values, **({"data": call.body} if call.body else {}))


@pytest.mark.parametrize("edition", VERSIONS)
async def test_every_request_and_answer_fits_githubs_description(edition):
    enterprise, version = VERSIONS[edition]
    async with StandIn(enterprise=enterprise, keep_answers=True) as github:
        await make_every_call(github)

    assert {key(call) for call in github.requests} == set(OPERATIONS) == set(map(key, ENDPOINTS))
    for call in github.requests:
        expected = describe(call, version)
        assert call.status < 400
        assert (call.method, call.path) == (expected.method, expected.path)
        assert call.headers["X-GitHub-Api-Version"] == version
        # The generated method validated the body and dropped whatever it does not know.
        assert (call.body or {}) == (expected.json or {})
        if expected.response_model is not UNSET:
            TypeAdapter(expected.response_model).validate_python(json.loads(call.answer))


@pytest.mark.parametrize("edition", VERSIONS)
async def test_every_webhook_payload_fits_githubs_description(edition):
    enterprise, version = VERSIONS[edition]
    async with StandIn(enterprise=enterprise) as github, connect(github) as app:
        scene = arrange(github)
        repo, pull, make = scene.repo, scene.pull, github.events
        output = CheckOutput(title="t", summary="s")
        await client_for(app, repo).create_check_run("whyred", pull.head_sha, output)
    pull_actions = ("opened", "reopened", "synchronize", "ready_for_review", "closed")
    installation_actions = (
        "suspend",
        "unsuspend",
        "new_permissions_accepted",
        "deleted",
        "created",
    )
    events = [
        make.ping(),
        make.workflow_run(scene.run),
        make.workflow_run(repo.run(pull, [FakeJob("test", None)]), "in_progress"),
        *(make.pull_request(pull, action) for action in pull_actions),
        make.issue_comment(pull.comment("alice", "/whyred")),
        make.issue_comment(pull.comment("alice", "/whyred"), on_issue=True),
        make.check_run(repo.check_runs[0]),
        make.check_run(repo.check_runs[0], button="again"),
        make.check_suite(repo, pull.head_sha),
        *(make.installation(repo.installation, action) for action in installation_actions),
        make.installation_repositories(repo),
    ]

    webhooks = GitHub.webhooks(version)
    for event in events:
        parsed = webhooks.parse(event.name, event.body)
        assert getattr(parsed, "action", None) == event.payload.get("action")
        assert webhooks.verify("secret", event.body, event.headers("secret")["X-Hub-Signature-256"])
