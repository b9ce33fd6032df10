"""When a repository's data begins and ends."""

from collections.abc import Collection

import sqlalchemy as sa

from bot.server.store.database import Database, upsert
from bot.server.store.tables import (
    commands,
    links,
    model_calls,
    pulls,
    repositories,
    retries,
    runs,
    turns,
)

RUNS_PER_SWEEP = 200

_INSTALLATION = sa.select(repositories.c.installation_id).where(
    repositories.c.id == sa.bindparam("id")
)


def register(connection: sa.Connection, installation_id: int, repository_id: int) -> int:
    """Let a repository have data, and return the installation that its data belongs to."""
    known: int | None = connection.scalar(_INSTALLATION, {"id": repository_id})
    if known is None:
        row = {"id": repository_id, "installation_id": installation_id}
        upsert(connection, repositories, row, update=())
    return known or installation_id


def move(connection: sa.Connection, installation_id: int, repository_id: int) -> None:
    """Tie a transferred repository's data to its new installation."""
    moved = repositories.update().where(repositories.c.id == repository_id)
    connection.execute(moved.values(installation_id=installation_id))


def remove(
    connection: sa.Connection, installation_id: int, ids: Collection[int], all_but: bool = False
) -> int:
    """Delete all that is known of these repositories, or of all but these. Count them.

    A repository that has since moved to another installation is left alone.
    """
    chosen = repositories.delete().where(repositories.c.installation_id == installation_id)
    listed = repositories.c.id.in_(ids)
    return connection.execute(chosen.where(~listed if all_but else listed)).rowcount


async def prune(database: Database, before: float) -> None:
    """Delete what was stored before then, in transactions too short to hold up the webhook."""
    while await database.run(_prune_runs, before):
        pass
    await database.run(_prune_rest, before)


def _prune_runs(connection: sa.Connection, before: float) -> int:
    """Delete some of the runs stored before then, with their findings. Count them.

    The mark of a forgotten run stays, as its log may outlive the retention.
    """
    key = (runs.c.repository_id, runs.c.id, runs.c.attempt)
    old = sa.select(*key).where(runs.c.stored_at < before, runs.c.outcome != "forgotten")
    old = old.limit(RUNS_PER_SWEEP)
    return connection.execute(runs.delete().where(sa.tuple_(*key).in_(old))).rowcount


def _prune_rest(connection: sa.Connection, before: float) -> None:
    """Delete everything else that is that old, except mutes, which are people's choices."""
    linked = (runs.c.repository_id == links.c.repository_id) & (runs.c.id == links.c.run_id)
    connection.execute(links.delete().where(~sa.exists().where(linked)))
    times = (pulls.c.updated_at, turns.c.begun_at, commands.c.given_at)
    for column in (*times, model_calls.c.at, retries.c.at):
        connection.execute(sa.delete(column.table).where(column < before))
