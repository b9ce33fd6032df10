"""The stand-in, one repository on it, and the real client pointed at both."""

import asyncio
import time

import pytest

from bot.demo.github import StandIn
from bot.github import App, Patience
from bot.server.transport import direct_transport

QUICK = Patience(timeout=30, backoff=0.001)
TRANSPORTS = {"httpx": None, "aiohttp": direct_transport}


class SkippingClock:
    """A clock that jumps ahead instead of sleeping. Give the stand-in and the client the same one."""

    def __init__(self):
        self.sleeps = []

    def __call__(self):
        return time.time() + sum(self.sleeps)

    async def sleep(self, seconds):
        if seconds:
            self.sleeps.append(seconds)
        await asyncio.sleep(0)

    def patience(self, **options):
        return Patience(clock=self, sleep=self.sleep, **{"timeout": 30} | options)


def connect(github, **options):
    return App(
        github.app.id, github.app.private_key, github.api_url, **{"patience": QUICK} | options
    )


def client_for(app, repo):
    return app.repository(repo.installation.id, repo.id, repo.full_name)


async def download(repository, job_id, **options):
    async def read(log):
        return b"".join([chunk async for chunk in log])

    return await repository.job_log(job_id, read, **options)


def sent(github, method, ending=""):
    return [r for r in github.requests if r.method == method and r.path.endswith(ending)]


@pytest.fixture
def clock():
    return SkippingClock()


@pytest.fixture
async def github(clock):
    async with StandIn(clock=clock) as github:
        yield github


@pytest.fixture
def repo(github):
    return github.repository("octo/shop", files={"shop/tax.py": "RATES = {}\n"})


@pytest.fixture
def calls():
    return []


@pytest.fixture(params=TRANSPORTS)
def transport(request, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    return TRANSPORTS[request.param]


@pytest.fixture
async def app(github, calls, transport, clock):
    options = {"observer": calls.append, "transport": transport, "patience": clock.patience()}
    async with connect(github, **options) as app:
        yield app


@pytest.fixture
def repository(app, repo):
    return client_for(app, repo)
