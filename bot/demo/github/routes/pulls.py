"""Pull requests, their comments and reactions."""

from aiohttp import web

from bot.demo.github import payloads
from bot.demo.github.objects import Json, new_id, now
from bot.demo.github.pulls import FakeComment, FakePull
from bot.demo.github.routes.table import (
    ErrorResponse,
    RouteCall,
    endpoint,
    or_404,
    validation_error,
)

MAX_COMMENT_LENGTH = 65_536


@endpoint("GET", "~/pulls", "pull_requests:read")
def list_pulls(call: RouteCall) -> web.Response:
    state = call.query.get("state", "open")
    pulls = [pull for pull in reversed(call.repo.pulls.values()) if state in ("all", pull.state)]
    # GitHub ignores a `head` that lacks the `owner:` prefix.
    owner, colon, branch = call.query.get("head", "").partition(":")
    if colon:
        wanted = (owner.lower(), branch)
        pulls = [pull for pull in pulls if (pull.head_repo.owner.lower(), pull.branch) == wanted]
    if call.query.get("sort") == "updated":
        pulls.sort(key=lambda pull: pull.closed_at or pull.created_at, reverse=True)
    return call.page(pulls, payloads.pull)


@endpoint("GET", "~/pulls/{number}", "pull_requests:read")
def get_pull(call: RouteCall) -> Json:
    return payloads.pull(requested_pull(call))


@endpoint("GET", "~/issues/comments/{id}", "pull_requests:read")
def get_comment(call: RouteCall) -> Json:
    return payloads.comment(_comment(call))


@endpoint("GET", "~/issues/{number}/comments", "pull_requests:read")
def list_comments(call: RouteCall) -> web.Response:
    return call.page(requested_pull(call).comments, payloads.comment)


@endpoint("POST", "~/issues/{number}/comments", "pull_requests:write")
def create_comment(call: RouteCall) -> web.Response:
    pull = requested_pull(call)
    if pull.locked:
        raise ErrorResponse(403, "Unable to create comment because issue is locked.")
    comment = pull.comment(call.login, _body(call))
    return web.json_response(payloads.comment(comment), status=201)


@endpoint("PATCH", "~/issues/comments/{id}", "pull_requests:write")
def update_comment(call: RouteCall) -> Json:
    # As on GitHub, write permission allows editing anyone's comment.
    comment = _comment(call)
    comment.body, comment.updated_at = _body(call), now()
    comment.edits += 1
    return payloads.comment(comment)


@endpoint("DELETE", "~/issues/comments/{id}", "pull_requests:write")
def delete_comment(call: RouteCall) -> web.Response:
    _comment(call).delete()
    return web.Response(status=204)


@endpoint("POST", "~/issues/comments/{id}/reactions", "pull_requests:write")
def react(call: RouteCall) -> web.Response:
    comment, content = _comment(call), call.body.get("content")
    if content not in payloads.REACTIONS:
        raise validation_error("Reaction", "content", "content is not included in the list")
    is_new = content not in comment.reactions
    if is_new:
        comment.reactions.append(str(content))
    reaction = {
        **payloads.ids(new_id()),
        "user": payloads.user(call.world, call.login),
        "content": content,
        "created_at": payloads.timestamp(now()),
    }
    return web.json_response(reaction, status=201 if is_new else 200)


def requested_pull(call: RouteCall) -> FakePull:
    return or_404(call.repo.pulls.get(call.path_number("number")))


def _comment(call: RouteCall) -> FakeComment:
    comments = (comment for pull in call.repo.pulls.values() for comment in pull.comments)
    comment_id = call.path_number("id")
    return or_404(next((comment for comment in comments if comment.id == comment_id), None))


def _body(call: RouteCall) -> str:
    body = call.body.get("body")
    if not isinstance(body, str) or not body.strip():
        raise validation_error("IssueComment", "body", "Body cannot be blank")
    if len(body) > MAX_COMMENT_LENGTH:
        raise validation_error(
            "IssueComment", "body", "Body is too long (maximum is 65536 characters)"
        )
    return body
