"""Reading the step's event from the runner, and giving the runner messages and outputs.

The runner reads commands out of whatever a step prints, so text from a log goes only to files.
"""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from bot.github.environment import BadVariable, token_and_api
from bot.report.text import printable

_REQUIRED_VARIABLES = (
    "GITHUB_EVENT_NAME",
    "GITHUB_EVENT_PATH",
    "GITHUB_API_URL",
    "GITHUB_REPOSITORY",
    "GITHUB_TOKEN",
)


class RunnerError(Exception):
    """The environment is not that of a workflow's step. The message is shown to the user."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Runner:
    """What the runner tells the step through its environment."""

    event: str
    payload: Mapping[str, Any] = field(repr=False)
    api_url: str
    repository: str
    token: str = field(repr=False)
    workflow: str
    """The path of the workflow that whyred runs in, or else its name."""

    @property
    def default_branch(self) -> str | None:
        name = (self.payload.get("repository") or {}).get("default_branch")
        return name if isinstance(name, str) else None

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        variables = {name: environment.get(name, "").strip() for name in _REQUIRED_VARIABLES}
        if missing := [name for name, value in variables.items() if not value]:
            raise RunnerError(f"Not set: {', '.join(missing)}. This command runs in a workflow.")
        event, path, _, repository, _ = variables.values()
        try:
            token, api_url = token_and_api(variables)
        except BadVariable as error:
            raise RunnerError(" ".join(error.args)) from None
        # For example: OWNER/REPO/.github/workflows/whyred.yml@refs/heads/main
        reference = environment.get("GITHUB_WORKFLOW_REF", "")
        own_path = reference.partition("@")[0].split("/", 2)[-1]
        return cls(
            event=event,
            payload=_read_event(Path(path)),
            api_url=api_url,
            repository=repository,
            token=token,
            workflow=own_path or environment.get("GITHUB_WORKFLOW", ""),
        )


def say(text: str) -> None:
    print(f"whyred: {_without_commands(text)}", flush=True)


def warn(text: str) -> None:
    print(f"::warning title=whyred::{_without_commands(text).replace('%', '%25')}", flush=True)


def write_summary_and_outputs(
    environment: Mapping[str, str], summary: str, outputs: Mapping[str, str]
) -> None:
    """Write the summary and the outputs. A value must be one line, or it could forge another."""
    lines = "".join(f"{name}={value}\n" for name, value in outputs.items())
    for name, text in (
        ("GITHUB_STEP_SUMMARY", f"{summary}\n" if summary else ""),
        ("GITHUB_OUTPUT", lines),
    ):
        if path := environment.get(name):
            with Path(path).open("a", encoding="utf-8", errors="replace") as file:
                file.write(text)


def write_temporary_file(environment: Mapping[str, str], text: str) -> str:
    """Write a file that the runner removes after the job. Return its path, or "" off a runner."""
    if not (folder := environment.get("RUNNER_TEMP")):
        return ""
    with tempfile.NamedTemporaryFile(
        "w", dir=folder, prefix="whyred-", suffix=".json", delete=False
    ) as file:
        file.write(text)
    return file.name


def _read_event(path: Path) -> dict[str, Any]:
    try:
        payload = json.loads(path.read_bytes())
    except OSError as error:
        raise RunnerError(f"GITHUB_EVENT_PATH cannot be read: {error.strerror}") from None
    except ValueError:
        payload = None
    if not isinstance(payload, dict):
        raise RunnerError("GITHUB_EVENT_PATH does not hold a JSON object")
    return payload


def _without_commands(text: str) -> str:
    """Make text safe to print. The older command form, `##[name]`, works anywhere in a line."""
    return printable(text).replace("##[", "## [")
