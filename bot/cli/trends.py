"""`whyred trends`: what keeps a repository's CI red."""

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
    in_words,
    without_server_logs,
)
from bot.cli.formats import wants_colour
from bot.cli.remote_address import AddressError, parse_repository
from bot.cli.stderr import refuse
from bot.github import Client, GitHubError
from bot.github.environment import BadVariable, token_and_api
from bot.report.text import counted
from bot.trends import DAYS, Trends, gather, render_html, render_json, render_markdown, render_text
from bot.trends.gather import Progress

MOST_DAYS = 400
"""The longest that GitHub can be told to keep logs."""
LINE_SECONDS = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("repository", metavar="OWNER/REPO", help="or the repository's address")
    parser.add_argument(
        "--days", type=_days, default=DAYS, metavar="N", help=f"how far back (default: {DAYS})"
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
        trends = asyncio.run(read(Client(token, api_url), name, args.days, cache))
    except GitHubError as error:
        return refuse(source, in_words(error, has_token=True))
    return show(trends, args.format, args.html)


async def read(client: Client, name: str, days: int, cache: Path | None) -> Trends:
    with without_server_logs(), _progress() as tell:
        async with client:
            github = client.repository(name)
            return await gather(github, days=days, cache=cache, progress=tell)


def show(trends: Trends, output: str, page: Path | None) -> int:
    """The page comes first, because the reader of the rest may leave early."""
    status = 0
    if page:
        try:
            page.write_text(render_html(trends), encoding="utf-8", errors="replace")
        except OSError as error:
            status = refuse(str(page), error.strerror or str(error))
    if output == "text":
        print(render_text(trends, colour=wants_colour()))
    else:
        print((render_json if output == "json" else render_markdown)(trends))
    return status


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal. Anywhere else, a line now and then."""
    console, said_at = Console(stderr=True), -float("inf")
    columns = progress.TextColumn("{task.description}"), progress.BarColumn()
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task("Listing runs", total=None)

    def tell(done: int, total: int | None) -> None:
        nonlocal said_at
        words = f"Listing runs: {done:,}"
        if total is not None:
            words = f"Read {done:,} of {counted(total, 'run')}"
        if console.is_interactive:
            bar.update(task, description=words, completed=done, total=total)
        elif done == total or time.monotonic() > said_at + LINE_SECONDS:
            said_at = time.monotonic()
            print(words if done > 1 or total else "Listing runs", file=sys.stderr, flush=True)

    if not console.is_interactive:
        yield tell
        return
    with bar:
        yield tell


def _days(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= MOST_DAYS):
        raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {MOST_DAYS}")
    return int(text)
