"""Tasks that failed for good, kept so that an operator can have them run again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from bot.server.store.database import clock, metadata, upsert

failed_tasks = sa.Table(
    "failed_tasks",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("task", sa.JSON, nullable=False),
    sa.Column("installation", sa.BigInteger),
    sa.Column("repository", sa.Text),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("failed_at", sa.Double, nullable=False),
    sa.Column("retry_requested", sa.Boolean, nullable=False),
)


@dataclass(frozen=True, slots=True)
class FailedTask:
    id: str
    task: dict[str, Any]
    reason: str
    failed_at: float
    retry_requested: bool


_COLUMNS = (
    failed_tasks.c.id,
    failed_tasks.c.task,
    failed_tasks.c.reason,
    failed_tasks.c.failed_at,
    failed_tasks.c.retry_requested,
)


def record(connection: sa.Connection, id: str, task: Mapping[str, Any], reason: str) -> bool:
    """Store a task that failed for good. Return False if it was stored already."""
    row = {
        "id": id,
        "task": task,
        "installation": task.get("installation"),
        "repository": task.get("repository"),
        "reason": reason,
        "failed_at": clock(connection),
        "retry_requested": False,
    }
    return upsert(connection, failed_tasks, row, update=())


def all_failed(connection: sa.Connection) -> list[FailedTask]:
    """Return all the failed tasks, oldest first."""
    rows = connection.execute(
        sa.select(*_COLUMNS).order_by(failed_tasks.c.failed_at, failed_tasks.c.id)
    )
    return [FailedTask(*row) for row in rows]


def count(connection: sa.Connection) -> int:
    return connection.execute(sa.select(sa.func.count()).select_from(failed_tasks)).scalar_one()


def request_retry(connection: sa.Connection, ids: Collection[str] | None = None) -> int:
    """Mark these tasks, or all, for a running server to pick up. Return how many."""
    statement = failed_tasks.update().values(retry_requested=True)
    if ids is not None:
        statement = statement.where(failed_tasks.c.id.in_(ids))
    return connection.execute(statement).rowcount


def take_requested(connection: sa.Connection, limit: int) -> list[FailedTask]:
    """Remove and return marked tasks. Enqueue them in the same transaction."""
    chosen = sa.select(failed_tasks.c.id).where(failed_tasks.c.retry_requested).limit(limit)
    rows = connection.execute(
        failed_tasks.delete().where(failed_tasks.c.id.in_(chosen)).returning(*_COLUMNS)
    )
    return [FailedTask(*row) for row in rows]


def request_retry_for(connection: sa.Connection, installation: int) -> None:
    of_installation = failed_tasks.c.installation == installation
    connection.execute(failed_tasks.update().where(of_installation).values(retry_requested=True))


def forget(
    connection: sa.Connection, installation: int, names: Collection[str], all_but: bool = False
) -> None:
    """Delete the failed tasks of these repositories, or of all but these."""
    listed = sa.func.coalesce(failed_tasks.c.repository, "").in_(names)
    statement = failed_tasks.delete().where(failed_tasks.c.installation == installation)
    connection.execute(statement.where(~listed if all_but else listed))


def prune(connection: sa.Connection, before: float) -> None:
    connection.execute(failed_tasks.delete().where(failed_tasks.c.failed_at < before))
