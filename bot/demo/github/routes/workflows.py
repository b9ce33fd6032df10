"""The list of a repository's workflows."""

from aiohttp import web

from bot.demo.github import action_payloads
from bot.demo.github.routes.table import RouteCall, endpoint


@endpoint("GET", "~/actions/workflows", "actions:read")
def list_workflows(call: RouteCall) -> web.Response:
    """List the workflows. One removed from `repo.workflows` is deleted, but keeps its runs."""
    latest = {run.workflow_id: run for run in call.repo.runs.values()}
    present = [run for run in latest.values() if run.workflow_id in call.repo.workflows.values()]
    return call.page(present, action_payloads.workflow, "workflows")
