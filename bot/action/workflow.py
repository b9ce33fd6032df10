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
    "If {home} is private, only private repositories of its owner or enterprise can use it, and "
    "only once its Settings > Actions > General > Access allows that."
)
_USES = re.compile(r"\w[\w.-]*/[\w./-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:^|[/@])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)


class WorkflowError(Exception):
    """Its message is for the user."""


def workflow_text(uses: str) -> str:
    example = resources.files("bot.action").joinpath("workflow.yml").read_text("utf-8")
    return example.replace(f"{NO_REPOSITORY}@{NO_COMMIT}", uses)


def write_workflow(folder: Path, uses: str | None = None) -> list[str]:
    """Write it in the repository that holds `folder`, and return what to tell the user."""
    uses, remark = _own_address() if uses is None else (uses, "")
    if not _USES.fullmatch(uses):
        raise WorkflowError("--uses must look like OWNER/REPO@REF")
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    file, text = root / PATH, workflow_text(uses)
    if file.exists() and file.read_text("utf-8-sig", errors="replace") != text:
        raise WorkflowError(f"{file} exists already, and was left as it is")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    wrote = f"Wrote {file}. It takes effect once it is on the default branch."
    home = "/".join(uses.partition("@")[0].split("/")[:2])
    if home == NO_REPOSITORY or uses.endswith(NO_COMMIT):
        home = "that repository"
        remark = (
            "First complete its last line: `uses:` must name the repository on GitHub that holds "
            "whyred, and a commit of it. This copy does not say where it came from."
        )
        return [wrote, f"{remark} {_IF_PRIVATE.format(home=home)}"]
    return [f"{wrote} {_IF_PRIVATE.format(home=home)}", *filter(None, [remark])]


def _own_address() -> tuple[str, str]:
    """The clone that this code is in, or else what pip installed it from, and a remark on it."""
    source = Path(__file__).parents[2]
    if (source / "action.yml").exists() and (source / ".git").exists():
        return _address_of_clone(source)
    origin = {}
    with suppress(metadata.PackageNotFoundError):
        origin = json.loads(metadata.distribution("whyred").read_text("direct_url.json") or "{}")
    home, commit = _home_at(origin.get("url", "")), origin.get("vcs_info", {}).get("commit_id")
    return f"{home or NO_REPOSITORY}@{commit or NO_COMMIT}", ""


def _address_of_clone(clone: Path) -> tuple[str, str]:
    """A runner can fetch only a commit that was pushed. The clone's remote branches show which."""
    head = _git(clone, "rev-parse", "HEAD") or NO_COMMIT
    remotes = sorted(_git(clone, "remote").split(), key=lambda remote: remote != "origin")
    addresses = {remote: _home_at(_git(clone, "remote", "get-url", remote)) for remote in remotes}
    homes = {remote: home for remote, home in addresses.items() if home}
    for remote, home in homes.items():
        if _git(clone, "for-each-ref", "--contains", head, f"refs/remotes/{remote}"):
            return f"{home}@{head}", ""
    for remote, home in homes.items():
        if pushed := _last_pushed(clone, remote):
            return f"{home}@{pushed}", (
                f"It names {pushed[:7]}, the last commit of this copy that was pushed to {home}. "
                f"To use {head[:7]}, push it and put it in `uses:`."
            )
    home = next(iter(homes.values()), NO_REPOSITORY)
    return f"{home}@{head}", (
        f"First push {head[:7]} to {home}, unless it is there already: this clone knows no branch "
        "there that has it, and the workflow cannot start without it."
    )


def _last_pushed(clone: Path, remote: str) -> str:
    """Of the commits before the head that hold the Action."""
    listed = _git(clone, "rev-list", "--boundary", "HEAD", "--not", f"--remotes={remote}")
    pushed = (line[1:] for line in listed.split() if line.startswith("-"))
    return next((each for each in pushed if _git(clone, "ls-tree", each, "action.yml")), "")


def _home_at(url: str) -> str:
    found = _ON_GITHUB.search(url)
    return found[1] if found else ""


def _git(folder: Path, *words: str) -> str:
    with suppress(OSError):
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else ""
    return ""
