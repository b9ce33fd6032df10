"""The environment that a runner gives a job: variables, the event's file, and output files."""

import json
import tempfile
from collections.abc import Mapping
from pathlib import Path

from bot.demo.github.repository import FakeRepository
from bot.demo.github.webhooks import FakeEvent

PERMISSIONS = {"actions": "read", "checks": "write", "contents": "read", "pull_requests": "write"}


class RunnerJob:
    """One job of the workflow `whyred`, with a new folder in `parent`."""

    def __init__(
        self,
        repo: FakeRepository,
        event: FakeEvent,
        parent: Path,
        permissions: Mapping[str, str] = PERMISSIONS,
    ) -> None:
        self.folder = folder = Path(tempfile.mkdtemp(dir=parent))
        payload = {name: value for name, value in event.payload.items() if name != "installation"}
        (folder / "event.json").write_text(json.dumps(payload))
        (folder / "summary").touch()
        (folder / "output").touch()
        workflow = f"{repo.full_name}/.github/workflows/whyred.yml"
        token = repo.site.issue_workflow_token(
            repo.id, repo.owner, {"metadata": "read", **permissions}
        )
        self.environment = {
            "GITHUB_EVENT_NAME": event.name,
            "GITHUB_EVENT_PATH": str(folder / "event.json"),
            "GITHUB_API_URL": repo.site.api_url,
            "GITHUB_REPOSITORY": repo.full_name,
            "GITHUB_TOKEN": token,
            "GITHUB_WORKFLOW": "whyred",
            "GITHUB_WORKFLOW_REF": f"{workflow}@refs/heads/{repo.default_branch}",
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "GITHUB_OUTPUT": str(folder / "output"),
            "RUNNER_TEMP": str(folder),
        }

    @property
    def summary(self) -> str:
        return (self.folder / "summary").read_text("utf-8")

    @property
    def outputs(self) -> dict[str, str]:
        lines = (self.folder / "output").read_text("utf-8").splitlines()
        return dict(line.split("=", 1) for line in lines)

    @property
    def whole_report(self) -> str:
        return Path(self.outputs["report-file"]).read_text("utf-8")
