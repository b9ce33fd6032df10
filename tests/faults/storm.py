"""Every kind of fault at once, against real servers, while pull requests come and go.

The seed decides what happens and in which order. The exact moments are the machine's.
"""

import asyncio
import random
import sqlite3
import time
from collections import Counter
from contextlib import AsyncExitStack, closing, contextmanager
from itertools import cycle, islice

from bot.demo.github import StandIn
from tests.failing import server_for
from tests.faults.stories import STORIES, Story
from tests.harness.jobs import FILES
from tests.harness.quick_server import ImpatientServer
from tests.postgres import outage

DISRUPTIONS = ("sigkill", "sigterm", "suspension", "database", "sigkill")
# Whatever the dice say, each of these happens at least once.
CERTAIN_FAULTS = (
    ("lost", "POST", "/comments$"),
    ("lost_error", "POST", "/check-runs$"),
    ("lost", "PATCH", "/check-runs/"),
    ("lost", "POST", "/rerun-failed-jobs$"),
    ("error", "POST", "/rerun-failed-jobs$"),
    ("error", "POST", "/comments$"),
    ("hang", "GET", "/jobs$"),
    ("primary", "GET", "/pulls/"),
    ("secondary", "POST", "/check-runs$"),
    ("expired", "GET", "/comments$"),
    ("cut", None, "/logs/"),
    ("trickle", None, "/logs/"),
)
FAULT_RATE = 0.04
SETTINGS = {
    "GITHUB_TIMEOUT_SECONDS": 2,
    "REDELIVERY_INTERVAL_SECONDS": 1,
    "REPLICA_TIMEOUT_SECONDS": 3,
    "SHUTDOWN_TIMEOUT_SECONDS": 3,
}


