"""Read-only questions to dbos's own table.

Its API would load every row to count them, and waits for ever while the database is away. The
version of dbos is pinned, and the queue's tests run each of these on both databases.
"""

from collections.abc import Collection
from dataclasses import dataclass

import sqlalchemy as sa

from bot.server.store.database import clock

# These are literal, because SQLite uses a partial index only if a query repeats its condition.
_IN_FLIGHT = "status IN ('ENQUEUED', 'PENDING')"
_DELAYED = "status = 'DELAYED'"
_BROKEN = "status IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED')"
BATCH = 200


@dataclass(frozen=True, slots=True)
class Backlog:
    waiting: int
    running: int
    delayed: int
    age: float
    """How long the oldest waiting task has been due, in seconds."""


@dataclass(frozen=True, slots=True)
class Claim:
    """A task that a replica has taken and not finished."""

    id: str
    replica: str
    lane: str
    partition: str


def backlog(connection: sa.Connection) -> Backlog:
    """Count the unfinished tasks. One statement misses none that changes its state meanwhile."""
    table = _table(connection)
    query = f"""
        SELECT status, count(*), min(coalesce(delay_until_epoch_ms, created_at))
        FROM {table} WHERE {_IN_FLIGHT} GROUP BY status
        UNION ALL SELECT 'DELAYED', count(*), NULL FROM {table} WHERE {_DELAYED}
    """
    rows = connection.execute(sa.text(query)).all()
    counts = {status: count for status, count, _ in rows}
    due = next((due for status, _, due in rows if status == "ENQUEUED"), None)
    age = 0 if due is None else max(0, clock(connection) - due / 1000)
    return Backlog(counts.get("ENQUEUED", 0), counts.get("PENDING", 0), counts["DELAYED"], age)


def claims(connection: sa.Connection) -> list[Claim]:
    query = f"""
        SELECT workflow_uuid, executor_id, queue_name, queue_partition_key
        FROM {_table(connection)} WHERE status = 'PENDING'
    """
    return [Claim(*row) for row in connection.execute(sa.text(query))]


def broken(connection: sa.Connection) -> list[str]:
    """Return the tasks that dbos gave up on. An error in a task's handler never causes that."""
    return _ids(connection, _BROKEN)


def finished_before(connection: sa.Connection, before: float) -> list[str]:
    return _ids(connection, "completed_at < :ms AND status = 'SUCCESS'", ms=int(before * 1000))


def finished_for(
    connection: sa.Connection, installation: int, names: Collection[str], all_but: bool
) -> list[str]:
    """Return the finished tasks of these repositories of an installation, or of all but these."""

    def attribute(name: str) -> str:
        if connection.dialect.name == "sqlite":
            return f"CAST(json_extract(attributes, '$.{name}') AS TEXT)"
        return f"attributes ->> '{name}'"

    query = f"""
        SELECT workflow_uuid FROM {_table(connection)}
        WHERE status = 'SUCCESS' AND {attribute("installation")} = :installation
        AND coalesce({attribute("repository")}, '') {"NOT IN" if all_but else "IN"} :names
        LIMIT {BATCH}
    """
    listed = sa.bindparam("names", list(names), sa.Text, expanding=True)
    statement = sa.text(query).bindparams(listed, installation=str(installation))
    return list(connection.scalars(statement))


def _ids(connection: sa.Connection, condition: str, **values: object) -> list[str]:
    query = f"SELECT workflow_uuid FROM {_table(connection)} WHERE {condition} LIMIT {BATCH}"
    return list(connection.scalars(sa.text(query), values))


def _table(connection: sa.Connection) -> str:
    return "workflow_status" if connection.dialect.name == "sqlite" else "dbos.workflow_status"
