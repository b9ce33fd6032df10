import pytest

from bot.server.store.repository import DatabaseStore
from tests.store.records import SHOP, database_at


@pytest.fixture
def database(database_url):
    """Of each kind in turn, with two repositories of one installation."""
    with database_at(database_url) as database:
        yield database


@pytest.fixture
def store(database):
    return DatabaseStore(database, SHOP)
