"""`whyred serve`: run the GitHub App until SIGTERM or Ctrl-C."""

import argparse
import asyncio
import gc
import logging
import os
import signal
import sys
from importlib.metadata import version
from types import FrameType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.server.delays import ServerDelays
    from bot.server.settings import Settings

CANNOT_START = 1
BAD_SETTINGS = 2
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Settings come from the environment and .env. APP_ID, WEBHOOK_SECRET and PRIVATE_KEY or "
        "PRIVATE_KEY_PATH are required; `whyred setup` writes them. Others include DATABASE_URL, "
        "GITHUB_API_URL, HOST, PORT, LOG_LEVEL and LOG_FORMAT: see docs/deployment.md."
    )


def run(args: argparse.Namespace) -> int:
    return serve()


def serve(delays: "ServerDelays | None" = None) -> int:
    """Run the server, and end the process when it stops. It returns only for bad settings."""
    # The handlers are set before the slow imports, so that a stop in the first second is as
    # orderly as a later one.
    stop = _StopRequest()
    # Start-up makes little garbage, and collecting during it would take a quarter of its time.
    gc.disable()
    from bot.server.settings import ServerSettingsError, Settings

    try:
        settings = Settings.load()
    except ServerSettingsError as error:
        print("whyred serve cannot start:", *error.problems, sep="\n  ", file=sys.stderr)
        print("Set these in the environment or .env, or run `whyred setup`.", file=sys.stderr)
        return BAD_SETTINGS
    # Keep new files private: an SQLite file will hold excerpts of private repositories' logs.
    os.umask(0o077)
    # While a log is diagnosed, the event loop waits this long for the interpreter after each of
    # its system calls. At the default of 5 ms, that adds up to seconds in a burst of deliveries.
    sys.setswitchinterval(0.001)
    status = asyncio.new_event_loop().run_until_complete(_serve(settings, delays, stop))
    # An ordinary exit joins every thread, and a thread that waits for an unreachable database
    # never ends.
    logging.shutdown()
    os._exit(status)


class _StopRequest:
    """Records whether a signal has asked the server to stop.

    The first signal lets the running tasks finish. A second ends the process at once, which loses
    no work either.
    """

    def __init__(self) -> None:
        self._is_requested = False
        for number in _STOP_SIGNALS:
            signal.signal(number, self._on_signal)

    async def wait(self) -> None:
        # Poll, because the loop's own signal handlers exist neither before it runs nor on Windows.
        while not self._is_requested:  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        if self._is_requested:
            os._exit(128 + number)
        self._is_requested = True


async def _serve(settings: "Settings", delays: "ServerDelays | None", stop: _StopRequest) -> int:
    import structlog

    from bot.server.delays import ServerDelays
    from bot.server.logs import configure_logs
    from bot.server.service import running
    from bot.server.store.database import DatabaseError
    from bot.server.web.app import CannotListen

    configure_logs(settings.log_level, settings.log_format)
    log = structlog.get_logger()
    try:
        async with running(settings, delays or ServerDelays()) as url:
            gc.freeze()
            gc.set_threshold(20_000)  # The default would collect many times during each task.
            gc.enable()
            log.info("listening", url=url, version=version("whyred"))
            await stop.wait()
            log.info("draining")
    except (DatabaseError, CannotListen) as error:
        log.critical("cannot start", reason=str(error))
        return CANNOT_START
    log.info("stopped")
    return 0
