"""From a webhook to the work that it calls for. Pure: nothing here asks GitHub anything."""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Annotated, Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from bot.report.commands import parse_command
from bot.work.jobs import without_secrets
from bot.work.queue import Task
from bot.work.tasks import Analyse, Obey, PublishComment, Recheck, Remove, RepositoryWork, Target

CHECK_NAME = "whyred"
ANALYSE_AGAIN = "analyse"
"""The identifier of the check run's button."""

Payload = Mapping[str, Any]
Id = Annotated[int, Field(gt=0, lt=1 << 63)]
Sha = Annotated[str, Field(pattern=r"^[0-9a-f]{7,64}$")]


class MalformedEvent(ValueError):
    """The payload lacks something that GitHub always sends. The message names the field."""


def tasks_for(event_name: str, payload: Payload) -> list[Task]:
    """Empty for an event of no interest. Raises MalformedEvent."""
    action = payload.get("action")
    read = _READERS.get((event_name, action)) if isinstance(action, str) else None
    # Without an installation it comes from a plain repository webhook, and gives no access.
    if read is None or payload.get("installation") is None:
        return []
    try:
        return read(payload)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise MalformedEvent(f"{event_name}: {field}: {problem['msg']}") from None


def _at(*path: str, **options: Any) -> Any:
    return Field(validation_alias=AliasPath(*path), **options)


class _Event(BaseModel):
    installation: Id = _at("installation", "id")


class _RepositoryEvent(_Event):
    repository_id: Id = _at("repository", "id")
    full_name: str = _at("repository", "full_name", pattern=r"^[^/\x00]+/[^/\x00]+$")

    def calls_for(self, work: RepositoryWork) -> list[Task]:
        target = Target(installation=self.installation, id=self.repository_id, name=self.full_name)
        return [work.task(target)]


class _RunEvent(_RepositoryEvent):
    run: Id = _at("workflow_run", "id")
    attempt: Id = _at("workflow_run", "run_attempt", default=1)
    conclusion: str | None = _at("workflow_run", "conclusion", default=None)


class _PullEvent(_RepositoryEvent):
    number: Id = _at("pull_request", "number")


class _CommentEvent(_RepositoryEvent):
    number: Id = _at("issue", "number")
    pull_request: dict[str, Any] | None = _at("issue", "pull_request", default=None)
    author_id: int | None = _at("issue", "user", "id", default=None)
    comment: Id = _at("comment", "id")
    body: str | None = _at("comment", "body", default=None)
    created_at: datetime | None = _at("comment", "created_at", default=None)
    user_id: int | None = _at("comment", "user", "id", default=None)
    login: str = _at("comment", "user", "login", default="")
    user_type: str = _at("comment", "user", "type", default="User")


class _CheckRunEvent(_RepositoryEvent):
    name: str = _at("check_run", "name")
    sha: Sha = _at("check_run", "head_sha")
    button: str = _at("requested_action", "identifier", default=ANALYSE_AGAIN)
    login: str = _at("sender", "login")


class _CheckSuiteEvent(_RepositoryEvent):
    sha: Sha = _at("check_suite", "head_sha")
    login: str = _at("sender", "login")


class _Removed(BaseModel):
    id: Id


class _RemovalEvent(_Event):
    repositories_removed: list[_Removed]


def _run_completed(payload: Payload) -> list[Task]:
    event = _RunEvent.model_validate(payload)
    passed = event.conclusion in ("success", "skipped")
    return event.calls_for(Analyse(run=event.run, attempt=event.attempt, passed=passed))


def _pull_changed(payload: Payload) -> list[Task]:
    event = _PullEvent.model_validate(payload)
    return event.calls_for(PublishComment(pull=event.number))


def _commented(payload: Payload) -> list[Task]:
    event = _CommentEvent.model_validate(payload)
    by_person = event.login and event.user_type != "Bot" and not event.login.endswith("[bot]")
    if event.pull_request is None or not by_person:
        return []
    if (command := parse_command(event.body or "")) is None:
        return []
    order = Obey(
        pull=event.number,
        comment=event.comment,
        login=event.login,
        by_author=event.user_id is not None and event.user_id == event.author_id,
        given_at=event.created_at.timestamp() if event.created_at else 0,
        name=command.name,
        text=without_secrets(command.text),
        unknown=command.unknown,
    )
    return event.calls_for(order)


def _check_run_requested(payload: Payload) -> list[Task]:
    event = _CheckRunEvent.model_validate(payload)
    if not event.name.startswith(CHECK_NAME) or event.button != ANALYSE_AGAIN:
        return []
    return event.calls_for(Recheck(sha=event.sha, login=event.login))


def _check_suite_requested(payload: Payload) -> list[Task]:
    event = _CheckSuiteEvent.model_validate(payload)
    return event.calls_for(Recheck(sha=event.sha, login=event.login))


def _uninstalled(payload: Payload) -> list[Task]:
    return [Remove().task(_Event.model_validate(payload).installation)]


def _repositories_removed(payload: Payload) -> list[Task]:
    event = _RemovalEvent.model_validate(payload)
    removed = [repository.id for repository in event.repositories_removed]
    return [Remove(repositories=removed).task(event.installation)]


_READERS: dict[tuple[str, str], Callable[[Payload], list[Task]]] = {
    ("workflow_run", "completed"): _run_completed,
    ("pull_request", "opened"): _pull_changed,
    ("pull_request", "reopened"): _pull_changed,
    ("pull_request", "synchronize"): _pull_changed,
    ("pull_request", "ready_for_review"): _pull_changed,
    ("issue_comment", "created"): _commented,
    ("check_run", "rerequested"): _check_run_requested,
    ("check_run", "requested_action"): _check_run_requested,
    ("check_suite", "rerequested"): _check_suite_requested,
    ("installation", "deleted"): _uninstalled,
    ("installation_repositories", "removed"): _repositories_removed,
}
