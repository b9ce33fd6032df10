"""The real server, queue and database against the stand-in GitHub.

One server serves every test of a process; each test gets an installation and a repository of its
own. A module that uses `shop` sets `pytestmark = ON_SERVER`.
"""

import itertools

import pytest_asyncio

_numbers = itertools.count(1)


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def served(tmp_path_factory):
    """The stand-in, and the server that is its App."""
    from bot.demo.github import StandIn
    from tests.harness.quick_server import HeldServer

    async with StandIn() as github:
        folder = tmp_path_factory.mktemp("server")
        async with HeldServer(folder, **github.environment(), LOG_LEVEL="debug") as server:
            github.webhook_url = server.webhook_url
            yield github, server


@pytest_asyncio.fixture(loop_scope="session")
async def shop(served):
    """A new repository. The test fails if any of its work crashed or failed for good."""
    from tests.harness.project import Project

    github, server = served
    project = Project(github, server, f"octo{next(_numbers)}/shop")
    yield project
    github.faults.clear()
    assert project.errors() == []
