"""The repository itself: its people, files, trees and the difference between two commits."""

import base64
import difflib
import hashlib
from pathlib import PurePosixPath

from aiohttp import web

from bot.demo.github import shapes, storage
from bot.demo.github.objects import Commit, Json
from bot.demo.github.repository import FakeRepository
from bot.demo.github.routes.table import ApiRequest, endpoint, found

_LARGEST_INLINE_FILE = 1 << 20
_MOST_COMPARED_FILES = 300
_MOST_DIFF_LINES = 20_000
_OLD_NAMES = {"maintain": "write", "triage": "read"}


@endpoint("GET", "~", "metadata:read")
def get_repository(call: ApiRequest) -> Json:
    return shapes.repository(call.repo)


@endpoint("GET", "~/collaborators/{login}/permission", "metadata:read")
def get_permission(call: ApiRequest) -> Json:
    login = call.text("login")
    roles = {name.lower(): role for name, role in call.repo.collaborators.items()}
    role = roles.get(login.lower(), "none" if call.repo.private else "read")
    user = shapes.user(call.world, login) | {"role_name": role}
    return {"permission": _OLD_NAMES.get(role, role), "role_name": role, "user": user}


@endpoint("GET", "~/contents/{path}", "contents:read")
def get_contents(call: ApiRequest) -> web.Response | Json:
    repo, path = call.repo, call.text("path")
    files = found(repo.resolve(call.query.get("ref", repo.default_branch))).files
    if path not in files:
        inside = [name for name in files if name.startswith(f"{path}/")]
        return web.json_response([_file(repo, name, files[name]) for name in found(inside or None)])
    inline = len(files[path]) <= _LARGEST_INLINE_FILE
    return _file(repo, path, files[path]) | {
        "encoding": "base64" if inline else "none",
        "content": base64.encodebytes(files[path]).decode() if inline else "",
    }


@endpoint("GET", "~/git/trees/{sha}", "contents:read")
def get_tree(call: ApiRequest) -> Json:
    commit = found(call.repo.resolve(call.text("sha")))
    folders = {str(folder) for path in commit.files for folder in PurePosixPath(path).parents[:-1]}
    paths = sorted(
        p for p in (*folders, *commit.files) if "recursive" in call.query or "/" not in p
    )
    entries = [_tree_entry(call.repo, commit, path) for path in paths[: call.repo.tree_limit]]
    return {"sha": commit.sha, "tree": entries, "truncated": len(entries) < len(paths)}


@endpoint("GET", "~/tarball/{ref}", "contents:read")
def get_tarball(call: ApiRequest) -> web.Response:
    commit = found(call.repo.resolve(call.text("ref")))
    link = storage.link(call.world, call.repo, "archives", commit.sha)
    return web.Response(status=302, headers={"Location": link})


@endpoint("GET", "~/compare/{basehead}", "contents:read")
def compare(call: ApiRequest) -> Json:
    repo = call.repo
    first, _, second = call.text("basehead").partition("...")
    base, head = found(repo.resolve(first)), found(repo.resolve(second))
    behind, ahead = list(base.history()), list(head.history())
    fork = found(next((commit for commit in ahead if commit in behind), None))
    ahead, behind = ahead[: ahead.index(fork)], behind[: behind.index(fork)]
    return {
        **shapes.links(repo.url, "html permalink diff patch"),
        "url": f"{repo.url}/compare/{first}...{second}",
        "base_commit": _commit(repo, base),
        "merge_base_commit": _commit(repo, fork),
        "status": ("identical", "ahead", "behind", "diverged")[bool(ahead) + 2 * bool(behind)],
        "ahead_by": len(ahead),
        "behind_by": len(behind),
        "total_commits": len(ahead),
        "commits": [_commit(repo, commit) for commit in ahead[::-1][: call.page_size]],
        "files": changed_files(repo, fork, head)[:_MOST_COMPARED_FILES],
    }


def changed_files(repo: FakeRepository, old: Commit, new: Commit) -> list[Json]:
    paths = sorted(p for p in old.files | new.files if old.files.get(p) != new.files.get(p))
    return [_change(repo, path, old, new) for path in paths]


def _tree_entry(repo: FakeRepository, commit: Commit, path: str) -> Json:
    """Only a blob has a size."""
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
        **shapes.filled("git_url html_url download_url", None),
        "type": "file",
        "name": PurePosixPath(path).name,
        "path": path,
        "size": len(content),
        "sha": _blob_sha(content),
        "url": url,
        "_links": {"self": url, "git": None, "html": None},
    }


def _commit(repo: FakeRepository, commit: Commit) -> Json:
    url = f"{repo.url}/commits/{commit.sha}"
    nobody = shapes.filled("author committer", None)
    details = {"message": "Change", "comment_count": 0, "tree": {"sha": commit.sha, "url": url}}
    return {
        **shapes.links(url, "html comments"),
        **nobody,
        "sha": commit.sha,
        "node_id": f"C_{commit.sha}",
        "url": url,
        "commit": {"url": url, **nobody, **details},
        "parents": [{"sha": commit.parent.sha, "url": url}] if commit.parent else [],
    }


def _change(repo: FakeRepository, path: str, before: Commit, after: Commit) -> Json:
    old, new = before.files.get(path), after.files.get(path)
    texts = [(content or b"").decode(errors="replace").splitlines() for content in (old, new)]
    hunks = list(difflib.unified_diff(texts[0], texts[1], lineterm=""))[2:]
    added, deleted = (sum(line.startswith(sign) for line in hunks) for sign in "+-")
    binary = b"\0" in (old or b"") + (new or b"")
    added, deleted = (0, 0) if binary else (added, deleted)
    is_too_large = len(hunks) > _MOST_DIFF_LINES
    return {
        **shapes.links(repo.url, "blob raw contents"),
        **({} if binary or is_too_large else {"patch": "\n".join(hunks)}),
        "sha": _blob_sha(new or b""),
        "filename": path,
        "status": "added" if old is None else "removed" if new is None else "modified",
        "additions": added,
        "deletions": deleted,
        "changes": added + deleted,
    }
