"""Accounts, repositories, pull requests and comments in GitHub's JSON.

Each has the fields that GitHub's schemas require, in the API and in webhooks alike.
"""

from datetime import datetime

from bot.demo.github.git import GitRepository
from bot.demo.github.objects import FakeApp, FakeInstallation, Json, user_id
from bot.demo.github.pulls import FakeComment, FakeIssue, FakePull
from bot.demo.github.site import FakeSite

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


def timestamp(moment: datetime | None) -> str | None:
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ") if moment else None


def ids(number: int) -> Json:
    return {"id": number, "node_id": f"N_{number}"}


def links(base: str, names: str) -> Json:
    """Return a `NAME_url` field for each of the space-separated names."""
    return {f"{name}_url": f"{base}/{name}" for name in names.split()}


def same_value(names: str, value: object) -> Json:
    """Return a field with this value for each of the space-separated names."""
    return dict.fromkeys(names.split(), value)


def user(site: FakeSite, login: str) -> Json:
    url = f"{site.api_url}/users/{login}"
    return {
        **ids(user_id(login)),
        **links(url, f"{_USER_LINKS} received_events"),
        "login": login,
        "type": "Bot" if login.endswith("[bot]") else "User",
        "url": url,
        "html_url": f"{site.html_url}/{login}",
        "gravatar_id": "",
        "site_admin": False,
    }


def app(site: FakeSite, other: FakeApp | None = None) -> Json:
    registered = other or site.app
    page = f"{site.url}/{'github-apps' if site.enterprise else 'apps'}/{registered.slug}"
    return {
        **ids(registered.id),
        **same_value("created_at updated_at", LONG_AGO),
        "slug": registered.slug,
        "name": registered.name,
        "owner": user(site, registered.owner) | {"type": registered.owner_type},
        "description": None,
        "external_url": page,
        "html_url": page,
        "permissions": dict(registered.permissions),
        "events": list(registered.events),
    }


def installation(site: FakeSite, installed: FakeInstallation) -> Json:
    account = user(site, installed.account)
    return {
        **links(f"{site.api_url}/app/installations/{installed.id}", "access_tokens repositories"),
        **same_value("created_at updated_at", LONG_AGO),
        "id": installed.id,
        "account": account,
        "repository_selection": "selected",
        "html_url": f"{site.html_url}/settings/installations/{installed.id}",
        "app_id": site.app.id,
        "app_slug": site.app.slug,
        "target_id": account["id"],
        "target_type": "User",
        "permissions": dict(installed.permissions),
        "events": list(site.app.events),
        "single_file_name": None,
        "suspended_by": account if installed.suspended else None,
        "suspended_at": LONG_AGO if installed.suspended else None,
    }


def repository(repo: GitRepository) -> Json:
    return {
        **ids(repo.id),
        **links(repo.url, _REPOSITORY_LINKS),
        **same_value(_REPOSITORY_COUNTS, 0),
        **same_value(_REPOSITORY_FLAGS, False),
        **same_value("description homepage language license mirror_url", None),
        **same_value("created_at updated_at pushed_at", LONG_AGO),
        "name": repo.name,
        "full_name": repo.full_name,
        "owner": user(repo.site, repo.owner),
        "private": repo.private,
        "visibility": "private" if repo.private else "public",
        "fork": repo.parent is not None,
        "default_branch": repo.default_branch,
        "topics": [],
        "url": repo.url,
        "html_url": repo.html_url,
    }


def pull(pull_request: FakePull) -> Json:
    url = f"{pull_request.repo.url}/pulls/{pull_request.number}"
    return {
        **_thread(pull_request),
        **links(url, f"{_PULL_LINKS} diff patch"),
        **same_value("merged_at merge_commit_sha merged_by mergeable auto_merge", None),
        **same_value("review_comments commits additions deletions changed_files", 0),
        "url": url,
        "_links": same_value(f"{_PULL_LINKS} html self", {"href": url}),
        "head": _pull_side(pull_request.head_repo, pull_request.branch, pull_request.head_sha),
        "base": _pull_side(pull_request.repo, pull_request.base, pull_request.base_sha),
        "requested_reviewers": [],
        "requested_teams": [],
        "merged": False,
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
    }


def issue(thread: FakeIssue | FakePull) -> Json:
    """Return an issue. Every pull request is also an issue, to which its comments belong."""
    url = f"{thread.repo.url}/issues/{thread.number}"
    payload = {
        **_thread(thread),
        **links(url, "comments events labels"),
        "url": url,
        "repository_url": thread.repo.url,
        "reactions": _reactions(url, []),
    }
    if isinstance(thread, FakePull):
        return payload | {"pull_request": {"url": f"{thread.repo.url}/pulls/{thread.number}"}}
    return payload | {"body": thread.body, "state_reason": thread.state_reason}


def comment(posted: FakeComment) -> Json:
    repo, number = posted.pull.repo, posted.pull.number
    url = f"{repo.url}/issues/comments/{posted.id}"
    apps_by_login = {known.login: known for known in (repo.site.actions, repo.site.app)}
    author_app = apps_by_login.get(posted.author)
    return {
        **ids(posted.id),
        "url": url,
        "html_url": f"{repo.html_url}/pull/{number}#issuecomment-{posted.id}",
        "issue_url": f"{repo.url}/issues/{number}",
        "user": user(repo.site, posted.author),
        "body": posted.body,
        # GitHub says this of private members too, so the field says nothing about permission.
        "author_association": "NONE",
        "created_at": timestamp(posted.created_at),
        "updated_at": timestamp(posted.updated_at),
        "performed_via_github_app": app(repo.site, author_app) if author_app else None,
        "reactions": _reactions(url, posted.reactions),
    }


def _thread(thread: FakeIssue | FakePull) -> Json:
    """Return the fields that issues and pull requests share."""
    created, closed = (
        timestamp(thread.created_at),
        timestamp(thread.closed_at or thread.created_at),
    )
    pull = thread if isinstance(thread, FakePull) else None
    return {
        **ids(thread.id),
        **same_value("body milestone assignee active_lock_reason", None),
        "created_at": created,
        "updated_at": closed,
        "number": thread.number,
        "title": thread.title,
        "state": thread.state,
        "draft": bool(pull and pull.draft),
        "locked": bool(pull and pull.locked),
        "user": user(thread.repo.site, thread.author),
        "author_association": "NONE",
        "html_url": f"{thread.repo.html_url}/{'pull' if pull else 'issues'}/{thread.number}",
        "closed_at": None if thread.state == "open" else closed,
        "comments": len(pull.comments) if pull else 0,
        "labels": [],
        "assignees": [],
    }


def _pull_side(repo: GitRepository, branch: str, sha: str) -> Json:
    return {
        "label": f"{repo.owner}:{branch}",
        "ref": branch,
        "sha": sha,
        "repo": repository(repo),
        "user": user(repo.site, repo.owner),
    }


def _reactions(url: str, reactions: list[str]) -> Json:
    counts = {name: reactions.count(name) for name in REACTIONS}
    return {**counts, "total_count": len(reactions), "url": f"{url}/reactions"}
