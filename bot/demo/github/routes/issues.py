"""Issues. They share their numbers with pull requests, which are listed among them."""

from aiohttp import web

from bot.demo.github import shapes
from bot.demo.github.objects import FakeIssue, FakePull, Json, now
from bot.demo.github.routes.pulls import LONGEST_COMMENT
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found, invalid

LONGEST_TITLE = 256


@endpoint("GET", "~/issues", "issues:read")
def list_issues(call: ApiRequest) -> web.Response:
    state, creator = call.query.get("state", "open"), call.query.get("creator")
    threads: list[FakeIssue | FakePull] = [*call.repo.issues.values(), *call.repo.pulls.values()]
    wanted = (e for e in threads if state in ("all", e.state) and creator in (None, e.author))
    return call.page(sorted(wanted, key=lambda each: -each.number), shapes.issue)


@endpoint("POST", "~/issues", "issues:write")
def create_issue(call: ApiRequest) -> web.Response:
    if not call.repo.has_issues:
        raise ErrorResponse(410, "Issues has been disabled in this repository.")
    title = call.body.get("title")
    if not isinstance(title, str) or not 0 < len(title.strip()) <= LONGEST_TITLE:
        raise invalid("Issue", "title", "title is blank or too long")
    issue = call.repo.open_issue(call.login, title, _body(call, ""))
    return web.json_response(shapes.issue(issue), status=201)


@endpoint("PATCH", "~/issues/{number}", "issues:write")
def update_issue(call: ApiRequest) -> Json:
    issue = found(call.repo.issues.get(call.number("number")))
    issue.body = _body(call, issue.body)
    if (state := call.body.get("state", issue.state)) != issue.state:
        issue.state, issue.state_reason = state, call.body.get("state_reason")
        issue.closed_at = now() if state == "closed" else None
    issue.edits += 1
    return shapes.issue(issue)


def _body(call: ApiRequest, default: str) -> str:
    if len(body := str(call.body.get("body", default))) > LONGEST_COMMENT:
        raise invalid("Issue", "body", "body is too long (maximum is 65536 characters)")
    return body
