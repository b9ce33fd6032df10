"""`whyred setup`: register the GitHub App and write its credentials, or write the workflow."""

import argparse
import asyncio
import os
import sys
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from bot.report.text import printable

if TYPE_CHECKING:
    from bot.server.setup.choices import AppChoices
    from bot.server.setup.flow import SetupResult

CANNOT_START = 2


def configure(parser: argparse.ArgumentParser) -> None:
    action = parser.add_argument_group("as an Action, with no server")
    action.add_argument(
        "--action", action="store_true", help="only write .github/workflows/whyred.yml"
    )
    action.add_argument(
        "--uses",
        metavar="OWNER/REPO@REF",
        help="where whyred is on GitHub (default: this copy's home, at its last pushed commit)",
    )
    page = parser.add_argument_group("answers to fill in on the page")
    page.add_argument(
        "--webhook-url", default="", metavar="URL", help="where GitHub will reach `whyred serve`"
    )
    page.add_argument("--org", default="", metavar="LOGIN", help="the organisation to own the App")
    page.add_argument("--name", default="", help="the App's name, which must be unique on GitHub")
    page.add_argument(
        "--github-url",
        default="",
        metavar="URL",
        help="an Enterprise Server (default: the site of GITHUB_API_URL, or github.com)",
    )
    page.add_argument("--public", action="store_true", help="let other accounts install the App")
    parser.add_argument(
        "--env-file",
        type=Path,
        default=Path(".env"),
        metavar="FILE",
        help="a new file for the credentials (default: .env)",
    )
    parser.add_argument(
        "--port", type=int, default=0, help="the page's port on 127.0.0.1 (default: any free one)"
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def run(args: argparse.Namespace) -> int:
    if args.action or args.uses:
        return _write_workflow(args.uses)
    return _register(args)


def _write_workflow(uses: str | None) -> int:
    from bot.action.workflow import WorkflowError, write_workflow

    try:
        print(*map(printable, write_workflow(Path.cwd(), uses)), sep="\n")
    except (WorkflowError, OSError) as error:
        return _refuse(str(error))
    return 0


def _register(args: argparse.Namespace) -> int:
    from bot.github.addresses import PUBLIC_API, is_web_address
    from bot.server.setup.choices import AppChoices
    from bot.server.setup.env_file import why_unwritable

    api_url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or PUBLIC_API
    if not is_web_address(api_url):
        return _refuse("GITHUB_API_URL must look like https://HOST/api/v3")
    if problem := why_unwritable(args.env_file):
        return _refuse(problem)
    defaults = AppChoices(
        api_url=api_url,
        site=args.github_url,
        webhook_url=args.webhook_url,
        organisation=args.org,
        name=args.name,
        public=args.public,
    )
    try:
        outcome = asyncio.run(_serve_until_registered(defaults, args))
    except (OSError, OverflowError) as error:
        return _refuse(f"cannot listen on port {args.port}: {error}")
    lines = [
        f"Registered {outcome.app.name} (App {outcome.app.id}); "
        f"credentials in {outcome.credentials_path}.",
        *outcome.remarks,
        "",
        "  1. Start the server:  whyred serve",
        f"  2. Install the App:   {outcome.app.install_url}",
        "  3. Check it all:      whyred doctor",
    ]
    print(*map(printable, lines), sep="\n")
    return 0


async def _serve_until_registered(
    defaults: "AppChoices", args: argparse.Namespace
) -> "SetupResult":
    from bot.server.setup.flow import SetupFlow

    flow = SetupFlow(defaults, args.env_file)
    async with flow.serving(args.port):
        print(f"Open {flow.url} to register the App. Ctrl-C gives up.", flush=True)
        if not args.no_browser and _has_desktop():
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[flow.url], daemon=True).start()
        return await flow.outcome


def _has_desktop() -> bool:
    """Tell whether there is a desktop. Without one, `webbrowser` would start a text browser."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, displays))


def _refuse(problem: str) -> int:
    print(printable(f"whyred setup: {problem}"), file=sys.stderr)
    return CANNOT_START
