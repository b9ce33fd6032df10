"""A pull request's files, its reviews and their comments."""

import re

from aiohttp import web

from bot.demo.github import shapes
from bot.demo.github.objects import FakePull, Json, Review, new_id
from bot.demo.github.routes.contents import changed_files
from bot.demo.github.routes.pulls import pull_of
from bot.demo.github.routes.table import ApiRequest, ErrorResponse, endpoint, found

_MOST_FILES = 3_000
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@endpoint("GET", "~/pulls/{number}/files", "pull_requests:read")
def list_files(call: ApiRequest) -> web.Response:
    return call.page(_files(pull_of(call))[:_MOST_FILES], dict)


@endpoint("GET", "~/pulls/{number}/reviews", "pull_requests:read")
def list_reviews(call: ApiRequest) -> web.Response:
    pull = pull_of(call)
    return call.page(pull.reviews, lambda review: _review(pull, review))


@endpoint("POST", "~/pulls/{number}/reviews", "pull_requests:write")
def create_review(call: ApiRequest) -> Json:
    pull, body = pull_of(call), call.body
    patches = {file["filename"]: file.get("patch", "") for file in _files(pull)}
    for each in body["comments"]:
        hunks = [
            (int(at), int(size or 1)) for at, size in _HUNK.findall(patches.get(each["path"], ""))
        ]
        first, last = each.get("start_line", each["line"]), each["line"]
        is_range = "start_line" not in each or first < last
        if not (is_range and any(at <= first and last < at + size for at, size in hunks)):
            raise ErrorResponse(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    comments = [each | {"id": new_id()} for each in body["comments"]]
    pull.reviews.append(Review(call.login, body["body"], body["commit_id"], comments))
    return _review(pull, pull.reviews[-1])


@endpoint("PUT", "~/pulls/{number}/reviews/{id}", "pull_requests:write")
def update_review(call: ApiRequest) -> Json:
    pull = pull_of(call)
    review = found(next((each for each in pull.reviews if each.id == call.number("id")), None))
    review.body = call.body["body"]
    return _review(pull, review)


@endpoint("GET", "~/pulls/{number}/comments", "pull_requests:read")
def list_review_comments(call: ApiRequest) -> web.Response:
    pull = pull_of(call)
    pairs = [(review, each) for review in pull.reviews for each in review.comments]
    return call.page(pairs, lambda pair: _comment(pull, *pair))


@endpoint("DELETE", "~/pulls/comments/{id}", "pull_requests:write")
def delete_review_comment(call: ApiRequest) -> web.Response:
    reviews = (review for pull in call.repo.pulls.values() for review in pull.reviews)
    pairs = ((r, each) for r in reviews for each in r.comments if each["id"] == call.number("id"))
    review, comment = found(next(pairs, None))
    review.comments.remove(comment)
    return web.Response(status=204)


def _files(pull: FakePull) -> list[Json]:
    base = list(pull.repo.branches[pull.base].history())
    fork = next(commit for commit in pull.head.history() if commit in base)
    return changed_files(pull.repo, fork, pull.head)


def _review(pull: FakePull, review: Review) -> Json:
    url = f"{pull.repo.url}/pulls/{pull.number}"
    return {
        **shapes.ids(review.id),
        **shapes.filled("html_url pull_request_url", url),
        "_links": shapes.filled("html pull_request", {"href": url}),
        "user": shapes.user(pull.repo.world, review.author),
        "body": review.body,
        "state": "COMMENTED",
        "commit_id": review.commit_id,
        "author_association": "NONE",
    }


def _comment(pull: FakePull, review: Review, comment: Json) -> Json:
    whole = _review(pull, review)
    return {
        **whole,
        **comment,
        **shapes.filled("created_at updated_at", shapes.LONG_AGO),
        "_links": whole["_links"] | {"self": whole["_links"]["html"]},
        "url": f"{pull.repo.url}/pulls/comments/{comment['id']}",
        "pull_request_review_id": review.id,
        "original_commit_id": review.commit_id,
        "diff_hunk": "",
    }
