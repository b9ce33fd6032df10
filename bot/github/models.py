"""The models for a repository's objects, with only the fields that whyred reads.

They are lenient: unknown fields are dropped, and one that is absent or null takes its default.
Webhooks carry the same objects, so `WorkflowRun.model_validate(payload["workflow_run"])` works too.
githubkit's generated models are not used, because they are slow to load and reject a payload that
lacks any required field.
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


def aliased(*path: str, default: Any = None) -> Any:
    """Declare a field that GitHub's JSON has under another name, or nested at `path`."""
    return Field(default, validation_alias=AliasPath(*path))


class Workflow(ApiModel):
    id: int
    name: str = ""
    path: str = ""
    state: str = "active"
    """`active`, `deleted`, or one of several states that begin with `disabled`."""


class RunPull(ApiModel):
    """An entry of a run's `pull_requests`. It may belong to another repository."""

    number: int
    head_sha: str = aliased("head", "sha", default="")
    base_ref: str = aliased("base", "ref", default="")
    base_sha: str = aliased("base", "sha", default="")
    base_repository_id: int | None = aliased("base", "repo", "id")


class WorkflowRun(ApiModel):
    """One attempt of a workflow run."""

    id: int
    attempt: int = aliased("run_attempt", default=1)
    number: int = aliased("run_number", default=0)
    workflow_id: int = 0
    name: str = ""
    """The workflow's name. If the workflow has a `run-name`, both this and `title` hold that."""
    title: str = aliased("display_title", default="")
    path: str = ""
    event: str = ""
    status: str = ""
    conclusion: str | None = None
    head_sha: str
    head_branch: str | None = None
    repository_id: int | None = aliased("repository", "id")
    head_repository_id: int | None = aliased("head_repository", "id")
    head_owner: str | None = aliased("head_repository", "owner", "login")
    pull_requests: tuple[RunPull | None, ...] = Field((), exclude=True, repr=False)
    """The unfiltered list that GitHub sent. Use `pulls` instead."""
    html_url: str = ""
    created_at: datetime | None = None
    started_at: datetime | None = aliased("run_started_at")
    """When this attempt began. A job that started earlier was carried over, not run again."""
    updated_at: datetime | None = None

    @property
    def pulls(self) -> tuple[RunPull, ...]:
        """The open pull requests into this repository that GitHub matched. Empty for a fork."""
        listed = filter(None, self.pull_requests)
        return tuple(pull for pull in listed if pull.base_repository_id == self.repository_id)


class WorkflowJobStep(ApiModel):
    number: int
    name: str = ""
    status: str = ""
    conclusion: str | None = None
    started_at: str | None = None
    completed_at: str | None = None


class WorkflowJob(ApiModel):
    id: int
    run_id: int = 0
    attempt: int = aliased("run_attempt", default=1)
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
    steps: tuple[WorkflowJobStep, ...] = ()

    @property
    def is_foreign_check(self) -> bool:
        """Whether this is not a job but a test reporter's check run.

        GitHub lists those among the jobs (dorny/test-reporter#367).
        """
        return "labels" in self.model_fields_set and not (self.labels or self.steps)

    @property
    def check_run_id(self) -> int:
        """The id of the job's check run. On Enterprise Server it can differ from the job's id."""
        last_segment = self.check_run_url.rpartition("/")[2]
        return int(last_segment) if last_segment.isdecimal() else self.id

    def for_diagnosis(self) -> diagnosis.Job:
        steps = (diagnosis.JobStep(**step.model_dump(exclude={"status"})) for step in self.steps)
        return diagnosis.Job(name=self.name, conclusion=self.conclusion, steps=tuple(steps))


class RunArtifact(ApiModel):
    """An upload of one of a run's jobs. GitHub does not say which job, or which attempt."""

    id: int
    name: str = ""
    size: int = aliased("size_in_bytes", default=0)
    """The size of the download, which is usually a zip."""
    expired: bool = False
    created_at: datetime | None = None


class Pull(ApiModel):
    number: int
    title: str = Field("", repr=False)
    state: str = "open"
    draft: bool = False
    author: str | None = aliased("user", "login")
    author_id: int | None = aliased("user", "id")
    head_sha: str = aliased("head", "sha", default="")
    head_ref: str = aliased("head", "ref", default="")
    head_repository_id: int | None = aliased("head", "repo", "id")
    """This is None once the fork has been deleted."""
    head_owner: str | None = aliased("head", "repo", "owner", "login")
    base_sha: str = aliased("base", "sha", default="")
    base_ref: str = aliased("base", "ref", default="")
    base_repository_id: int | None = aliased("base", "repo", "id")
    html_url: str = ""
    created_at: datetime | None = None

    @property
    def is_open(self) -> bool:
        return self.state == "open"


class DatedPull(Pull):
    updated_at: datetime | None = None
    closed_at: datetime | None = None


class Issue(ApiModel):
    number: int
    state: str = "open"
    body: str = Field("", repr=False)
    author: str | None = aliased("user", "login")
    closed_at: datetime | None = None
    pull_request: dict[str, Any] | None = None


class Comment(ApiModel):
    id: int
    body: str = Field("", repr=False)
    author: str | None = aliased("user", "login")
    author_id: int | None = aliased("user", "id")
    author_type: str | None = aliased("user", "type")
    """`User` or `Bot`."""
    app_id: int | None = aliased("performed_via_github_app", "id")
    review_id: int | None = aliased("pull_request_review_id")
    """For a comment on a line, the id of the review that it belongs to."""
    html_url: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class LineComment:
    """A review's comment on some lines of the head commit, which must all lie in one hunk."""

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
    level: str = aliased("annotation_level", default="failure")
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
    """Up to ANNOTATIONS_PER_REQUEST annotations, which are appended to the existing ones."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Button:
    """A button on a check run, which can have three.

    The label and the identifier hold at most 20 characters, and the description 40.
    """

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
    app_id: int | None = aliased("app", "id")
    app_slug: str | None = aliased("app", "slug")
    title: str | None = aliased("output", "title")
    summary: str | None = aliased("output", "summary")
    text: str | None = aliased("output", "text")
    annotations_count: int = aliased("output", "annotations_count", default=0)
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
    """The paths of all files, including symbolic links and submodules."""
    sizes: dict[str, int]
    """The size of each regular file in bytes, by path."""
    truncated: bool = False
    """Whether GitHub stopped at its limit of 100,000 entries.

    If it did, a name that is missing or unique in `paths` may not be so in the commit.
    """


class FileChange(ApiModel):
    path: str = aliased("filename", default="")
    previous_path: str | None = aliased("previous_filename")
    changes: int = 0
    status: str = ""
    """`added`, `removed`, `modified`, `renamed`, `copied`, `changed` or `unchanged`."""
    patch: str | None = Field(None, repr=False)
    """The unified diff's hunks, or None for a binary file, a very large diff or a pure rename."""


class Comparison(ApiModel):
    ahead_by: int = 0
    behind_by: int = 0
    files: tuple[FileChange, ...] = ()

    @property
    def truncated(self) -> bool:
        """Whether GitHub's limit of 300 files was reached, so that others may have changed too."""
        return len(self.files) >= 300
