"""What every test gets: seeded properties, databases, the harness, and no way off loopback."""

import ipaddress
import os
import sys

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.harness.fixtures"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def _stay_on_loopback(event, args):
    """Sees this process only; the servers that tests start are given loopback addresses."""
    if event == "socket.getaddrinfo":
        host = args[0]
    elif event == "socket.connect" and isinstance(args[1], tuple):
        host = args[1][0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host
    if host in (None, "", "localhost"):
        return
    try:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = False
    if not is_local:
        pytest.fail(f"tests must stay on loopback, but one reached for {host}")


sys.addaudithook(_stay_on_loopback)


@pytest.fixture
def postgres_url():
    """A new, empty PostgreSQL database."""
    server = os.environ.get("TEST_POSTGRES_URL")
    if not server:
        pytest.skip("needs PostgreSQL: set TEST_POSTGRES_URL, or use `.ci/postgres run make test`")
    from tests.postgres import fresh_database

    with fresh_database(server) as url:
        yield url


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """A new, empty database of each kind in turn."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path / 'whyred.db'}"


@pytest.fixture
async def github():
    """A stand-in GitHub of the test's own."""
    from bot.demo.github import StandIn

    async with StandIn() as github:
        yield github
