from contextlib import closing

import pytest

from bot.server.store import retention
from bot.server.store.database import Database
from bot.server.store.migrate import migrate
from bot.server.store.pulls import Pulls
from bot.server.store.runs import Runs
from tests.store.records import INSTALLATION, NEIGHBOUR, SHOP


@pytest.fixture
def database(database_url):
    """Of each kind in turn, with two repositories of one installation."""
    with closing(Database(database_url)) as database:
        migrate(database)
        with database.transaction() as connection:
            for repository in (SHOP, NEIGHBOUR):
                retention.register(connection, INSTALLATION, repository)
        yield database


@pytest.fixture
def runs(database):
    return Runs(database, SHOP)


@pytest.fixture
def pulls(database):
    return Pulls(database, SHOP)
