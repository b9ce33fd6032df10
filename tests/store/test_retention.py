import time

import pytest
import sqlalchemy as sa

from bot.server.store import retention, tables
from bot.server.store.repository import DatabaseStore
from bot.server.store.scope import RepositoryRemoved
from bot.server.store.turns import Turns
from bot.triage.records import Link
from tests.store.records import INSTALLATION, NEIGHBOUR, SHA, SHOP, run, save


def tables_in_use(database, repository=SHOP):
    with database.transaction() as connection:
        return {
            name
            for name, table in tables.metadata.tables.items()
            if "repository_id" in table.c
            and connection.scalar(sa.select(sa.exists().where(table.c.repository_id == repository)))
        }


async def fill(database, store):
    await save(store, run(1), run(2), run(3))
    await store.save_links([Link(run_id=1, pull=1, head_sha=SHA)])
    await store.save_comment(1, head_repository_id=1, branch="fix", red_sha=SHA, told=())
    await store.set_muted(1, 1, muted=True, writer=True)
    await store.admit_command(1, 1, costly=False)
    await Turns(database, SHOP, 30).begin("pull/1", publishes=True)


async def test_pruning_takes_what_is_old_but_leaves_a_mute(database, store, monkeypatch):
    monkeypatch.setattr(retention, "RUNS_PER_SWEEP", 2)
    await fill(database, store)
    everything = tables_in_use(database)
    await retention.prune(database, time.time() - 3600)
    assert tables_in_use(database) == everything

    await retention.prune(database, time.time() + 3600)
    assert tables_in_use(database) == {"mutes"}


async def test_pruning_does_not_restart_the_numbers_of_recent_turns(database):
    turns = Turns(database, SHOP, 30)
    await turns.end(await turns.begin("issue/1", publishes=False), finished=False)
    await retention.prune(database, time.time() - 3600)

    assert (await turns.begin("issue/1", publishes=False)).number == 2


async def test_pruning_leaves_the_mark_of_a_forgotten_run(database, store):
    await store.forget(1, [run(1)])
    await retention.prune(database, time.time() + 3600)

    assert [each.outcome for each in await store.attempts(1)] == ["forgotten"]


async def test_removal_takes_everything_and_lets_nothing_back_in(database, store):
    await fill(database, store)
    await save(DatabaseStore(database, NEIGHBOUR), run(1))

    assert await database.run(retention.remove, INSTALLATION, [SHOP]) == 1
    with pytest.raises(RepositoryRemoved):
        await save(store, run(1))
    assert tables_in_use(database) == set()
    assert tables_in_use(database, NEIGHBOUR) == {"runs", "jobs", "fingerprints"}


async def test_a_transferred_repository_outlives_its_old_installation(database, store):
    await save(store, run(1))
    assert await database.run(retention.register, 8, SHOP) == INSTALLATION
    await database.run(retention.move, 8, SHOP)
    await database.run(retention.remove, INSTALLATION, (), all_but=True)

    assert await store.runs_at(SHA)
