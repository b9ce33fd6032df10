"""Turning a webhook event into the tasks that it calls for, without any call to GitHub."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from bot.report.commands import parse_command
from bot.report.markdown.comment import is_report
from bot.triage.identity import ACTIONS_LOGIN, ACTIONS_SLUG, ANALYSE_AGAIN, CHECK_NAME
from bot.triage.recording import FAILED, without_secrets
from bot.triage.tasks import (
    AnalyseJob,
    AnalyseRun,
    CompleteSuite,
    PublishCheck,
    PublishComment,
    Recheck,
    RecordPass,
    RunCommand,
    Task,
)

Payload = Mapping[str, Any]
Id = Annotated[int, Field(gt=0, lt=1 << 63)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]


class MalformedEvent(ValueError):
    """The payload lacks something that GitHub always sends. The message names the field."""


def tasks_for(event_name: str, payload: Payload) -> list[Task]:
    """Return the tasks for an event, or none if it is of no interest. Raises MalformedEvent."""
    action = payload.get("action")
    handler = _HANDLERS.get((event_name, action)) if isinstance(action, str) else None
    if handler is None:
        return []
    with raising_malformed_event(event_name):
        return handler(payload)


@contextmanager
def raising_malformed_event(event_name: str) -> Iterator[None]:
    """Turn pydantic's ValidationError into a MalformedEvent that names the first bad field."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise MalformedEvent(f"{event_name}: {field}: {problem['msg']}") from None


def field_at(*path: str, **options: Any) -> Any:
    """Declare a model's field whose value is nested in the payload, under these keys."""
    return Field(validation_alias=AliasPath(*path), **options)


class _RunEvent(BaseModel):
    run: Id = field_at("workflow_run", "id")
    attempt: Id = field_at("workflow_run", "run_attempt", default=1)
    conclusion: str | None = field_at("workflow_run", "conclusion", default=None)
    name: str | None = field_at("workflow_run", "name", default=None)
    workflow: str | None = field_at("workflow", "name", default=None)


class _JobEvent(BaseModel):
    job: Id = field_at("workflow_job", "id")
    run: Id = field_at("workflow_job", "run_id")
    attempt: Id = field_at("workflow_job", "run_attempt", default=1)
    conclusion: str | None = field_at("workflow_job", "conclusion", default=None)


class _PullEvent(BaseModel):
    number: Id = field_at("pull_request", "number")


class _CommentEvent(BaseModel):
    number: Id = field_at("issue", "number")
    pull_request: dict[str, Any] | None = field_at("issue", "pull_request", default=None)
    author_id: int | None = field_at("issue", "user", "id", default=None)
    comment: Id = field_at("comment", "id")
    body: str | None = field_at("comment", "body", default=None)
    created_at: datetime | None = field_at("comment", "created_at", default=None)
    user_id: int | None = field_at("comment", "user", "id", default=None)
    login: str = field_at("comment", "user", "login", default="")
    user_type: str = field_at("comment", "user", "type", default="User")


class _CheckRunEvent(BaseModel):
    name: str = field_at("check_run", "name")
    sha: Sha = field_at("check_run", "head_sha")
    button: str | None = field_at("requested_action", "identifier", default=None)
    login: str = field_at("sender", "login")


class _NewCheckRunEvent(BaseModel):
    name: str = field_at("check_run", "name")
    sha: Sha = field_at("check_run", "head_sha")
    app: str | None = field_at("check_run", "app", "slug", default=None)


class _CheckSuiteEvent(BaseModel):
    sha: Sha = field_at("check_suite", "head_sha")
    login: str = field_at("sender", "login")


def _run_completed(payload: Payload) -> list[Task]:
    event = _RunEvent.model_validate(payload)
    task_type = RecordPass if event.conclusion in ("success", "skipped") else AnalyseRun
    name = without_secrets(event.workflow or "") if event.workflow != event.name else ""
    return [task_type(run=event.run, attempt=event.attempt, workflow=name)]


def _job_completed(payload: Payload) -> list[Task]:
    """Analyse a failed job at once, but not a cancelled one.

    Most cancelled jobs were superseded. Those that timed out are reported when their run ends.
    """
    event = _JobEvent.model_validate(payload)
    if event.conclusion not in FAILED:
        return []
    return [AnalyseJob(run=event.run, attempt=event.attempt, job=event.job)]


def _pull_changed(payload: Payload) -> list[Task]:
    event = _PullEvent.model_validate(payload)
    return [PublishComment(pull=event.number)]


def _commented(payload: Payload) -> list[Task]:
    event = _CommentEvent.model_validate(payload)
    if event.pull_request is None:
        return []
    if event.login == ACTIONS_LOGIN and is_report(event.body or ""):
        # The Action may have reported in the same moment as the App, which then takes over.
        return [PublishComment(pull=event.number)]
    if not is_person(event.login, event.user_type):
        return []
    command = parse_command(event.body or "")
    if command is None:
        return []
    task = RunCommand(
        pull=event.number,
        comment=event.comment,
        login=event.login,
        by_author=event.user_id is not None and event.user_id == event.author_id,
        given_at=event.created_at.timestamp() if event.created_at else 0,
        name=command.name,
        text=without_secrets(command.text),
        unknown=command.unknown,
    )
    return [task]


def _check_run_requested(payload: Payload) -> list[Task]:
    event = _CheckRunEvent.model_validate(payload)
    if not event.name.startswith(CHECK_NAME) or event.button not in (None, ANALYSE_AGAIN):
        return []
    recheck = Recheck(sha=event.sha, login=event.login)
    if event.button:
        return [recheck]
    # GitHub's "Re-run", unlike our button, sets the suite back to `queued`, whoever pressed it.
    return [CompleteSuite(sha=event.sha), recheck]


def _check_run_created(payload: Payload) -> list[Task]:
    """Publish the App's check run again when the Action has made one.

    The App hears of everyone's check runs. The Action's may repeat the App's annotations, or drop
    some that the App had left to it.
    """
    event = _NewCheckRunEvent.model_validate(payload)
    is_the_actions = (event.name, event.app) == (CHECK_NAME, ACTIONS_SLUG)
    return [PublishCheck(sha=event.sha)] if is_the_actions else []


def _check_suite_rerequested(payload: Payload) -> list[Task]:
    event = _CheckSuiteEvent.model_validate(payload)
    return [CompleteSuite(sha=event.sha), Recheck(sha=event.sha, login=event.login)]


def _check_suite_requested(payload: Payload) -> list[Task]:
    return [CompleteSuite(sha=_CheckSuiteEvent.model_validate(payload).sha, automatic=True)]


_HANDLERS: dict[tuple[str, str], Callable[[Payload], list[Task]]] = {
    ("workflow_run", "completed"): _run_completed,
    ("workflow_job", "completed"): _job_completed,
    ("pull_request", "opened"): _pull_changed,
    ("pull_request", "reopened"): _pull_changed,
    ("pull_request", "synchronize"): _pull_changed,
    ("pull_request", "ready_for_review"): _pull_changed,
    ("issue_comment", "created"): _commented,
    ("check_run", "created"): _check_run_created,
    ("check_run", "rerequested"): _check_run_requested,
    ("check_run", "requested_action"): _check_run_requested,
    ("check_suite", "rerequested"): _check_suite_rerequested,
    ("check_suite", "requested"): _check_suite_requested,
}


def is_person(login: str | None, user_type: str | None) -> bool:
    return bool(login and user_type != "Bot" and not login.endswith("[bot]"))
