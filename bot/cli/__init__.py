"""The `whyred` command.

Each subcommand is a module with `configure(parser)` and `run(args) -> int`. It is imported only
when it is chosen, so that `diagnose` never loads the server's dependencies. argparse is used
instead of click for the same reason: start-up is most of the time that a small log takes.
"""

import argparse
import atexit
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import TextIO

from bot.cli.inert import inert_json, inert_stream, inert_text

COMMANDS = {
    "diagnose": "find the root error in saved logs, or in a run, job or pull request on GitHub",
    "trends": "rank what has kept a repository's CI red",
    "demo": "replay a failed run through the real server against a stand-in GitHub",
    "action": "report on the event of the GitHub Actions job that runs it",
    "setup": "register the GitHub App, or with --action write the workflow file",
    "doctor": "check the key, permissions, events, webhook address and database",
    "serve": "run the GitHub App",
    "failed": "list the tasks that failed for good, or run them again",
}
INTERRUPTED = 130
PIPE_CLOSED = 141


def program() -> int:
    """Run `main` as the whole process, which lets `diagnose` skip the interpreter's clean-up."""
    status = main()
    if status == 0 and sys.argv[1:2] == ["diagnose"]:
        # All output has been written. Freeing every object would add a tenth to a small log's time.
        atexit.register(os._exit, status)
    return status


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    with redirect_stderr(inert_stream(sys.stderr)):
        if arguments and arguments[0] in COMMANDS:
            return _run_command(arguments[0], arguments[1:])
        return _print_overview(arguments)


def _run_command(name: str, arguments: list[str]) -> int:
    # Imports create long-lived objects and no garbage, so collecting during them only costs time.
    gc.disable()
    command = importlib.import_module(f"bot.cli.{name}")
    gc.freeze()
    gc.enable()
    if name == "diagnose":
        # A diagnosis creates many small objects and hardly any cycles, so collect less often.
        gc.set_threshold(50_000)
    parser = argparse.ArgumentParser(prog=f"whyred {name}", description=COMMANDS[name])
    command.configure(parser)
    try:
        args = parser.parse_intermixed_args(arguments)
        with redirect_stdout(_stdout_for(name, args)):
            status: int = command.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has closed the pipe. Redirect the output, or Python would
        # report the same error when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    return status


def _stdout_for(name: str, args: argparse.Namespace) -> TextIO:
    """Return standard output, filtered so that an Actions runner finds no commands in it."""
    if name == "action":
        # The Action sends commands to the runner on purpose, and prints no text from a log.
        return sys.stdout
    is_json = getattr(args, "format", None) == "json"
    return inert_stream(sys.stdout, inert_json if is_json else inert_text)


def _print_overview(arguments: list[str]) -> int:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(prog="whyred", description="Why is this pull request red?")
    parser.add_argument("--version", action="version", version=f"whyred {version('whyred')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(arguments)
    parser.print_help(sys.stderr)
    return 2
