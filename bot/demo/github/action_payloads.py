"""Runs, jobs and checks in GitHub's JSON."""

from datetime import timedelta

from bot.demo.github import payloads
from bot.demo.github.objects import Json
from bot.demo.github.payloads import LONG_AGO, ids, links, same_value, timestamp
from bot.demo.github.runs import (
    FakeArtifact,
    FakeAttempt,
    FakeCheckRun,
    FakeJob,
    FakeRun,
    RepositoryWithRuns,
)


def run(attempt: FakeAttempt) -> Json:
    fake_run, repo = attempt.run, attempt.run.repo
    url = f"{repo.url}/actions/runs/{fake_run.id}"
    is_from_fork = fake_run.head_repo is not repo
    pulls = [] if is_from_fork else _matching_pulls(repo, fake_run.head_sha, fake_run.head_branch)
    previous_attempt_url = f"{url}/attempts/{attempt.number - 1}" if attempt.number > 1 else None
    return {
        **ids(fake_run.id),
        **links(url, "jobs logs check_suite artifacts cancel rerun workflow"),
        **same_value("actor triggering_actor", payloads.user(repo.site, fake_run.head_repo.owner)),
        "name": fake_run.run_name or fake_run.workflow,
        "display_title": fake_run.run_name or fake_run.title,
        "path": _workflow_path(fake_run),
        "workflow_id": fake_run.workflow_id,
        "check_suite_id": fake_run.id,
        "check_suite_node_id": f"CS_{fake_run.id}",
        "run_number": fake_run.number,
        "run_attempt": attempt.number,
        "event": fake_run.event,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "head_branch": fake_run.head_branch,
        "head_sha": fake_run.head_sha,
        "head_commit": _head_commit(fake_run.head_sha),
        "repository": payloads.repository(repo),
        "head_repository": payloads.repository(fake_run.head_repo),
        "pull_requests": pulls,
        "url": url,
        "html_url": fake_run.html_url,
        "previous_attempt_url": previous_attempt_url,
        "created_at": timestamp(fake_run.created_at),
        "run_started_at": timestamp(attempt.started_at),
        "updated_at": timestamp(attempt.updated_at),
    }


def artifact(fake_run: FakeRun, fake_artifact: FakeArtifact) -> Json:
    url = f"{fake_run.repo.url}/actions/artifacts/{fake_artifact.id}"
    return {
        **ids(fake_artifact.id),
        **same_value("created_at updated_at", timestamp(fake_artifact.created_at)),
        "name": fake_artifact.name,
        "size_in_bytes": len(fake_artifact.content),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": fake_artifact.expired,
        "expires_at": timestamp(fake_artifact.created_at + timedelta(days=90)),
        "workflow_run": {"id": fake_run.id, "head_sha": fake_run.head_sha},
    }


def workflow(fake_run: FakeRun) -> Json:
    url = f"{fake_run.repo.url}/actions/workflows/{fake_run.workflow_id}"
    return {
        **ids(fake_run.workflow_id),
        **same_value("url html_url badge_url", url),
        **same_value("created_at updated_at", LONG_AGO),
        "name": fake_run.workflow,
        "path": _workflow_path(fake_run),
        "state": "active",
    }


def job(attempt: FakeAttempt, fake_job: FakeJob) -> Json:
    fake_run, repo = attempt.run, attempt.run.repo
    return {
        **ids(fake_job.id),
        **same_value("runner_id runner_name runner_group_id runner_group_name", None),
        "name": fake_job.name,
        "run_id": fake_run.id,
        "run_attempt": attempt.number,
        "workflow_name": fake_run.run_name or fake_run.workflow,
        "head_sha": fake_run.head_sha,
        "head_branch": fake_run.head_branch,
        "status": "completed" if fake_job.conclusion else "in_progress",
        "conclusion": fake_job.conclusion,
        "created_at": timestamp(attempt.started_at),
        "started_at": timestamp(fake_job.started_at),
        "completed_at": timestamp(fake_job.completed_at),
        "labels": list(fake_job.labels),
        "url": f"{repo.url}/actions/jobs/{fake_job.id}",
        "html_url": f"{fake_run.html_url}/job/{fake_job.id}",
        "run_url": f"{repo.url}/actions/runs/{fake_run.id}",
        "check_run_url": f"{repo.url}/check-runs/{fake_job.check_run_id}",
        "steps": [
            {
                "name": step.name,
                "number": step.number or position,
                "status": "completed" if step.conclusion else "in_progress",
                "conclusion": step.conclusion,
                "started_at": step.started_at,
                "completed_at": step.completed_at,
            }
            for position, step in enumerate(fake_job.steps, 1)
        ],
    }