class Storm:
    """An async context manager. Without a PostgreSQL URL there is one server, on SQLite."""

    def __init__(self, folder, seed, postgres_url=None, accounts=2, server_type=ImpatientServer):
        self._server_type = server_type
        self._names = ["org0/site", *(f"org{n}/shop" for n in range(accounts))]
        self.stories = []
        self.happened = Counter()
        self._folder, self._seed, self._postgres_url = folder, seed, postgres_url
        self._random = random.Random(seed)
        self._up = []
        self._pending = set()

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            self.github = await stack.enter_async_context(StandIn(limits=False))
            self.github.app.permissions["actions"] = "write"
            files = {**FILES, ".github/whyred.yml": "retry: true"}
            self._repositories = [self.github.repository(name, files=files) for name in self._names]
            database = {"DATABASE_URL": self._postgres_url} if self._postgres_url else {}
            self.servers = [
                server_for(
                    self.github, self._folder / name, self._server_type, **SETTINGS, **database
                )
                for name in ("ab" if database else "a")
            ]
            for server in self.servers:
                await self._start(server)
                stack.push_async_callback(server.kill)
            stack.push_async_callback(self._cancel_pending)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    async def rage(self, waves, pulls_per_wave):
        """Each wave opens pull requests, and is disrupted while the server works on them."""
        for kind, method, path in CERTAIN_FAULTS:
            self.github.faults.add(kind, method, path, seconds=3 if kind == "hang" else 1)
        self.github.faults.randomly(seed=self._seed, rate=FAULT_RATE)
        # The first story has 55 jobs, and is told once in a hundred.
        plots = cycle(
            [STORIES[0], *islice(cycle(self._random.sample(STORIES[1:], len(STORIES) - 1)), 99)]
        )
        disruptions = cycle(self._random.sample(DISRUPTIONS, len(DISRUPTIONS)))
        for _ in range(waves):
            enough = len(self.github.requests) + self._random.randint(1, 12 * pulls_per_wave)
            for _ in range(pulls_per_wave):
                self._begin(next(plots))
            await self.github.until(lambda n=enough: len(self.github.requests) >= n, seconds=900)
            disruption = next(disruptions)
            await getattr(self, f"_{disruption}")(self._random.choice(self.servers))
            self.happened[disruption] += 1
        await self._all_sent()
        self.github.faults.clear()
        self.happened += self.github.faults.injected
        self.happened["retries"] = sum(len(story.retried) for story in self.stories)

    async def settle(self, *, wait_for_delayed, seconds=150):
        """The problems that are left when the work is done; none, if all is well."""
        server, deadline = self.servers[0], time.monotonic() + seconds
        while True:
            undelivered = self._undelivered()
            await server.idle(delayed=wait_for_delayed, seconds=seconds)
            problems = [
                *undelivered,
                *(problem for story in self.stories for problem in story.problems()),
            ]
            if failed := (await server.metrics())["whyred_failed_tasks"]:
                problems.append(f"{failed:g} tasks failed for good")
            if not problems or time.monotonic() > deadline:
                return problems
            await asyncio.sleep(0.3)

    async def writes_in_calm(self):
        """What publishing everything again changes; nothing, if the storm left the right reports."""
        before = len(self.github.requests)
        for repository in self._repositories:
            for run in repository.runs.values():
                assert await self.github.deliver(self.github.events.workflow_run(run)) == 202
        await self.servers[0].idle(delayed=False, seconds=1800)
        return [
            f"{each.method} {each.path}" for each in self.github.requests[before:] if each.is_write
        ]

    def _begin(self, plot):
        repository = self._random.choice(self._repositories)
        pull = repository.open_pull(fork=self._random.random() < 0.3)
        self.stories.append(Story(self.github, pull, self._send))
        self._spawn(plot(self.stories[-1]))

    def _send(self, event):
        """Like GitHub, it never tries again by itself."""

        async def later(seconds, turn):
            await asyncio.sleep(seconds)
            await self.github.deliver(
                event, url=self._up[turn % len(self._up)].webhook_url if self._up else None
            )

        dice = random.Random(f"{self._seed}/{self.happened['deliveries']}")
        for _ in range(dice.choice((1, 1, 2))):
            self.happened["deliveries"] += 1
            self._spawn(later(dice.uniform(0, 1.5), dice.randrange(2)))

    def _undelivered(self):
        deliveries = self.github.webhooks.deliveries
        missed = {each.event.guid for each in deliveries} - {
            each.event.guid for each in deliveries if each.succeeded
        }
        return [f"delivery {guid} never arrived" for guid in missed]

    async def _sigkill(self, server):
        self._route(away_from=server)
        await server.kill()
        if self._random.random() < 0.5:
            server.settings["PORT"] = 0
            server.spawn()
            await asyncio.sleep(self._random.uniform(0.5, 2.5))
            await server.kill()
            self.happened["sigkill while starting"] += 1
        await self._start(server)

    async def _sigterm(self, server):
        self._route(away_from=server)
        assert await server.stop() == 0
        await self._start(server)

    async def _suspension(self, _server):
        installation = self.stories[-1].pull.repo.installation
        installation.suspended = True
        self._send(self.github.events.installation(installation, "suspend"))
        await asyncio.sleep(self._random.uniform(1, 4))
        installation.suspended = False
        self._send(self.github.events.installation(installation, "unsuspend"))

    async def _database(self, server):
        event = self.github.events.pull_request(self.stories[-1].pull, "reopened")
        with (
            outage(self._postgres_url)
            if self._postgres_url
            else locked(server.folder / "whyred.db")
        ):
            # 0 is GitHub's own time-out, which a loaded machine can reach first.
            assert await self.github.deliver(event, url=server.webhook_url) in (503, 0)
            await asyncio.sleep(self._random.uniform(0, 2))

    async def _start(self, server):
        # A new port: another test may have been given the old one meanwhile.
        server.settings["PORT"] = 0
        await server.start()
        self._up.append(server)
        self._route()

    def _route(self, away_from=None):
        self._up = [server for server in self._up if server is not away_from]
        self.github.webhook_url = self._up[0].webhook_url if self._up else None

    def _spawn(self, work):
        self._pending.add(asyncio.create_task(work))

    async def _all_sent(self):
        while self._pending:
            waited_for = set(self._pending)
            await asyncio.gather(*waited_for)
            self._pending -= waited_for

    async def _cancel_pending(self):
        for task in self._pending:
            task.cancel()
        await asyncio.gather(*self._pending, return_exceptions=True)


@contextmanager
def locked(path):
    """SQLite's way of going away."""
    with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        yield
