"""`whyred diagnose URL`: the App's report on a run, job or pull request, without installing it."""

import asyncio
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from bot.cli.credentials import (
    NEEDS,
    SET_A_TOKEN,
    in_words,
    without_server_logs,
)
from bot.cli.diagnose import refuse, wants_colour
from bot.cli.formats import rendered
from bot.cli.remote_address import Address, AddressError, parse_address
from bot.cli.remote_reading import Narrator, NoLogYet, find
from bot.cli.stderr import say
from bot.config import Config, LoadedConfig
from bot.diagnosis import Diagnosis
from bot.diagnosis.model import SCHEMA
from bot.github import Client, GitHubError
from bot.github.environment import BadVariable, token_and_api
from bot.report.compose.commit import build_report
from bot.report.compose.log import build_log_report
from bot.report.grouping import is_red
from bot.report.state import UNREAD_MESSAGES, CommitState, Explanation
from bot.report.text import counted
from bot.triage.context import Context, ProcessState
from bot.triage.fetch.scanner import Scanner
from bot.triage.load.report import load_report
from bot.triage.memory_store import MemoryStore
from bot.triage.records import JobRecord
from bot.triage.state.survey import Survey

if TYPE_CHECKING:
    from bot.cli.explaining import Model

Output = Literal["text", "markdown", "json", "agent"]
Said = dict[str, Mapping[str, Explanation]]
"""A model's explanations, by the job's address."""


def diagnose_url(
    url: str, *, output: Output, config: Config | None, model: "Model | None" = None
) -> int:
    """Print the report. `config` takes the place of the repository's own config."""
    try:
        token, api_url = token_and_api(os.environ)
    except BadVariable as error:
        return refuse(*error.args)
    # What comes before an @ may be a password.
    source = url.rpartition("@")[2] if "@" in url.partition("//")[2].partition("/")[0] else url
    try:
        address = parse_address(url, api_url)
        with without_server_logs():
            found = asyncio.run(_report(address, Client(token, api_url), output, config, model))
    except (AddressError, NoLogYet) as error:
        return refuse(source, str(error))
    except GitHubError as error:
        return refuse(source, in_words(error, has_token=bool(token)))
    return _status(found, has_token=bool(token))


async def _report(
    address: Address, client: Client, output: Output, config: Config | None, model: "Model | None"
) -> Survey | JobRecord:
    with Scanner() as scanner:
        async with client:
            memory = MemoryStore()
            context = Context(
                github=client.repository(address.repository),
                store=memory,
                process=ProcessState(scanner),
                listener=Narrator(say),
                config=LoadedConfig(config) if config else None,
                tolerated_error=GitHubError,
            )
            # Read once, however long the logs take.
            context = replace(context, config=(settings := await context.settings()))
            found = await find(context, address)
            head = (
                (await load_report(context, found)).commit if isinstance(found, Survey) else found
            )
    said: Said = {}
    if model and isinstance(head, CommitState):
        head = await model.on_head(head)
        said = {job.url: job.explanations for run in head.runs for job in run.jobs}
    elif model and isinstance(head, JobRecord) and head.diagnosis:
        said = {head.url: await model.on_log(head.name, head.diagnosis, settings.config.redact)}
    if output == "json":
        _print_json(head, settings, said if model else None)
        return found
    if isinstance(head, JobRecord):
        report = build_log_report(
            head.name, head.diagnosis or Diagnosis(verdict="unknown"), said.get(head.url)
        )
    else:
        report = build_report(head)
    print(rendered(report, output, colour=wants_colour()))
    return found


def _print_json(found: CommitState | JobRecord, settings: LoadedConfig, said: Said | None) -> None:
    if settings.problem:
        say(f".github/whyred.yml has an error: {settings.problem}")
    if isinstance(found, JobRecord):
        diagnosed = [(found.url, found.diagnosis)]
    else:
        diagnosed = [(run.url, run.diagnosis) for run in found.runs]
        diagnosed += [(job.url, job.diagnosis) for run in found.runs for job in run.jobs]
    for source, diagnosis in diagnosed:
        if diagnosis:
            added = {}
            if said is not None:
                from bot.cli.explaining import as_json

                added = as_json(said.get(source, {}))
            print(json.dumps({"schema": SCHEMA, "source": source, **diagnosis.to_json(), **added}))
    if not isinstance(found, JobRecord) and not is_red(found):
        say("No job has failed.")


def _status(found: Survey | JobRecord, *, has_token: bool) -> int:
    jobs = [job for run in found.failures for job in run.jobs] if isinstance(found, Survey) else []
    status = 0
    for job in jobs:
        # A job that lost its runner, or never got one, has no log, and its annotations say why.
        explained = job.unread == "missing" and job.diagnosis and job.diagnosis.findings
        if job.outcome == "failed" and job.unread and not explained:
            status = refuse(job.url, UNREAD_MESSAGES[job.unread])
    if left := sum(job.outcome == "unanalysed" for job in jobs):
        status = refuse("limit", f"the logs of {counted(left, 'more failed job')} were not read")
    if any(job.unread == "download" for job in jobs):
        say(f"{NEEDS}." if has_token else f"GitHub gives out no log without a token. {SET_A_TOKEN}")
    return status
