"""A pull request's files, its reviews and their comments."""

import re

from aiohttp import web

from bot.demo.github import payloads
from bot.demo.github.objects import Json, new_id
from bot.demo.github.pulls import FakePull, FakeReview
from bot.demo.github.routes.contents import changed_files
from bot.demo.github.routes.pulls import requested_pull
from bot.demo.github.routes.table import ErrorResponse, RouteCall, endpoint, or_404

_MAX_FILES = 3_000
# A hunk header such as `@@ -3,4 +5,6 @@`. The groups are the new side's first line and length.
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


@endpoint("GET", "~/pulls/{number}/files", "pull_requests:read")
def list_files(call: RouteCall) -> web.Response:
    return call.page(_files(requested_pull(call))[:_MAX_FILES], dict)


@endpoint("GET", "~/pulls/{number}/reviews", "pull_requests:read")
def list_reviews(call: RouteCall) -> web.Response:
    pull = requested_pull(call)
    return call.page(pull.reviews, lambda review: _review(pull, review))


@endpoint("POST", "~/pulls/{number}/reviews", "pull_requests:write")
def create_review(call: RouteCall) -> Json:
    pull, body = requested_pull(call), call.body
    patches = {file["filename"]: file.get("patch", "") for file in _files(pull)}
    for comment in body["comments"]:
        if not _is_within_one_hunk(comment, patches.get(comment["path"], "")):
            raise ErrorResponse(422, "Unprocessable Entity", errors=["Line could not be resolved"])
    comments = [comment | {"id": new_id()} for comment in body["comments"]]
    pull.reviews.append(FakeReview(call.login, body["body"], body["commit_id"], comments))
    return _review(pull, pull.reviews[-1])


@endpoint("PUT", "~/pulls/{number}/reviews/{id}", "pull_requests:write")
def update_review(call: RouteCall) -> Json:
    pull = requested_pull(call)
    reviews = {review.id: review for review in pull.reviews}
    review = or_404(reviews.get(call.path_number("id")))
    review.body = call.body["body"]
    return _review(pull, review)


@endpoint("GET", "~/pulls/{number}/comments", "pull_requests:read")
def list_review_comments(call: RouteCall) -> web.Response:
    pull = requested_pull(call)
    pairs = [(review, comment) for review in pull.reviews for comment in review.comments]
    return call.page(pairs, lambda pair: _comment(pull, *pair))


@endpoint("DELETE", "~/pulls/comments/{id}", "pull_requests:write")
def delete_review_comment(call: RouteCall) -> web.Response:
    reviews = (review for pull in call.repo.pulls.values() for review in pull.reviews)
    pairs = (
        (review, comment)
        for review in reviews
        for comment in review.comments
        if comment["id"] == call.path_number("id")
    )
    review, comment = or_404(next(pairs, None))
    review.comments.remove(comment)
    return web.Response(status=204)


def _is_within_one_hunk(comment: Json, patch: str) -> bool:
    """Return whether the comment's lines form a valid range inside one hunk of the patch."""
    last: int = comment["line"]
    first: int = comment.get("start_line", last)
    if "start_line" in comment and first >= last:
        return False
    hunks = [(int(start), int(length or 1)) for start, length in _HUNK.findall(patch)]
    return any(start <= first and last < start + length for start, length in hunks)


def _files(pull: FakePull) -> list[Json]:
    base = list(pull.repo.branches[pull.base].history())
    merge_base = next(commit for commit in pull.head.history() if commit in base)
    return changed_files(pull.repo, merge_base, pull.head)


def _review(pull: FakePull, review: FakeReview) -> Json:
    url = f"{pull.repo.url}/pulls/{pull.number}"
    return {
        **payloads.ids(review.id),
        **payloads.same_value("html_url pull_request_url", url),
        "_links": payloads.same_value("html pull_request", {"href": url}),
        "user": payloads.user(pull.repo.site, review.author),
        "body": review.body,
        "state": "COMMENTED",
        "commit_id": review.commit_id,
        "author_association": "NONE",
    }


def _comment(pull: FakePull, review: FakeReview, comment: Json) -> Json:
    review_payload = _review(pull, review)
    return {
        **review_payload,
        **comment,
        **payloads.same_value("created_at updated_at", payloads.LONG_AGO),
        "_links": review_payload["_links"] | {"self": review_payload["_links"]["html"]},
        "url": f"{pull.repo.url}/pulls/comments/{comment['id']}",
        "pull_request_review_id": review.id,
        "original_commit_id": review.commit_id,
        "diff_hunk": "",
    }
