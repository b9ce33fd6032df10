"""What replicas know of each other: which are alive, and when each chore was last done."""

import sqlalchemy as sa

from bot.server.store.database import clock, metadata, upsert

replicas = sa.Table(
    "replicas",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("seen_at", sa.Double, nullable=False),
)
chores = sa.Table(
    "chores",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("started_at", sa.Double, nullable=False),
    sa.Column("done_up_to", sa.Double),
)


def beat(connection: sa.Connection, replica: str) -> None:
    upsert(connection, replicas, {"id": replica, "seen_at": clock(connection)})


def leave(connection: sa.Connection, replica: str) -> None:
    connection.execute(replicas.delete().where(replicas.c.id == replica))


def alive(connection: sa.Connection, timeout: float) -> set[str]:
    """Return the replicas heard from in the last `timeout` seconds."""
    query = sa.select(replicas.c.id).where(replicas.c.seen_at >= clock(connection) - timeout)
    return set(connection.scalars(query))


def prune(connection: sa.Connection, before: float) -> None:
    connection.execute(replicas.delete().where(replicas.c.seen_at < before))


def claim_chore(connection: sa.Connection, name: str, interval: float) -> bool:
    """Return True to one caller in each `interval`, which is then to do the chore."""
    now = clock(connection)
    is_due = chores.c.started_at <= now - interval
    return upsert(connection, chores, {"name": name, "started_at": now}, where=is_due)


def chore_progress(connection: sa.Connection, name: str) -> float | None:
    """Return the time up to which the chore is known to be done."""
    query = sa.select(chores.c.done_up_to).where(chores.c.name == name)
    progress: float | None = connection.scalar(query)
    return progress


def save_chore_progress(connection: sa.Connection, name: str, done_up_to: float) -> None:
    connection.execute(chores.update().where(chores.c.name == name).values(done_up_to=done_up_to))
