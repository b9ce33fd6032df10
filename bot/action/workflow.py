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

_USES = re.compile(r"\w[\w.-]*/[\w./-]+@[\w./-]+", re.ASCII)
_ON_GITHUB = re.compile(r"(?:^|[/@])github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?$", re.ASCII)


class WorkflowError(Exception):
    """Its message is for the user."""


def workflow_text(uses: str) -> str:
    example = resources.files("bot.action").joinpath("workflow.yml").read_text("utf-8")
    return example.replace(f"{NO_REPOSITORY}@{NO_COMMIT}", uses)


def write_workflow(folder: Path, uses: str | None = None) -> list[str]:
    """Write it in the repository that holds `folder`, and return what to tell the user."""
    uses = _own_address() if uses is None else uses
    if not _USES.fullmatch(uses):
        raise WorkflowError("--uses must look like OWNER/REPO@REF")
    root = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    file, text = root / PATH, workflow_text(uses)
    if file.exists() and file.read_text("utf-8-sig", errors="replace") != text:
        raise WorkflowError(f"{file} exists already, and was left as it is")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
    lines = [f"Wrote {file}. It takes effect once it is on the default branch."]
    if uses.startswith(NO_REPOSITORY) or uses.endswith(NO_COMMIT):
        lines.append(
            "First complete its last line: `uses:` must name the repository on GitHub that holds "
            "whyred, and a commit of it. This copy does not say where it came from."
        )
    return lines


def _own_address() -> str:
    """The clone that this code is in, or else what pip installed it from."""
    source = Path(__file__).parents[2]
    if (source / "action.yml").exists() and (source / ".git").exists():
        url, commit = _git(source, "remote", "get-url", "origin"), _git(source, "rev-parse", "HEAD")
    else:
        origin = {}
        with suppress(metadata.PackageNotFoundError):
            origin = json.loads(
                metadata.distribution("whyred").read_text("direct_url.json") or "{}"
            )
        url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    found = _ON_GITHUB.search(url)
    return f"{found[1] if found else NO_REPOSITORY}@{commit or NO_COMMIT}"


def _git(folder: Path, *words: str) -> str:
    with suppress(OSError):
        done = subprocess.run(["git", *words], cwd=folder, capture_output=True, text=True)
        return done.stdout.strip() if done.returncode == 0 else ""
    return ""
