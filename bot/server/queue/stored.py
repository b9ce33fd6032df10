"""A task as JSON. Every later release must be able to read what is written here."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypedDict

from pydantic import ConfigDict, ValidationError

from bot.triage.tasks import Origin, Task

FORMAT = 1

TaskTypes = Mapping[str, type[Task]]
"""The kinds of task that this release can do, by their names."""


class StoredTask(TypedDict):
    task: dict[str, Any]
    failures: int


class UnknownTask(Task):
    """A task that this release cannot read, probably because a newer one queued it.

    It keeps its name and arguments, so that it can be stored again for a replica that knows it.
    """

    model_config = ConfigDict(extra="allow")

    @property
    def subject(self) -> str:
        return f"unknown/{self.kind}"


def to_json(task: Task) -> StoredTask:
    origin = task.origin
    described = {
        "format": FORMAT,
        "kind": task.kind,
        "args": {"repository_id": origin.repository_id, **task.model_dump(exclude_defaults=True)},
        "heavy": task.reads_logs,
        "installation": origin.installation,
        "repository": origin.repository or None,
        "run": origin.run,
        "delivery": origin.delivery,
        "received_at": origin.received_at,
    }
    return {"task": described, "failures": task.failures}


def from_json(stored: StoredTask, types: TaskTypes) -> Task:
    """Read a stored task. Fields that a newer release has added are passed over."""
    described = stored["task"]
    arguments = dict(described["args"])
    origin = Origin(
        installation=described["installation"],
        repository_id=arguments.pop("repository_id", 0),
        repository=described["repository"] or "",
        run=described["run"],
        delivery=described["delivery"],
        received_at=described["received_at"],
    )
    fields = {**arguments, "origin": origin, "failures": stored["failures"]}
    with suppress(KeyError, ValidationError):
        return types[described["kind"]].model_validate(fields)
    unknown: type[UnknownTask] = type(
        "UnknownTask", (UnknownTask,), {"kind": described["kind"], "reads_logs": described["heavy"]}
    )
    return unknown.model_construct(**fields)
