"""The repository itself: its collaborators, files and trees, and comparisons of commits."""

import base64
import difflib
import hashlib
from pathlib import PurePosixPath

from aiohttp import web

from bot.demo.github import payloads, storage
from bot.demo.github.git import FakeCommit, GitRepository
from bot.demo.github.objects import Json
from bot.demo.github.repository import FakeRepository
from bot.demo.github.routes.table import RouteCall, endpoint, or_404

_MAX_INLINE_BYTES = 1 << 20
_MAX_COMPARED_FILES = 300
_MAX_DIFF_LINES = 20_000
_PERMISSION_BY_ROLE = {"maintain": "write", "triage": "read"}


@endpoint("GET", "~", "metadata:read")
def get_repository(call: RouteCall) -> Json:
    return payloads.repository(call.repo)


@endpoint("GET", "~/collaborators/{login}/permission", "metadata:read")
def get_permission(call: RouteCall) -> Json:
    login = call.path_text("login")
    roles = {name.lower(): role for name, role in call.repo.collaborators.items()}
    role = roles.get(login.lower(), "none" if call.repo.private else "read")
    user = payloads.user(call.world, login) | {"role_name": role}
    return {"permission": _PERMISSION_BY_ROLE.get(role, role), "role_name": role, "user": user}


@endpoint("GET", "~/contents/{path}", "contents:read")
def get_contents(call: RouteCall) -> web.Response | Json:
    repo, path = call.repo, call.path_text("path")
    files = or_404(repo.resolve(call.query.get("ref", repo.default_branch))).files
    if path not in files:
        inside = [name for name in files if name.startswith(f"{path}/")]
        return web.json_response(
            [_file(repo, name, files[name]) for name in or_404(inside or None)]
        )
    inline = len(files[path]) <= _MAX_INLINE_BYTES
    return _file(repo, path, files[path]) | {
        "encoding": "base64" if inline else "none",
        "content": base64.encodebytes(files[path]).decode() if inline else "",
    }


@endpoint("GET", "~/git/ref/{path}", "contents:read")
def get_reference(call: RouteCall) -> Json:
    repo, name = call.repo, call.path_text("path")
    kind, _, short_name = name.partition("/")
    commit = or_404({"heads": repo.branches, "tags": repo.tags}.get(kind, {}).get(short_name))
    target = {"type": "commit", "sha": commit.sha, "url": f"{repo.url}/git/commits/{commit.sha}"}
    url = f"{repo.url}/git/refs/{name}"
    return {"ref": f"refs/{name}", "node_id": f"REF_{commit.sha}", "url": url, "object": target}


@endpoint("GET", "~/git/trees/{sha}", "contents:read")
def get_tree(call: RouteCall) -> Json:
    commit = or_404(call.repo.resolve(call.path_text("sha")))
    folders = {str(folder) for path in commit.files for folder in PurePosixPath(path).parents[:-1]}
    paths = sorted((*folders, *commit.files))
    if "recursive" not in call.query:
        paths = [path for path in paths if "/" not in path]
    entries = [_tree_entry(call.repo, commit, path) for path in paths[: call.repo.tree_limit]]
    return {"sha": commit.sha, "tree": entries, "truncated": len(entries) < len(paths)}


@endpoint("GET", "~/tarball/{ref}", "contents:read")
def get_tarball(call: RouteCall) -> web.Response:
    commit = or_404(call.repo.resolve(call.path_text("ref")))
    link = storage.signed_link(call.world, call.repo, "archives", commit.sha)
    return web.Response(status=302, headers={"Location": link})


@endpoint("GET", "~/compare/{basehead}", "contents:read")
def compare(call: RouteCall) -> Json:
    repo = call.repo
    first, _, second = call.path_text("basehead").partition("...")
    base, head = or_404(repo.resolve(first)), or_404(repo.resolve(second))
    behind, ahead = list(base.history()), list(head.history())
    merge_base = or_404(next((commit for commit in ahead if commit in behind), None))
    ahead, behind = ahead[: ahead.index(merge_base)], behind[: behind.index(merge_base)]
    return {
        **payloads.links(repo.url, "html permalink diff patch"),
        "url": f"{repo.url}/compare/{first}...{second}",
        "base_commit": _commit(repo, base),
        "merge_base_commit": _commit(repo, merge_base),
        "status": _comparison_status(len(ahead), len(behind)),
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [_commit(repo, commit) for commit in ahead[::-1][: call.page_size]],
        "files": changed_files(repo, merge_base, head)[:_MAX_COMPARED_FILES],
    }


def changed_files(repo: GitRepository, old: FakeCommit, new: FakeCommit) -> list[Json]:
    paths = sorted(
        path for path in old.files | new.files if old.files.get(path) != new.files.get(path)
    )
    return [_change(repo, path, old, new) for path in paths]


def _comparison_status(ahead_by: int, behind_by: int) -> str:
    if ahead_by and behind_by:
        return "diverged"
    if ahead_by:
        return "ahead"
    if behind_by:
        return "behind"
    return "identical"


def _tree_entry(repo: FakeRepository, commit: FakeCommit, path: str) -> Json:
    """Return the entry for a file or folder of a tree. Only a blob has a size."""
    content = commit.files.get(path)
    mode = "040000" if content is None else repo.modes.get(path, "100644")
    kind = {"040000": "tree", "160000": "commit"}.get(mode, "blob")
    size = {"size": len(content or b"")} if kind == "blob" else {}
    return {"path": path, "mode": mode, "type": kind, "sha": _blob_sha(content or b""), **size}


def _blob_sha(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def _file(repo: FakeRepository, path: str, content: bytes) -> Json:
    url = f"{repo.url}/contents/{path}"
    return {
        **payloads.same_value("git_url html_url download_url", None),
        "type": "file",
        "name": PurePosixPath(path).name,
        "path": path,
        "size": len(content),
        "sha": _blob_sha(content),
        "url": url,
        "_links": {"self": url, "git": None, "html": None},
    }


def _commit(repo: FakeRepository, commit: FakeCommit) -> Json:
    url = f"{repo.url}/commits/{commit.sha}"
    no_authors = payloads.same_value("author committer", None)
    details = {"message": "Change", "comment_count": 0, "tree": {"sha": commit.sha, "url": url}}
    return {
        **payloads.links(url, "html comments"),
        **no_authors,
        "sha": commit.sha,
        "node_id": f"C_{commit.sha}",
        "url": url,
        "commit": {"url": url, **no_authors, **details},
        "parents": [{"sha": commit.parent.sha, "url": url}] if commit.parent else [],
    }


def _change(repo: GitRepository, path: str, before: FakeCommit, after: FakeCommit) -> Json:
    old, new = before.files.get(path), after.files.get(path)
    texts = [(content or b"").decode(errors="replace").splitlines() for content in (old, new)]
    hunks = list(difflib.unified_diff(texts[0], texts[1], lineterm=""))[2:]
    is_binary = b"\0" in (old or b"") + (new or b"")
    added = deleted = 0
    if not is_binary:
        added = sum(line.startswith("+") for line in hunks)
        deleted = sum(line.startswith("-") for line in hunks)
    has_patch = not is_binary and len(hunks) <= _MAX_DIFF_LINES
    if old is None:
        status = "added"
    elif new is None:
        status = "removed"
    else:
        status = "modified"
    return {
        **payloads.links(repo.url, "blob raw contents"),
        **({"patch": "\n".join(hunks)} if has_patch else {}),
        "sha": _blob_sha(new or b""),
        "filename": path,
        "status": status,
        "additions": added,
        "deletions": deleted,
        "changes": added + deleted,
    }
