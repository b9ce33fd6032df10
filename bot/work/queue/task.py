"""A unit of queued work, and its stored form, which every later release must be able to read."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Protocol, Self

FORMAT = 1
_CONTEXT = ("installation", "repository", "run", "delivery", "received_at")


@dataclass(frozen=True, slots=True, kw_only=True)
class Task:
    """Runs at least once, so its handler must be safe to repeat."""

    kind: str
    args: Mapping[str, Any] = field(default_factory=dict)
    """JSON, stored as it is: ids only, never log text, a comment's body or a token."""
    key: str | None = None
    """Free workers go to keys at random, and a key's tasks run one at a time across replicas."""
    heavy: bool = False
    """It downloads and scans logs. Such tasks have workers of their own, and hold up no others.

    Those with one key do run side by side, on up to half of these workers.
    """
    delay: float = 0
    """Seconds to wait in the queue, holding no worker."""
    once: str | None = None
    """Of the tasks that have this name, only the first is stored."""

    # Context, for logs, metrics and fairness. A follow-up inherits whatever it leaves unset.
    installation: int | None = None
    repository: str | None = None
    """`owner/name`."""
    run: int | None = None
    delivery: str | None = None
    """Set by the webhook."""
    received_at: float | None = None
    """Set by the webhook: when the delivery arrived, in seconds since the epoch."""

    def following(self, parent: "Task") -> Self:
        context = {name: getattr(parent, name) for name in _CONTEXT if getattr(self, name) is None}
        return replace(self, **context)

    def to_json(self) -> dict[str, Any]:
        stored = {item.name: getattr(self, item.name) for item in fields(self)}
        return {**stored, "args": dict(self.args), "format": FORMAT}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Fields added by a newer release are passed over, as during a rolling upgrade."""
        return cls(**{item.name: stored[item.name] for item in fields(cls) if item.name in stored})


@dataclass(frozen=True, slots=True)
class AtOnce:
    """A follow-up whose first attempt is made by the worker at hand, and is never stored.

    If the server dies meanwhile, the task that it follows from is repeated.
    """

    task: Task
    handler: "Handler"


Handler = Callable[[Task], Awaitable[Sequence[Task | AtOnce]]]
"""Does a task, and returns the tasks that follow from it."""


class Queue(Protocol):
    async def enqueue(self, *tasks: Task, id: str, delay: float = 0) -> bool:
        """Store all the tasks or none. False, and nothing stored, if the id was used before."""
