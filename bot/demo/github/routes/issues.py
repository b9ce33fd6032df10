"""Issues. They share their numbers with pull requests, which are listed among them."""

from aiohttp import web

from bot.demo.github import payloads
from bot.demo.github.objects import Json, now
from bot.demo.github.pulls import FakeIssue, FakePull
from bot.demo.github.routes.pulls import MAX_COMMENT_LENGTH
from bot.demo.github.routes.table import (
    ErrorResponse,
    RouteCall,
    endpoint,
    or_404,
    validation_error,
)

MAX_TITLE_LENGTH = 256


@endpoint("GET", "~/issues", "issues:read")
def list_issues(call: RouteCall) -> web.Response:
    state, creator = call.query.get("state", "open"), call.query.get("creator")
    threads: list[FakeIssue | FakePull] = [*call.repo.issues.values(), *call.repo.pulls.values()]
    matching = (
        thread
        for thread in threads
        if state in ("all", thread.state) and creator in (None, thread.author)
    )
    return call.page(sorted(matching, key=lambda thread: -thread.number), payloads.issue)


@endpoint("POST", "~/issues", "issues:write")
def create_issue(call: RouteCall) -> web.Response:
    if not call.repo.has_issues:
        raise ErrorResponse(410, "Issues has been disabled in this repository.")
    title = call.body.get("title")
    if not isinstance(title, str) or not 0 < len(title.strip()) <= MAX_TITLE_LENGTH:
        raise validation_error("Issue", "title", "title is blank or too long")
    issue = call.repo.open_issue(call.login, title, _body(call, ""))
    return web.json_response(payloads.issue(issue), status=201)


@endpoint("PATCH", "~/issues/{number}", "issues:write")
def update_issue(call: RouteCall) -> Json:
    issue = or_404(call.repo.issues.get(call.path_number("number")))
    issue.body = _body(call, issue.body)
    if (state := call.body.get("state", issue.state)) != issue.state:
        issue.state, issue.state_reason = state, call.body.get("state_reason")
        issue.closed_at = now() if state == "closed" else None
    issue.edits += 1
    return payloads.issue(issue)


def _body(call: RouteCall, default: str) -> str:
    if len(body := str(call.body.get("body", default))) > MAX_COMMENT_LENGTH:
        raise validation_error("Issue", "body", "body is too long (maximum is 65536 characters)")
    return body
