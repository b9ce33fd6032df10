"""Runs, jobs, the redirects to logs and artifacts, and re-runs."""

from datetime import datetime, timedelta
from functools import partial

from aiohttp import web

from bot.demo.github import action_payloads, storage
from bot.demo.github.objects import Json, now
from bot.demo.github.routes.table import ErrorResponse, RouteCall, endpoint, or_404
from bot.demo.github.runs import FakeAttempt, FakeJob, FakeRun


@endpoint("GET", "~/actions/runs", "actions:read")
def list_runs(call: RouteCall) -> web.Response:
    return _page_of_runs(call, list(call.repo.runs.values()))


@endpoint("GET", "~/actions/workflows/{id}/runs", "actions:read")
def list_workflow_runs(call: RouteCall) -> web.Response:
    runs = [run for run in call.repo.runs.values() if run.workflow_id == call.path_number("id")]
    return _page_of_runs(call, or_404(runs or None))


@endpoint("GET", "~/actions/workflows/{id}", "actions:read")
def get_workflow(call: RouteCall) -> Json:
    runs = (run for run in call.repo.runs.values() if run.workflow_id == call.path_number("id"))
    return action_payloads.workflow(or_404(next(runs, None)))


@endpoint("GET", "~/actions/runs/{run_id}", "actions:read")
def get_run(call: RouteCall) -> Json:
    return action_payloads.run(_run(call).latest)


@endpoint("GET", "~/actions/runs/{run_id}/attempts/{attempt}", "actions:read")
def get_attempt(call: RouteCall) -> Json:
    return action_payloads.run(_attempt(call))


@endpoint("GET", "~/actions/runs/{run_id}/attempts/{attempt}/jobs", "actions:read")
def list_jobs(call: RouteCall) -> web.Response:
    attempt = _attempt(call)
    if min(call.page_size, len(attempt.jobs)) > call.repo.most_jobs_a_page:
        raise ErrorResponse(502, "Server Error")
    return call.page(attempt.jobs, lambda job: action_payloads.job(attempt, job), "jobs")


@endpoint("GET", "~/actions/jobs/{id}", "actions:read")
def get_job(call: RouteCall) -> Json:
    return action_payloads.job(*or_404(call.repo.jobs.get(call.path_number("id"))))


@endpoint("GET", "~/actions/jobs/{id}/logs", "actions:read")
def get_log(call: RouteCall) -> web.Response:
    _, job = or_404(call.repo.jobs.get(call.path_number("id")))
    if "Authorization" not in call.request.headers:
        # GitHub requires a token for logs even on a public repository.
        raise ErrorResponse(403, "Must have admin rights to Repository.")
    if job.log_expired:
        raise ErrorResponse(410, "Server Error")
    if not job.conclusion or job.log is None:
        raise ErrorResponse(404, "Not Found")
    link = storage.signed_link(call.world, call.repo, "logs", str(job.id))
    return web.Response(status=302, headers={"Location": link})


@endpoint("GET", "~/actions/runs/{run_id}/artifacts", "actions:read")
def list_artifacts(call: RouteCall) -> web.Response:
    run = _run(call)
    return call.page(run.artifacts[::-1], partial(action_payloads.artifact, run), "artifacts")


@endpoint("GET", "~/actions/artifacts/{id}/{format}", "actions:read")
def get_artifact(call: RouteCall) -> web.Response:
    is_zip = call.path_text("format") == "zip"
    artifact = or_404(call.repo.artifact(call.path_number("id")) if is_zip else None)
    if artifact.expired:
        raise ErrorResponse(410, "Artifact has expired")
    link = storage.signed_link(call.world, call.repo, "artifacts", str(artifact.id))
    return web.Response(status=302, headers={"Location": link})


@endpoint("POST", "~/actions/runs/{run_id}/rerun-failed-jobs", "actions:write")
def rerun_failed_jobs(call: RouteCall) -> web.Response:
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


def _run(call: RouteCall) -> FakeRun:
    return or_404(call.repo.runs.get(call.path_number("run_id")))


def _attempt(call: RouteCall) -> FakeAttempt:
    attempts = {attempt.number: attempt for attempt in _run(call).attempts}
    return or_404(attempts.get(call.path_number("attempt")))


def _page_of_runs(call: RouteCall, runs: list[FakeRun]) -> web.Response:
    parameter = call.query.get
    is_filtered = any(map(parameter, ("head_sha", "branch", "event", "status", "created")))
    before = datetime.fromisoformat(parameter("created", "<9999-01-01T00:00:00Z").removeprefix("<"))
    runs.sort(key=lambda run: run.created_at)
    matching = [
        run.latest
        for run in (runs if call.repo.stale_listings else reversed(runs))
        if parameter("head_sha") in (None, run.head_sha)
        and parameter("branch") in (None, run.head_branch)
        and parameter("event") in (None, run.event)
        and parameter("status") in (None, run.latest.status, run.latest.conclusion)
        and run.created_at < before
    ]
    if is_filtered:
        # GitHub ends a filtered listing after 1,000 runs.
        matching = matching[:1000]
    return call.page(matching, action_payloads.run, "workflow_runs")
