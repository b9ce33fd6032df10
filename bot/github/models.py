"""A repository's objects, cut down to the fields that whyred reads.

They are lenient: unknown fields are dropped, and one that is absent or null takes its default.
Webhooks carry the same objects, so `Run.model_validate(payload["workflow_run"])` works too.
"""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field, model_validator

from bot.diagnosis.steps import job as diagnosis

ANNOTATIONS_PER_REQUEST = 50

Permission = Literal["admin", "write", "read", "none", "unknown"]
Reaction = Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]
CheckConclusion = Literal["neutral", "success", "skipped"]
"""whyred's own checks never fail a commit."""


class ApiModel(BaseModel):
    model_config = ConfigDict(
        frozen=True, validate_by_name=True, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {name: value for name, value in data.items() if value is not None}


def at(*path: str, default: Any = None) -> Any:
    """A field that GitHub nests, or names otherwise."""
    return Field(default, validation_alias=AliasPath(*path))


class RunPull(ApiModel):
    """An entry of a run's `pull_requests`. It may belong to another repository."""

    number: int
    head_sha: str = at("head", "sha", default="")
    base_ref: str = at("base", "ref", default="")
    base_sha: str = at("base", "sha", default="")
    base_repository_id: int | None = at("base", "repo", "id")


class WorkflowRun(ApiModel):
    """One attempt of a workflow run."""

    id: int
    attempt: int = at("run_attempt", default=1)
    number: int = at("run_number", default=0)
    workflow_id: int = 0
    name: str = ""
    """The workflow's, unless it has a `run-name`. Then it is that, and the same as `title`."""
    title: str = at("display_title", default="")
    path: str = ""
    event: str = ""
    status: str = ""
    conclusion: str | None = None
    head_sha: str
    head_branch: str | None = None
    repository_id: int | None = at("repository", "id")
    head_repository_id: int | None = at("head_repository", "id")
    head_owner: str | None = at("head_repository", "owner", "login")
    pull_requests: tuple[RunPull | None, ...] = Field((), exclude=True, repr=False)
    """As GitHub gave them; see `pulls`."""
    html_url: str = ""
    created_at: datetime | None = None
    started_at: datetime | None = at("run_started_at")
    """When this attempt began. A job that started earlier was carried over, not run again."""
    updated_at: datetime | None = None

    @property
    def pulls(self) -> tuple[RunPull, ...]:
        """The open pull requests into this repository that GitHub matched. None for a fork."""
        listed = filter(None, self.pull_requests)
        return tuple(pull for pull in listed if pull.base_repository_id == self.repository_id)


class WorkflowStep(ApiModel):
    number: int
    name: str = ""
    status: str = ""
    conclusion: str | None = None
    started_at: str | None = None
    completed_at: str | None = None


class WorkflowJob(ApiModel):
    id: int
    run_id: int = 0
    attempt: int = at("run_attempt", default=1)
    name: str = ""
    workflow_name: str = ""
    head_sha: str = ""
    status: str = ""
    conclusion: str | None = None
    started_at: datetime | None = None
    completed_at: datetime | None = None
    html_url: str = ""
    check_run_url: str = ""
    labels: tuple[str, ...] = ()
    steps: tuple[WorkflowStep, ...] = ()

    @property
    def is_foreign_check(self) -> bool:
        """A test reporter's check run is listed among the jobs (dorny/test-reporter#367)."""
        return "labels" in self.model_fields_set and not (self.labels or self.steps)

    @property
    def check_run_id(self) -> int:
        """The job's own check run. On Enterprise Server its id can differ from the job's."""
        last = self.check_run_url.rpartition("/")[2]
        return int(last) if last.isdecimal() else self.id

    def for_diagnosis(self) -> diagnosis.Job:
        steps = (diagnosis.JobStep(**step.model_dump(exclude={"status"})) for step in self.steps)
        return diagnosis.Job(name=self.name, conclusion=self.conclusion, steps=tuple(steps))


class Pull(ApiModel):
    number: int
    title: str = Field("", repr=False)
    state: str = "open"
    draft: bool = False
    author: str | None = at("user", "login")
    author_id: int | None = at("user", "id")
    head_sha: str = at("head", "sha", default="")
    head_ref: str = at("head", "ref", default="")
    head_repository_id: int | None = at("head", "repo", "id")
    """None once the fork is deleted."""
    head_owner: str | None = at("head", "repo", "owner", "login")
    base_sha: str = at("base", "sha", default="")
    base_ref: str = at("base", "ref", default="")
    base_repository_id: int | None = at("base", "repo", "id")
    html_url: str = ""
    created_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"


class Comment(ApiModel):
    id: int
    body: str = Field("", repr=False)
    author: str | None = at("user", "login")
    author_id: int | None = at("user", "id")
    author_type: str | None = at("user", "type")
    """`User` or `Bot`."""
    app_id: int | None = at("performed_via_github_app", "id")
    review_id: int | None = at("pull_request_review_id")
    """Of a comment on a line."""
    html_url: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LineComment:
    """For a review: a comment on these lines of the head, which must lie in one hunk."""

    path: str
    start_line: int
    line: int
    body: str


class Annotation(ApiModel):
    """A remark on a line, whether read from a check run or to be added to one."""

    path: str = ""
    start_line: int = 1
    end_line: int | None = None
    """When writing, None means the same as `start_line`."""
    level: str = at("annotation_level", default="failure")
    """`notice`, `warning` or `failure`."""
    title: str | None = None
    message: str = ""
    raw_details: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class CheckOutput:
    """What to show on a check run. `summary` and `text` hold 65,535 bytes each."""

    title: str
    summary: str
    text: str = ""
    annotations: tuple[Annotation, ...] = ()
    """At most ANNOTATIONS_PER_REQUEST. They are appended to those that the check run has."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Button:
    """At most 20, 40 and 20 characters; three buttons to a check run."""

    label: str
    description: str
    identifier: str


class CheckRun(ApiModel):
    id: int
    name: str = ""
    head_sha: str = ""
    external_id: str = ""
    status: str = ""
    conclusion: str | None = None
    app_id: int | None = at("app", "id")
    app_slug: str | None = at("app", "slug")
    title: str | None = at("output", "title")
    summary: str | None = at("output", "summary")
    text: str | None = at("output", "text")
    annotations_count: int = at("output", "annotations_count", default=0)
    html_url: str = ""


class RepositoryInfo(ApiModel):
    id: int
    full_name: str
    default_branch: str = "main"
    private: bool = False
    html_url: str = ""


@dataclass(frozen=True, slots=True)
class GitTree:
    """The files of a commit."""

    paths: frozenset[str]
    """With those of its symbolic links and submodules."""
    sizes: dict[str, int]
    """Of the regular files, in bytes."""
    truncated: bool = False
    """GitHub lists 100,000 entries at most, so a missing or unique name proves nothing."""


class FileChange(ApiModel):
    path: str = at("filename", default="")
    previous_path: str | None = at("previous_filename")
    changes: int = 0
    status: str = ""
    """`added`, `removed`, `modified`, `renamed`, `copied`, `changed` or `unchanged`."""
    patch: str | None = Field(None, repr=False)
    """Unified hunks. None for a binary file, a very large diff or a pure rename."""


class Comparison(ApiModel):
    ahead_by: int = 0
    behind_by: int = 0
    files: tuple[FileChange, ...] = ()

    @property
    def truncated(self) -> bool:
        """GitHub lists 300 files at most, so a file that is not among them may have changed."""
        return len(self.files) >= 300
