"""Writing the workflow file that runs the Action."""

import json
import re
import subprocess
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

PATH = Path(".github/workflows/whyred.yml")
NO_REPOSITORY = "OWNER/whyred"
NO_COMMIT = "0" * 40

_IF_PRIVATE = (
    "If {repository} is private, only private repositories of its owner or enterprise can use it, "
    "and only once its Settings > Actions > General > Access allows that."
)
_USES = re.compile(r"\w[\w.-]*/[\w./-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:^|[/@])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)


class WorkflowError(Exception):
    """The workflow file cannot be written. The message is shown to the user."""


def workflow_text(uses: str) -> str:
    example = resources.files("bot.action").joinpath("workflow.yml").read_text("utf-8")
    return example.replace(f"{NO_REPOSITORY}@{NO_COMMIT}", uses)


def write_workflow(folder: Path, uses: str | None = None) -> list[str]:
    """Write the file in the repository that holds `folder`, and return messages for the user."""
    remark = ""
    if uses is None:
        uses, remark = _default_uses()
    if not _USES.fullmatch(uses):
        raise WorkflowError("--uses must look like OWNER/REPO@REF")
    root = next(
        (parent for parent in (folder, *folder.parents) if (parent / ".git").exists()), folder
    )
    file, text = root / PATH, workflow_text(uses)
    if file.exists() and file.read_text("utf-8-sig", errors="replace") != text:
        raise WorkflowError(f"{file} exists already, and was left as it is")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    wrote = f"Wrote {file}. It takes effect once it is on the default branch."
    repository = "/".join(uses.partition("@")[0].split("/")[:2])
    if repository == NO_REPOSITORY or uses.endswith(NO_COMMIT):
        repository = "that repository"
        remark = (
            "First complete its last line: `uses:` must name the repository on GitHub that holds "
            "whyred, and a commit of it. This copy does not say where it came from."
        )
        return [wrote, f"{remark} {_IF_PRIVATE.format(repository=repository)}"]
    messages = [f"{wrote} {_IF_PRIVATE.format(repository=repository)}"]
    if remark:
        messages.append(remark)
    return messages


def _default_uses() -> tuple[str, str]:
    """Return `OWNER/REPO@COMMIT` for this copy of whyred, and a remark for the user.

    It names the clone that this code is in, or else what pip installed it from.
    """
    source = Path(__file__).parents[2]
    if (source / "action.yml").exists() and (source / ".git").exists():
        return _uses_for_clone(source)
    origin = {}
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("whyred").read_text("direct_url.json") or "{}")
    repository = _repository_in_url(origin.get("url", ""))
    commit = origin.get("vcs_info", {}).get("commit_id")
    return f"{repository or NO_REPOSITORY}@{commit or NO_COMMIT}", ""


def _uses_for_clone(clone: Path) -> tuple[str, str]:
    """Return `OWNER/REPO@COMMIT` for a clone, and a remark for the user.

    A runner can fetch only a commit that was pushed. The clone's remote branches show which were.
    """
    head_sha = _git(clone, "rev-parse", "HEAD") or NO_COMMIT
    remotes = _git(clone, "remote").split()
    if "origin" in remotes:
        remotes.remove("origin")
        remotes.insert(0, "origin")
    repositories = {}
    for remote in remotes:
        if repository := _repository_in_url(_git(clone, "remote", "get-url", remote)):
            repositories[remote] = repository
    for remote, repository in repositories.items():
        if _git(clone, "for-each-ref", "--contains", head_sha, f"refs/remotes/{remote}"):
            return f"{repository}@{head_sha}", ""
    for remote, repository in repositories.items():
        if pushed := _last_pushed_commit(clone, remote):
            return f"{repository}@{pushed}", (
                f"It names {pushed[:7]}, the last commit of this copy that was pushed to "
                f"{repository}. To use {head_sha[:7]}, push it and put it in `uses:`."
            )
    repository = next(iter(repositories.values()), NO_REPOSITORY)
    return f"{repository}@{head_sha}", (
        f"First push {head_sha[:7]} to {repository}, unless it is there already: this clone knows "
        "no branch there that has it, and the workflow cannot start without it."
    )


def _last_pushed_commit(clone: Path, remote: str) -> str:
    """Return the last ancestor of HEAD that the remote has and that holds action.yml, or ""."""
    listed = _git(clone, "rev-list", "--boundary", "HEAD", "--not", f"--remotes={remote}")
    pushed = (line[1:] for line in listed.split() if line.startswith("-"))
    return next((sha for sha in pushed if _git(clone, "ls-tree", sha, "action.yml")), "")


def _repository_in_url(url: str) -> str:
    """Return `OWNER/REPO` from an address such as `git@github.com:OWNER/REPO.git`, or ""."""
    match = _ON_GITHUB.search(url)
    return match[1] if match else ""


def _git(folder: Path, *arguments: str) -> str:
    with suppress(OSError):
        process = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        return process.stdout.strip() if process.returncode == 0 else ""
    return ""
