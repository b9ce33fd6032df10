import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from bot.server.store import retention, tables
from bot.server.store.runs import Runs
from bot.server.store.scope import RepositoryRemoved
from bot.server.store.turns import Turns
from bot.triage.records import Link
from bot.work.handlers import Handlers
from tests.store.records import INSTALLATION, NEIGHBOUR, SHA, SHOP, run, save


def tables_in_use(database, repository=SHOP):
    with database.transaction() as connection:
        return {
            name
            for name, table in tables.metadata.tables.items()
            if "repository_id" in table.c
            and connection.scalar(sa.select(sa.exists().where(table.c.repository_id == repository)))
        }


async def fill(database, runs, pulls):
    await save(runs, run(1), run(2), run(3))
    await runs.link([Link(run_id=1, pull=1, head_sha=SHA)])
    await pulls.commented(1, head_repository_id=1, branch="fix", red_sha=SHA, told=())
    await pulls.choose(1, 1, muted=True, writer=True)
    await pulls.admit(1, 1, costly=False)
    await Turns(database, SHOP, 30).begin(["pull/1"], numbered=True)


async def prune(database, before):
    with closing(Handlers(github=None, database=database)) as handlers:
        await handlers.prune(datetime.fromtimestamp(before, UTC))


async def test_pruning_takes_what_is_old_but_leaves_a_mute(database, runs, pulls, monkeypatch):
    monkeypatch.setattr(retention, "RUNS_PER_SWEEP", 2)
    await fill(database, runs, pulls)
    everything = tables_in_use(database)
    await prune(database, time.time() - 3600)
    assert tables_in_use(database) == everything

    await prune(database, time.time() + 3600)
    assert tables_in_use(database) == {"mutes"}


async def test_pruning_leaves_the_mark_of_a_forgotten_run(database, runs, pulls):
    await pulls.forget(1, [run(1)])
    await prune(database, time.time() + 3600)

    assert [each.outcome for each in await runs.attempts(1)] == ["forgotten"]


async def test_removal_takes_everything_and_lets_nothing_back_in(database, runs, pulls):
    await fill(database, runs, pulls)
    await save(Runs(database, NEIGHBOUR), run(1))

    assert await database.run(retention.remove, INSTALLATION, [SHOP]) == 1
    with pytest.raises(RepositoryRemoved):
        await save(runs, run(1))
    assert tables_in_use(database) == set()
    assert tables_in_use(database, NEIGHBOUR) == {"runs", "jobs", "fingerprints"}


async def test_a_transferred_repository_outlives_its_old_installation(database, runs):
    await save(runs, run(1))
    assert await database.run(retention.register, 8, SHOP) == INSTALLATION
    await database.run(retention.move, 8, SHOP)
    await database.run(retention.remove, INSTALLATION, (), all_but=True)

    assert await runs.at(SHA)
