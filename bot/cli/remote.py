"""`whyred diagnose URL`: the App's report on a run, job or pull request, without installing it."""

import asyncio
import json
import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import structlog

from bot.cli.diagnose import UNREADABLE, wants_colour
from bot.cli.remote_address import Address, AddressError, parse_address
from bot.cli.remote_reading import Found, NoLogYet, Reading
from bot.config import Config, LoadedConfig
from bot.diagnosis import Diagnosis
from bot.diagnosis.model import SCHEMA
from bot.github import BadCredentials, Client, Forbidden, GitHubError, NotFound, RateLimited
from bot.github.addresses import PUBLIC_API, is_web_address
from bot.report.comment import render_comment
from bot.report.phrases import UNREAD
from bot.report.single import render_markdown
from bot.report.terminal import render_text
from bot.report.terminal_report import render_head_text
from bot.report.text import counted, printable
from bot.store.records import JobRecord
from bot.work.scanner import Scanner
from bot.work.settings import read_settings

Output = Literal["text", "markdown", "json"]

_SET_A_TOKEN = "Set GITHUB_TOKEN, as with GITHUB_TOKEN=$(gh auth token)"
_NEEDS = "GITHUB_TOKEN must be able to read this repository's Actions, contents and pull requests"


def diagnose_url(url: str, *, output: Output, config: Config | None) -> int:
    """Print the report. `config` takes the place of the repository's own config."""
    # Not from .env: one that came with a checkout could send the token elsewhere.
    api_url = os.environ.get("GITHUB_API_URL", "").strip().rstrip("/") or PUBLIC_API
    token = (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip()
    if not is_web_address(api_url):
        return _complain("GITHUB_API_URL", "must look like https://HOST/api/v3")
    if not (token.isascii() and token.isprintable()):
        return _complain("GITHUB_TOKEN", "holds characters that no token has")
    # What comes before an @ may be a password.
    source = url.rpartition("@")[2] if "@" in url.partition("//")[2].partition("/")[0] else url
    try:
        address = parse_address(url, api_url)
        with _without_server_logs():
            found = asyncio.run(_report(address, Client(token, api_url), output, config))
    except (AddressError, NoLogYet) as error:
        return _complain(source, str(error))
    except GitHubError as error:
        return _complain(source, _explained(error, has_token=bool(token)))
    return _status(found, has_token=bool(token))


async def _report(
    address: Address, client: Client, output: Output, config: Config | None
) -> Found | JobRecord:
    with Scanner() as scanner:
        async with client:
            github = client.repository(address.repository)
            settings = LoadedConfig(config) if config else await read_settings(github)
            reading = Reading(github, scanner, settings, _say)
            found = await reading.find(address)
            if output == "json":
                _print_json(found, settings)
            elif isinstance(found, JobRecord):
                print(_render_alone(found, output))
            elif output == "markdown":
                print(render_comment(await reading.head(found)))
            else:
                print(render_head_text(await reading.head(found), colour=wants_colour()))
    return found


def _render_alone(job: JobRecord, output: Output) -> str:
    diagnosis = job.diagnosis or Diagnosis(verdict="unknown")
    if output == "markdown":
        return render_markdown(job.name, diagnosis)
    return render_text(job.name, diagnosis, colour=wants_colour())


def _print_json(found: Found | JobRecord, settings: LoadedConfig) -> None:
    if settings.problem:
        _say(f".github/whyred.yml has an error: {settings.problem}")
    if isinstance(found, JobRecord):
        diagnosed = [(found.url, found.diagnosis)]
    else:
        diagnosed = [(run.url, run.diagnosis) for run in found.runs]
        diagnosed += [(job.url, job.diagnosis) for run in found.runs for job in run.failed_jobs]
    for source, diagnosis in diagnosed:
        if diagnosis:
            print(json.dumps({"schema": SCHEMA, "source": source, **diagnosis.to_json()}))
    if not isinstance(found, JobRecord) and all(run.outcome != "failed" for run in found.runs):
        _say("No job has failed.")


def _status(found: Found | JobRecord, *, has_token: bool) -> int:
    jobs = [job for run in found.runs for job in run.jobs] if isinstance(found, Found) else []
    status = 0
    for job in jobs:
        # A job that lost its runner, or never got one, has no log, and its annotations say why.
        explained = job.unread == "missing" and job.diagnosis and job.diagnosis.findings
        if job.outcome == "failed" and job.unread and not explained:
            status = _complain(job.url, UNREAD[job.unread])
    if left := sum(job.outcome == "unanalysed" for job in jobs):
        status = _complain("limit", f"the logs of {counted(left, 'more failed job')} were not read")
    if any(job.unread == "download" for job in jobs):
        _say(
            f"{_NEEDS}."
            if has_token
            else f"GitHub gives out no log without a token. {_SET_A_TOKEN}"
        )
    return status


def _explained(error: GitHubError, *, has_token: bool) -> str:
    if isinstance(error, RateLimited):
        wait = f"GitHub's rate limit lifts in {counted(math.ceil(error.seconds / 60), 'minute')}"
        return wait if has_token else f"{wait}, and is higher with a token. {_SET_A_TOKEN}"
    if isinstance(error, BadCredentials) and has_token:
        return "GitHub does not accept GITHUB_TOKEN: it has expired, or is for another site"
    if isinstance(error, NotFound):
        return f"not found, or private. {_NEEDS if has_token else _SET_A_TOKEN}"
    if isinstance(error, Forbidden | BadCredentials):
        return f"GitHub refused: {error.reason}. {_NEEDS if has_token else _SET_A_TOKEN}"
    return str(error)


@contextmanager
def _without_server_logs() -> Iterator[None]:
    """The analysis logs for the server's operator, by default to standard output."""
    before = structlog.get_config()["logger_factory"]
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    try:
        yield
    finally:
        structlog.configure(logger_factory=before)


def _say(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr, flush=True)


def _complain(name: str, reason: str) -> int:
    _say(f"whyred: {name}: {reason}")
    return UNREADABLE
