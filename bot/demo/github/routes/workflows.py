"""The list of a repository's workflows."""

from aiohttp import web

from bot.demo.github import action_shapes
from bot.demo.github.routes.table import ApiRequest, endpoint


@endpoint("GET", "~/actions/workflows", "actions:read")
def list_workflows(call: ApiRequest) -> web.Response:
    """One that was taken out of `Repo.workflows` has been deleted, and its runs remain."""
    latest = {run.workflow_id: run for run in call.repo.runs.values()}
    present = [run for run in latest.values() if run.workflow_id in call.repo.workflows.values()]
    return call.page(present, action_shapes.workflow, "workflows")
