"""The real `whyred serve` as a child process, for the demo, the tests and the benchmarks.

    async with ServerProcess(folder, APP_ID=1, PRIVATE_KEY=key, WEBHOOK_SECRET="s") as server:
        ...  # post to server.webhook_url
        await server.idle()

It holds nothing of an event loop, so one loop may start it and others use it.
"""

import asyncio
import http.client
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from prometheus_client.parser import text_string_to_metric_families

from bot.server.settings import Settings

PATIENCE_SECONDS = 120
_POLL_SECONDS = 0.03
_DEFAULTS = {
    "PORT": 0,
    "RETRY_DELAY_SECONDS": 0.1,
    "REDELIVERY_INTERVAL_SECONDS": 0,
    "NO_PROXY": "*",
    "no_proxy": "*",
}


class ServerError(Exception):
    """The server ended or hung. The message ends with the last lines of its log."""


class ServerProcess:
    """A server process. Keyword arguments are its settings; it inherits none.

    It runs in `folder`, where its SQLite database and its log go. Unless told otherwise it takes a
    free port, retries quickly and asks for no redeliveries. Started again, it keeps port and data.
    """

    arguments: tuple[str, ...] = ("-m", "bot", "serve")
    """The arguments that Python is started with."""

    def __init__(self, folder: Path, **settings: object) -> None:
        self.folder = folder
        self.settings: dict[str, object] = {**_DEFAULTS, **settings}
        self.log_path = folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None

    async def __aenter__(self) -> Self:
        await self.start()
        return self

    async def __aexit__(self, error: object, *_: object) -> None:
        await (self.kill() if error else self.stop())

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.settings['PORT']}"

    @property
    def webhook_url(self) -> str:
        return f"{self.url}/webhook"

    @property
    def pid(self) -> int:
        return self._child.pid

    async def start(self) -> None:
        """Return once it is listening and working."""
        seen = len(self.logs())
        self.spawn()
        try:
            async for _ in self._until("start", PATIENCE_SECONDS):
                for line in self.logs()[seen:]:
                    if line["event"] == "listening":
                        self.settings["PORT"] = int(line["url"].rpartition(":")[2])
                        return
        except BaseException:
            await self.kill()
            raise

    def spawn(self) -> None:
        """Start it without waiting."""
        ours = {name.upper() for name in Settings.model_fields}
        environment = {
            name: value for name, value in os.environ.items() if name.upper() not in ours
        }
        environment |= {name: str(value) for name, value in self.settings.items()}
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log_path.open("ab") as log:
            self._process = subprocess.Popen(
                [sys.executable, *self.arguments],
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    async def stop(self) -> int:
        """Send SIGTERM, and return the exit status."""
        self._child.terminate()
        try:
            return await self.wait()
        finally:
            await self.kill()

    async def kill(self) -> None:
        self._child.kill()
        await self.wait()

    def send_signal(self, number: signal.Signals) -> None:
        self._child.send_signal(number)

    async def wait(self) -> int:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while (status := self._child.poll()) is None:
            if time.monotonic() > deadline:
                raise self._error("did not exit")
            await asyncio.sleep(_POLL_SECONDS)
        return status

    async def idle(self, *, delayed: bool = True, seconds: float = PATIENCE_SECONDS) -> None:
        """Wait until no task is waiting or running on any replica, nor `delayed` for later."""
        states = ("waiting", "running", "delayed") if delayed else ("waiting", "running")
        async for _ in self._until("become idle", seconds):
            now = await self.metrics()
            depths = (now.get(f'whyred_queue_depth{{state="{state}"}}') for state in states)
            if now["whyred_database_up"] and not any(depths):
                return

    async def metrics(self) -> dict[str, float]:
        """Return the samples by name, with sorted labels: `name{kind="analyse",outcome="done"}`."""
        samples = {}
        for family in text_string_to_metric_families(await asyncio.to_thread(self._scrape)):
            for sample in family.samples:
                labels = ",".join(
                    f'{name}="{value}"' for name, value in sorted(sample.labels.items())
                )
                samples[f"{sample.name}{{{labels}}}" if labels else sample.name] = sample.value
        return samples

    def log_text(self) -> str:
        return self.log_path.read_text("utf-8", "replace") if self.log_path.exists() else ""

    def logs(self) -> list[dict[str, Any]]:
        """Return the lines of JSON that it has logged, over all its starts."""
        lines = []
        for line in self.log_text().splitlines():
            if line.startswith("{"):
                with suppress(ValueError):
                    lines.append(json.loads(line))
        return lines

    @property
    def _child(self) -> "subprocess.Popen[bytes]":
        if self._process is None:
            raise ServerError("the server was never started")
        return self._process

    def _scrape(self) -> str:
        address = self.url.removeprefix("http://")
        with closing(http.client.HTTPConnection(address, timeout=PATIENCE_SECONDS)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    async def _until(self, goal: str, seconds: float) -> AsyncIterator[None]:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if (status := self._child.poll()) is not None:
                raise self._error(f"exited with status {status}")
            yield
            await asyncio.sleep(_POLL_SECONDS)
        raise self._error(f"did not {goal} in {seconds:g} s")

    def _error(self, what: str) -> ServerError:
        return ServerError("\n".join([f"the server {what}:", *self.log_text().splitlines()[-15:]]))
