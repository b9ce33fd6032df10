"""`whyred trends`: rank the failures that keep a repository's CI red."""

import argparse
import asyncio
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path
from rich import progress
from rich.console import Console

from bot.cli.credentials import (
    SET_A_TOKEN,
    github_error_message,
    without_server_logs,
)
from bot.cli.formats import wants_colour
from bot.cli.remote_address import AddressError, parse_repository
from bot.cli.stderr import refuse
from bot.github import GitHubError, TokenClient
from bot.github.environment import BadVariable, token_and_api
from bot.report.text import counted
from bot.trends import DAYS, Trends, gather, render_html, render_json, render_markdown, render_text
from bot.trends.gather import Progress

MAX_DAYS = 400
"""GitHub cannot be told to keep logs for longer than this."""
SECONDS_BETWEEN_PROGRESS_LINES = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("repository", metavar="OWNER/REPO", help="or the repository's address")
    parser.add_argument(
        "--days",
        type=_parse_days,
        default=DAYS,
        metavar="N",
        help=f"how far back (default: {DAYS})",
    )
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    parser.add_argument("--html", type=Path, metavar="FILE", help="also write a page with charts")
    parser.epilog = "It needs GITHUB_TOKEN or GH_TOKEN, and writes nothing to GitHub."


def run(args: argparse.Namespace) -> int:
    # What comes before an @ may be a password.
    source = args.repository.rpartition("@")[2]
    try:
        token, api_url = token_and_api(os.environ)
        name = parse_repository(args.repository, api_url)
    except BadVariable as error:
        return refuse(*error.args)
    except AddressError as error:
        return refuse(source, str(error))
    if not token:
        return refuse(source, f"GitHub gives out no log without a token. {SET_A_TOKEN}")
    if args.html and (args.html.is_dir() or not args.html.parent.is_dir()):
        return refuse(str(args.html), "--html must name a file in a folder that exists")
    cache = user_cache_path("whyred") / "trends"
    try:
        trends = asyncio.run(read_trends(TokenClient(token, api_url), name, args.days, cache))
    except GitHubError as error:
        return refuse(source, github_error_message(error, has_token=True))
    return print_trends(trends, args.format, args.html)


async def read_trends(client: TokenClient, name: str, days: int, cache: Path | None) -> Trends:
    with without_server_logs(), _progress_display() as report_progress:
        async with client:
            github = client.repository(name)
            return await gather(github, days=days, cache=cache, progress=report_progress)


def print_trends(trends: Trends, output_format: str, html_path: Path | None) -> int:
    """Write the HTML page if one is wanted, print the trends, and return the exit status.

    The page is written first, because the reader of standard output may close the pipe early.
    """
    status = 0
    if html_path:
        try:
            html_path.write_text(render_html(trends), encoding="utf-8", errors="replace")
        except OSError as error:
            status = refuse(str(html_path), error.strerror or str(error))
    if output_format == "text":
        print(render_text(trends, colour=wants_colour()))
    elif output_format == "json":
        print(render_json(trends))
    else:
        print(render_markdown(trends))
    return status


@contextmanager
def _progress_display() -> Iterator[Progress]:
    """Yield a callback that shows a progress bar on a terminal, and occasional lines elsewhere."""
    console = Console(stderr=True)
    last_printed_at = -float("inf")
    columns = progress.TextColumn("{task.description}"), progress.BarColumn()
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Listing runs", total=None)

    def report_progress(done: int, total: int | None) -> None:
        nonlocal last_printed_at
        message = f"Listing runs: {done:,}"
        if total is not None:
            message = f"Read {done:,} of {counted(total, 'run')}"
        if console.is_interactive:
            bar.update(task, description=message, completed=done, total=total)
        elif done == total or time.monotonic() > last_printed_at + SECONDS_BETWEEN_PROGRESS_LINES:
            last_printed_at = time.monotonic()
            print(message if done > 1 or total else "Listing runs", file=sys.stderr, flush=True)

    if not console.is_interactive:
        yield report_progress
        return
    with bar:
        yield report_progress


def _parse_days(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MAX_DAYS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {MAX_DAYS}")
    return int(text)
