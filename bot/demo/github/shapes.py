"""Accounts, repositories, pull requests and comments in GitHub's JSON.

Each has the fields that GitHub's schemas require, in the API and in webhooks alike.
"""

from datetime import datetime

from bot.demo.github.objects import (
    FakeApp,
    FakeComment,
    FakeInstallation,
    FakeIssue,
    FakePull,
    Json,
    user_id,
)
from bot.demo.github.repository import FakeRepository
from bot.demo.github.world import World

LONG_AGO = "2020-01-01T00:00:00Z"
REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")

_USER_LINKS = "avatar followers following gists starred subscriptions organizations repos events"
_REPOSITORY_LINKS = """archive assignees blobs branches clone collaborators comments commits compare
    contents contributors deployments downloads events forks git git_commits git_refs git_tags hooks
    issue_comment issue_events issues keys labels languages merges milestones notifications pulls
    releases ssh stargazers statuses subscribers subscription svn tags teams trees"""
_REPOSITORY_COUNTS = """forks forks_count network_count open_issues open_issues_count size
    stargazers_count subscribers_count watchers watchers_count"""
_REPOSITORY_FLAGS = """archived disabled has_discussions has_downloads has_issues has_pages
    has_projects has_wiki"""
_PULL_LINKS = "comments commits issue review_comment review_comments statuses"


def stamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def ids(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}"}


def links(base: str, names: str) -> Json:
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


def filled(names: str, value: object) -> Json:
    return dict.fromkeys(names.split(), value)


def user(world: World, login: str) -> Json:
    url = f"{world.api_url}/users/{login}"
    return {
        **ids(user_id(login)),
        **links(url, f"{_USER_LINKS} received_events"),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": url,
        "html_url": f"{world.html_url}/{login}",
        "gravatar_id": "",
        "site_admin": False,
    }


def app(world: World, other: FakeApp | None = None) -> Json:
    registered = other or world.app
    page = f"{world.url}/{'github-apps' if world.enterprise else 'apps'}/{registered.slug}"
    return {
        **ids(registered.id),
        **filled("created_at updated_at", LONG_AGO),
        "slug": registered.slug,
        "name": registered.name,
        "owner": user(world, registered.owner) | {"type": registered.owner_type},
        "description": None,
        "external_url": page,
        "html_url": page,
        "permissions": dict(registered.permissions),
        "events": list(registered.events),
    }


def installation(world: World, installed: FakeInstallation) -> Json:
    account = user(world, installed.account)
    return {
        **links(f"{world.api_url}/app/installations/{installed.id}", "access_tokens repositories"),
        **filled("created_at updated_at", LONG_AGO),
        "id": installed.id,
        "account": account,
        "repository_selection": "selected",
        "html_url": f"{world.html_url}/settings/installations/{installed.id}",
        "app_id": world.app.id,
        "app_slug": world.app.slug,
        "target_id": account["id"],
        "target_type": "User",
        "permissions": dict(installed.permissions),
        "events": list(world.app.events),
        "single_file_name": None,
        "suspended_by": account if installed.suspended else None,
        "suspended_at": LONG_AGO if installed.suspended else None,
    }


def repository(repo: FakeRepository) -> Json:
    return {
        **ids(repo.id),
        **links(repo.url, _REPOSITORY_LINKS),
        **filled(_REPOSITORY_COUNTS, 0),
        **filled(_REPOSITORY_FLAGS, False),
        **filled("description homepage language license mirror_url", None),
        **filled("created_at updated_at pushed_at", LONG_AGO),
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user(repo.world, repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": repo.parent is not None,
        "default_branch": repo.default_branch,
        "topics": [],
        "url": repo.url,
        "html_url": repo.html_url,
    }


def pull(request: FakePull) -> Json:
    url = f"{request.repo.url}/pulls/{request.number}"
    return {
        **_thread(request),
        **links(url, f"{_PULL_LINKS} diff patch"),
        **filled("merged_at merge_commit_sha merged_by mergeable auto_merge", None),
        **filled("review_comments commits additions deletions changed_files", 0),
        "url": url,
        "_links": filled(f"{_PULL_LINKS} html self", {"href": url}),
        "head": _side(request.head_repo, request.branch, request.head_sha),
        "base": _side(request.repo, request.base, request.base_sha),
        "requested_reviewers": [],
        "requested_teams": [],
        "merged": False,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def issue(request: FakeIssue | FakePull) -> Json:
    """A pull request is one too, which its comments belong to."""
    url = f"{request.repo.url}/issues/{request.number}"
    return {
        **_thread(request),
        **links(url, "comments events labels"),
        "url": url,
        "repository_url": request.repo.url,
        "reactions": _reactions(url, []),
    } | (
        {"pull_request": {"url": f"{request.repo.url}/pulls/{request.number}"}}
        if isinstance(request, FakePull)
        else {"body": request.body, "state_reason": request.state_reason}
    )


def comment(posted: FakeComment) -> Json:
    repo, number = posted.pull.repo, posted.pull.number
    url = f"{repo.url}/issues/comments/{posted.id}"
    by = next((a for a in (repo.world.app, repo.world.actions) if a.login == posted.author), None)
    return {
        **ids(posted.id),
        "url": url,
        "html_url": f"{repo.html_url}/pull/{number}#issuecomment-{posted.id}",
        "issue_url": f"{repo.url}/issues/{number}",
        "user": user(repo.world, posted.author),
        "body": posted.body,
        # As for a private member of the organisation: this says nothing about permission.
        "author_association": "NONE",
        "created_at": stamp(posted.created_at),
        "updated_at": stamp(posted.updated_at),
        "performed_via_github_app": app(repo.world, by) if by else None,
        "reactions": _reactions(url, posted.reactions),
    }


def _thread(request: FakeIssue | FakePull) -> Json:
    created, closed = stamp(request.created_at), stamp(request.closed_at or request.created_at)
    pull = request if isinstance(request, FakePull) else None
    return {
        **ids(request.id),
        **filled("body milestone assignee active_lock_reason", None),
        "created_at": created,
        "updated_at": closed,
        "number": request.number,
        "title": request.title,
        "state": request.state,
        "draft": bool(pull and pull.draft),
        "locked": bool(pull and pull.locked),
        "user": user(request.repo.world, request.author),
        "author_association": "NONE",
        "html_url": f"{request.repo.html_url}/{'pull' if pull else 'issues'}/{request.number}",
        "closed_at": None if request.state == "open" else closed,
        "comments": len(pull.comments) if pull else 0,
        "labels": [],
        "assignees": [],
    }


def _side(repo: FakeRepository, branch: str, sha: str) -> Json:
    return {
        "label": f"{repo.owner}:{branch}",
        "ref": branch,
        "sha": sha,
        "repo": repository(repo),
        "user": user(repo.world, repo.owner),
    }


def _reactions(url: str, given: list[str]) -> Json:
    counts = {name: given.count(name) for name in REACTIONS}
    return {**counts, "total_count": len(given), "url": f"{url}/reactions"}
