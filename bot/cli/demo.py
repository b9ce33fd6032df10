"""`whyred demo`: replay a failed run through the real server, and show what GitHub would get."""

import argparse
import asyncio
import signal
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from bot.cli.sources import logs_in
from bot.cli.stderr import say
from bot.demo.display import print_replay_result
from bot.demo.replay import replay
from bot.demo.samples import SAMPLES
from bot.demo.scenario import Scenario
from bot.demo.user_logs import UserLogs
from bot.diagnosis import DiagnosisError
from bot.server.process import ServerError

SERVER_FAILED = 1
BAD_INPUT = 2


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="*",
        metavar="LOG",
        help="your own logs, each replayed as a failed job: plain, .gz, a run's .zip, or -",
    )
    parser.add_argument(
        "--sample",
        choices=(*SAMPLES, "trends"),
        help="rename (the default): a rename leaves two uses behind, and a script is misspelt; "
        "change: one line breaks 14 tests, and a file needs formatting; "
        "vmap: a torch traceback; matrix: six jobs with one cause, beside a "
        "failure that main has too; also-on-main: that failure alone; timeout; unclear; "
        "trends: what whyred trends says of two weeks of runs",
    )
    parser.add_argument(
        "--format",
        choices=("text", "markdown"),
        default="text",
        help="markdown prints the comment exactly as it was posted, and nothing else",
    )
    parser.add_argument("--html", type=Path, metavar="FILE", help="with trends: write its page")
    parser.epilog = "It needs no account, network or settings, and leaves nothing behind."


def run(args: argparse.Namespace) -> int:
    if args.logs and args.sample:
        say("whyred demo: give either logs or --sample, not both")
        return BAD_INPUT
    if args.sample == "trends":
        from bot.cli.demo_trends import show_sample_trends

        return show_sample_trends(args.format, args.html)
    if args.html:
        say("whyred demo: --html is for --sample trends")
        return BAD_INPUT
    # Treat SIGTERM like Ctrl-C, so that it too stops the server and removes its folder.
    # A script's background job starts with SIGINT ignored, so that handler is set as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    with tempfile.TemporaryDirectory(prefix="whyred-demo-") as name:
        folder = Path(name)
        if args.logs:
            scenario = _scenario_from_logs(args.logs, folder)
        else:
            scenario = SAMPLES[args.sample or "rename"]()
        if scenario is None:
            return BAD_INPUT
        try:
            result = asyncio.run(replay(scenario, folder, say))
        except ServerError as error:
            print(f"whyred demo: {error}", file=sys.stderr)
            return SERVER_FAILED
    if args.format == "text":
        print_replay_result(result)
    elif result.comment:
        print(result.comment)
    return 0


def _scenario_from_logs(sources: Sequence[str], folder: Path) -> Scenario | None:
    """Return a scenario that replays the logs, or None if any of them cannot be read."""
    user_logs = UserLogs(folder)
    all_read = True
    for source in sources:
        try:
            for log in logs_in(source):
                user_logs.add(log.name, log.chunks, may_have_passed=log.is_one_of_several)
        except (OSError, DiagnosisError) as error:
            say(f"whyred demo: {source}: {getattr(error, 'strerror', None) or error}")
            all_read = False
    for name in user_logs.assumed_failed:
        say(f"Note: {name} does not show a failure; it is replayed as a failed job all the same")
    return user_logs.scenario() if all_read else None
