"""Pull requests, their comments and reactions."""

from aiohttp import web

from bot.demo.github import shapes
from bot.demo.github.objects import FakeComment, FakePull, Json, new_id, now
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found, invalid

LONGEST_COMMENT = 65_536


@endpoint("GET", "~/pulls", "pull_requests:read")
def list_pulls(call: ApiRequest) -> web.Response:
    state = call.query.get("state", "open")
    pulls = [pull for pull in reversed(call.repo.pulls.values()) if state in ("all", pull.state)]
    # A `head` without its owner is passed over.
    owner, colon, branch = call.query.get("head", "").partition(":")
    if colon:
        wanted = (owner.lower(), branch)
        pulls = [pull for pull in pulls if (pull.head_repo.owner.lower(), pull.branch) == wanted]
    if call.query.get("sort") == "updated":
        pulls.sort(key=lambda pull: pull.closed_at or pull.created_at, reverse=True)
    return call.page(pulls, shapes.pull)


@endpoint("GET", "~/pulls/{number}", "pull_requests:read")
def get_pull(call: ApiRequest) -> Json:
    return shapes.pull(pull_of(call))


@endpoint("GET", "~/issues/comments/{id}", "pull_requests:read")
def get_comment(call: ApiRequest) -> Json:
    return shapes.comment(_comment(call))


@endpoint("GET", "~/issues/{number}/comments", "pull_requests:read")
def list_comments(call: ApiRequest) -> web.Response:
    return call.page(pull_of(call).comments, shapes.comment)


@endpoint("POST", "~/issues/{number}/comments", "pull_requests:write")
def create_comment(call: ApiRequest) -> web.Response:
    pull = pull_of(call)
    if pull.locked:
        raise ErrorResponse(403, "Unable to create comment because issue is locked.")
    comment = pull.comment(call.login, _body(call))
    return web.json_response(shapes.comment(comment), status=201)


@endpoint("PATCH", "~/issues/comments/{id}", "pull_requests:write")
def update_comment(call: ApiRequest) -> Json:
    # Write permission reaches anyone's comment, so nothing here protects a stranger's.
    comment = _comment(call)
    comment.body, comment.updated_at = _body(call), now()
    comment.edits += 1
    return shapes.comment(comment)


@endpoint("DELETE", "~/issues/comments/{id}", "pull_requests:write")
def delete_comment(call: ApiRequest) -> web.Response:
    _comment(call).delete()
    return web.Response(status=204)


@endpoint("POST", "~/issues/comments/{id}/reactions", "pull_requests:write")
def react(call: ApiRequest) -> web.Response:
    comment, content = _comment(call), call.body.get("content")
    if content not in shapes.REACTIONS:
        raise invalid("Reaction", "content", "content is not included in the list")
    if new := content not in comment.reactions:
        comment.reactions.append(str(content))
    reaction = {
        **shapes.ids(new_id()),
        "user": shapes.user(call.world, call.login),
        "content": content,
        "created_at": shapes.stamp(now()),
    }
    return web.json_response(reaction, status=201 if new else 200)


def pull_of(call: ApiRequest) -> FakePull:
    return found(call.repo.pulls.get(call.number("number")))


def _comment(call: ApiRequest) -> FakeComment:
    comments = (comment for pull in call.repo.pulls.values() for comment in pull.comments)
    wanted = call.number("id")
    return found(next((comment for comment in comments if comment.id == wanted), None))


def _body(call: ApiRequest) -> str:
    body = call.body.get("body")
    if not isinstance(body, str) or not body.strip():
        raise invalid("IssueComment", "body", "Body cannot be blank")
    if len(body) > LONGEST_COMMENT:
        raise invalid("IssueComment", "body", "Body is too long (maximum is 65536 characters)")
    return body