def check_run(check: FakeCheckRun) -> Json:
    repo = check.repo
    url = f"{repo.url}/check-runs/{check.id}"
    pulls = _matching_pulls(repo, check.head_sha)
    return {
        **ids(check.id),
        "name": check.name,
        "head_sha": check.head_sha,
        "external_id": check.external_id,
        "status": check.status,
        "conclusion": check.conclusion,
        "started_at": timestamp(check.started_at),
        "completed_at": timestamp(check.started_at) if check.conclusion else None,
        "url": url,
        **same_value("html_url details_url", f"{repo.html_url}/runs/{check.id}"),
        "app": payloads.app(repo.site, check.app),
        "check_suite": {"id": repo.id, "head_sha": check.head_sha, "pull_requests": pulls},
        "pull_requests": pulls,
        "output": {
            "title": check.title,
            "summary": check.summary,
            "text": check.text,
            "annotations_count": len(check.annotations),
            "annotations_url": f"{url}/annotations",
        },
    }


def job_check_run(attempt: FakeAttempt, fake_job: FakeJob) -> Json:
    """Return the check run that every job also is, which the Actions app owns."""
    check = FakeCheckRun(
        attempt.run.repo, fake_job.name, attempt.run.head_sha, fake_job.check_run_id
    )
    check.status = "completed" if fake_job.conclusion else "in_progress"
    check.conclusion, check.annotations = fake_job.conclusion, job_annotations(fake_job)
    check.app = check.repo.site.actions
    return check_run(check)


def job_annotations(fake_job: FakeJob) -> list[Json]:
    """Return the job's annotations. As on GitHub, one without a file has the path `.github`."""
    defaults = {"path": ".github", "start_line": 1, "end_line": 1, "annotation_level": "failure"}
    return [
        defaults | ({"message": fields} if isinstance(fields, str) else fields)
        for fields in fake_job.annotations
    ]


def annotation(repo: RepositoryWithRuns, fields: Json) -> Json:
    absent = same_value("start_column end_column title message raw_details", None)
    return absent | fields | {"blob_href": f"{repo.html_url}/blob/HEAD/{fields['path']}"}


def check_suite(repo: RepositoryWithRuns, sha: str) -> Json:
    url = f"{repo.url}/check-suites/{repo.id}"
    return {
        **ids(repo.id),
        **links(url, "check_runs"),
        **same_value("created_at updated_at", LONG_AGO),
        **same_value("before head_branch", None),
        **same_value("head_sha after", sha),
        "url": url,
        "status": "queued" if sha in repo.queued_suites else "completed",
        "conclusion": None if sha in repo.queued_suites else "neutral",
        "app": payloads.app(repo.site),
        "head_commit": _head_commit(sha),
        "latest_check_runs_count": len(repo.checks_at(sha)),
        "pull_requests": _matching_pulls(repo, sha),
    }


def _workflow_path(fake_run: FakeRun) -> str:
    stem = "".join(char if char.isalnum() else "-" for char in fake_run.workflow.lower())
    return fake_run.path or f".github/workflows/{stem}.yml"


def _head_commit(sha: str) -> Json:
    person = {"name": "Committer", "email": "committer@example.com"}
    return {
        **same_value("id tree_id", sha),
        **same_value("author committer", person),
        "message": "Change",
        "timestamp": LONG_AGO,
    }


def _matching_pulls(repo: RepositoryWithRuns, sha: str, branch: str | None = None) -> list[Json]:
    """Return the open pull requests that match by commit or branch, with their current heads.

    As on GitHub, pull requests from forks are left out.
    """
    short_repo = {"id": repo.id, "url": repo.url, "name": repo.name}
    return [
        {
            "id": pull.id,
            "number": pull.number,
            "url": f"{repo.url}/pulls/{pull.number}",
            "head": {"ref": pull.branch, "sha": pull.head_sha, "repo": dict(short_repo)},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": dict(short_repo)},
        }
        for pull in repo.pulls.values()
        if pull.state == "open" and pull.head_repo is repo
        if pull.head_sha == sha or pull.branch == branch
    ]
