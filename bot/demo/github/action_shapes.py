"""Runs, jobs and checks in GitHub's JSON."""

from bot.demo.github import shapes
from bot.demo.github.objects import FakeCheckRun, Json
from bot.demo.github.repository import FakeRepository
from bot.demo.github.runs import FakeAttempt, FakeJob, FakeRun
from bot.demo.github.shapes import LONG_AGO, filled, ids, links, stamp


def run(attempt: FakeAttempt) -> Json:
    whole, repo = attempt.run, attempt.run.repo
    url = f"{repo.url}/actions/runs/{whole.id}"
    return {
        **ids(whole.id),
        **links(url, "jobs logs check_suite artifacts cancel rerun workflow"),
        **filled("actor triggering_actor", shapes.user(repo.world, whole.head_repo.owner)),
        "name": whole.run_name or whole.workflow,
        "display_title": whole.run_name or whole.title,
        "path": _workflow_path(whole),
        "workflow_id": whole.workflow_id,
        "check_suite_id": whole.id,
        "check_suite_node_id": f"CS_{whole.id}",
        "run_number": whole.number,
        "run_attempt": attempt.number,
        "event": whole.event,
        "status": attempt.status,
        "conclusion": attempt.conclusion,
        "head_branch": whole.head_branch,
        "head_sha": whole.head_sha,
        "head_commit": _head_commit(whole.head_sha),
        "repository": shapes.repository(repo),
        "head_repository": shapes.repository(whole.head_repo),
        "pull_requests": _pulls(repo, whole.head_sha, whole.head_branch)
        if whole.head_repo is repo
        else [],
        "url": url,
        "html_url": whole.html_url,
        "previous_attempt_url": f"{url}/attempts/{attempt.number - 1}"
        if attempt.number > 1
        else None,
        "created_at": stamp(whole.created_at),
        "run_started_at": stamp(attempt.started_at),
        "updated_at": stamp(attempt.updated_at),
    }


def workflow(whole: FakeRun) -> Json:
    url = f"{whole.repo.url}/actions/workflows/{whole.workflow_id}"
    return {
        **ids(whole.workflow_id),
        **filled("url html_url badge_url", url),
        **filled("created_at updated_at", LONG_AGO),
        "name": whole.workflow,
        "path": _workflow_path(whole),
        "state": "active",
    }


def job(attempt: FakeAttempt, ran: FakeJob) -> Json:
    whole, repo = attempt.run, attempt.run.repo
    return {
        **ids(ran.id),
        **filled("runner_id runner_name runner_group_id runner_group_name", None),
        "name": ran.name,
        "run_id": whole.id,
        "run_attempt": attempt.number,
        "workflow_name": whole.run_name or whole.workflow,
        "head_sha": whole.head_sha,
        "head_branch": whole.head_branch,
        "status": "completed" if ran.conclusion else "in_progress",
        "conclusion": ran.conclusion,
        "created_at": stamp(attempt.started_at),
        "started_at": stamp(ran.started_at),
        "completed_at": stamp(ran.completed_at),
        "labels": list(ran.labels),
        "url": f"{repo.url}/actions/jobs/{ran.id}",
        "html_url": f"{whole.html_url}/job/{ran.id}",
        "run_url": f"{repo.url}/actions/runs/{whole.id}",
        "check_run_url": f"{repo.url}/check-runs/{ran.check_run_id}",
        "steps": [
            {
                "name": step.name,
                "number": step.number or position,
                "status": "completed" if step.conclusion else "in_progress",
                "conclusion": step.conclusion,
                "started_at": step.started_at,
                "completed_at": step.completed_at,
            }
            for position, step in enumerate(ran.steps, 1)
        ],
    }


def check_run(check: FakeCheckRun) -> Json:
    repo = check.repo
    url = f"{repo.url}/check-runs/{check.id}"
    pulls = _pulls(repo, check.head_sha)
    return {
        **ids(check.id),
        "name": check.name,
        "head_sha": check.head_sha,
        "external_id": check.external_id,
        "status": check.status,
        "conclusion": check.conclusion,
        "started_at": stamp(check.started_at),
        "completed_at": stamp(check.started_at) if check.conclusion else None,
        "url": url,
        **filled("html_url details_url", f"{repo.html_url}/runs/{check.id}"),
        "app": shapes.app(repo.world, check.app),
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


def job_check_run(attempt: FakeAttempt, ran: FakeJob) -> Json:
    """Every job is a check run too, owned by the Actions app."""
    check = FakeCheckRun(attempt.run.repo, ran.name, attempt.run.head_sha, ran.check_run_id)
    check.status = "completed" if ran.conclusion else "in_progress"
    check.conclusion, check.annotations = ran.conclusion, job_annotations(ran)
    check.app = check.repo.world.actions
    return check_run(check)


def job_annotations(ran: FakeJob) -> list[Json]:
    """One that is about no file has `.github` for a path."""
    plain = {"path": ".github", "start_line": 1, "end_line": 1, "annotation_level": "failure"}
    return [plain | ({"message": a} if isinstance(a, str) else a) for a in ran.annotations]


def annotation(repo: FakeRepository, given: Json) -> Json:
    absent = filled("start_column end_column title message raw_details", None)
    return absent | given | {"blob_href": f"{repo.html_url}/blob/HEAD/{given['path']}"}


def check_suite(repo: FakeRepository, sha: str) -> Json:
    url = f"{repo.url}/check-suites/{repo.id}"
    return {
        **ids(repo.id),
        **links(url, "check_runs"),
        **filled("created_at updated_at", LONG_AGO),
        **filled("before head_branch", None),
        **filled("head_sha after", sha),
        "url": url,
        "status": "queued" if sha in repo.queued_suites else "completed",
        "conclusion": None if sha in repo.queued_suites else "neutral",
        "app": shapes.app(repo.world),
        "head_commit": _head_commit(sha),
        "latest_check_runs_count": len(repo.checks_at(sha)),
        "pull_requests": _pulls(repo, sha),
    }


def _workflow_path(whole: FakeRun) -> str:
    stem = "".join(c if c.isalnum() else "-" for c in whole.workflow.lower())
    return whole.path or f".github/workflows/{stem}.yml"


def _head_commit(sha: str) -> Json:
    person = {"name": "Committer", "email": "committer@example.com"}
    return {
        **filled("id tree_id", sha),
        **filled("author committer", person),
        "message": "Change",
        "timestamp": LONG_AGO,
    }


def _pulls(repo: FakeRepository, sha: str, branch: str | None = None) -> list[Json]:
    """The open pull requests that match by commit or branch, with their present heads. No forks."""
    brief = {"id": repo.id, "url": repo.url, "name": repo.name}
    return [
        {
            "id": pull.id,
            "number": pull.number,
            "url": f"{repo.url}/pulls/{pull.number}",
            "head": {"ref": pull.branch, "sha": pull.head_sha, "repo": dict(brief)},
            "base": {"ref": pull.base, "sha": pull.base_sha, "repo": dict(brief)},
        }
        for pull in repo.pulls.values()
        if pull.state == "open" and pull.head_repo is repo
        if pull.head_sha == sha or pull.branch == branch
    ]
