"""Runs, jobs, the redirect to a log, and re-runs."""

from datetime import datetime, timedelta

from aiohttp import web

from bot.demo.github import action_shapes, storage
from bot.demo.github.objects import Json, now
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found
from bot.demo.github.runs import FakeAttempt, FakeJob, FakeRun


@endpoint("GET", "~/actions/runs", "actions:read")
def list_runs(call: ApiRequest) -> web.Response:
    return _runs(call, list(call.repo.runs.values()))


@endpoint("GET", "~/actions/workflows/{id}/runs", "actions:read")
def list_workflow_runs(call: ApiRequest) -> web.Response:
    runs = [run for run in call.repo.runs.values() if run.workflow_id == call.number("id")]
    return _runs(call, found(runs or None))


@endpoint("GET", "~/actions/workflows/{id}", "actions:read")
def get_workflow(call: ApiRequest) -> Json:
    runs = (run for run in call.repo.runs.values() if run.workflow_id == call.number("id"))
    return action_shapes.workflow(found(next(runs, None)))


@endpoint("GET", "~/actions/runs/{run_id}", "actions:read")
def get_run(call: ApiRequest) -> Json:
    return action_shapes.run(_run(call).latest)


@endpoint("GET", "~/actions/runs/{run_id}/attempts/{attempt}", "actions:read")
def get_attempt(call: ApiRequest) -> Json:
    return action_shapes.run(_attempt(call))


@endpoint("GET", "~/actions/runs/{run_id}/attempts/{attempt}/jobs", "actions:read")
def list_jobs(call: ApiRequest) -> web.Response:
    attempt = _attempt(call)
    if min(call.page_size, len(attempt.jobs)) > call.repo.most_jobs_a_page:
        raise ErrorResponse(502, "Server Error")
    return call.page(attempt.jobs, lambda job: action_shapes.job(attempt, job), "jobs")


@endpoint("GET", "~/actions/jobs/{id}", "actions:read")
def get_job(call: ApiRequest) -> Json:
    return action_shapes.job(*found(call.repo.jobs.get(call.number("id"))))


@endpoint("GET", "~/actions/jobs/{id}/logs", "actions:read")
def get_log(call: ApiRequest) -> web.Response:
    _, job = found(call.repo.jobs.get(call.number("id")))
    if "Authorization" not in call.request.headers:
        # Even on a public repository.
        raise ErrorResponse(403, "Must have admin rights to Repository.")
    if job.log_expired:
        raise ErrorResponse(410, "Server Error")
    found(job.log if job.conclusion else None)
    link = storage.link(call.world, call.repo, "logs", str(job.id))
    return web.Response(status=302, headers={"Location": link})


@endpoint("POST", "~/actions/runs/{run_id}/rerun-failed-jobs", "actions:write")
def rerun_failed_jobs(call: ApiRequest) -> web.Response:
    run = _run(call)
    failed = [job for job in run.latest.jobs if job.conclusion not in ("success", "skipped")]
    if run.latest.conclusion is None:
        raise ErrorResponse(403, "This workflow is already running")
    if now() - run.created_at > timedelta(days=30):
        raise ErrorResponse(
            403, "Unable to retry this workflow run because it was created over a month ago"
        )
    if not failed or len(run.attempts) > 50:
        raise ErrorResponse(403, "This workflow run cannot be retried")
    run.rerun([FakeJob(job.name, None) for job in failed])
    run.rerun_requests += 1
    return web.json_response({}, status=201)


def _run(call: ApiRequest) -> FakeRun:
    return found(call.repo.runs.get(call.number("run_id")))


def _attempt(call: ApiRequest) -> FakeAttempt:
    return found(next((a for a in _run(call).attempts if a.number == call.number("attempt")), None))


def _runs(call: ApiRequest, runs: list[FakeRun]) -> web.Response:
    wanted = call.query.get
    is_filtered = any(map(wanted, ("head_sha", "branch", "event", "status", "created")))
    before = datetime.fromisoformat(wanted("created", "<9999-01-01T00:00:00Z").removeprefix("<"))
    runs.sort(key=lambda run: run.created_at)
    matching = [
        run.latest
        for run in (runs if call.repo.stale_listings else reversed(runs))
        if wanted("head_sha") in (None, run.head_sha)
        and wanted("branch") in (None, run.head_branch)
        and wanted("event") in (None, run.event)
        and wanted("status") in (None, run.latest.status, run.latest.conclusion)
        and run.created_at < before
    ]
    return call.page(matching[: 1000 if is_filtered else None], action_shapes.run, "workflow_runs")
