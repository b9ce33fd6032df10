"""`whyred diagnose URL`: the App's report on a run, job or pull request, without installing it."""

import asyncio
import os
from dataclasses import replace
from typing import TYPE_CHECKING

from bot.cli.credentials import (
    SET_A_TOKEN,
    TOKEN_NEEDS_ACCESS,
    github_error_message,
    without_server_logs,
)
from bot.cli.printing import DiagnosedLog, OutputFormat, print_diagnoses
from bot.cli.remote_address import AddressError, GitHubAddress, parse_address
from bot.cli.remote_reading import NoLogYet, ProgressPrinter, analyse_address
from bot.cli.stderr import refuse, say
from bot.config import Config, LoadedConfig
from bot.diagnosis import Diagnosis
from bot.github import GitHubError, TokenClient
from bot.github.environment import BadVariable, token_and_api
from bot.report.state import UNREAD_MESSAGES, CommitState
from bot.report.text import counted
from bot.triage.context import Context, ProcessState
from bot.triage.fetch.scanner import Scanner
from bot.triage.load.report import load_report
from bot.triage.memory_store import MemoryStore
from bot.triage.records import JobRecord
from bot.triage.state.survey import Survey

if TYPE_CHECKING:
    from bot.cli.explaining import ExplanationModel


def diagnose_url(
    url: str,
    *,
    output_format: OutputFormat,
    config: Config | None,
    model: "ExplanationModel | None" = None,
) -> int:
    """Print the report on what `url` names, and return the exit status.

    `config` takes the place of the repository's own config.
    """
    try:
        token, api_url = token_and_api(os.environ)
    except BadVariable as error:
        return refuse(*error.args)
    source = _without_password(url)
    try:
        address = parse_address(url, api_url)
        with without_server_logs():
            client = TokenClient(token, api_url)
            survey = asyncio.run(_report(address, client, output_format, config, model))
    except (AddressError, NoLogYet) as error:
        return refuse(source, str(error))
    except GitHubError as error:
        return refuse(source, github_error_message(error, has_token=bool(token)))
    if survey is None:
        return 0
    return _complain_of_unread_logs(survey, has_token=bool(token))


def _without_password(url: str) -> str:
    """Return the address as it may be shown. What comes before an @ may be a password."""
    authority = url.partition("//")[2].partition("/")[0]
    return url.rpartition("@")[2] if "@" in authority else url


async def _report(
    address: GitHubAddress,
    client: TokenClient,
    output_format: OutputFormat,
    config: Config | None,
    model: "ExplanationModel | None",
) -> Survey | None:
    """Print the report. Return the survey behind it, or None for a job that did not fail."""
    with Scanner() as scanner:
        async with client:
            context = Context(
                github=client.repository(address.repository),
                store=MemoryStore(),
                process=ProcessState(scanner),
                listener=ProgressPrinter(say),
                config=LoadedConfig(config) if config else None,
                tolerated_error=GitHubError,
            )
            # The config is fixed here, so that it is read only once, however long the logs take.
            settings = await context.load_config()
            context = replace(context, config=settings)
            survey_or_job = await analyse_address(context, address)
            commit_or_job: CommitState | JobRecord
            if isinstance(survey_or_job, Survey):
                commit_or_job = (await load_report(context, survey_or_job)).commit
            else:
                commit_or_job = survey_or_job
    print_diagnoses(
        await _with_explanations(commit_or_job, model, settings.config),
        output_format,
        explained=model is not None,
        config_problem=settings.problem,
    )
    return survey_or_job if isinstance(survey_or_job, Survey) else None


async def _with_explanations(
    subject: CommitState | JobRecord, model: "ExplanationModel | None", config: Config
) -> CommitState | list[DiagnosedLog]:
    """Return what is to be printed, with the model's explanations if there is a model."""
    if isinstance(subject, CommitState):
        return await model.explain_commit(subject) if model else subject
    diagnosis = subject.diagnosis or Diagnosis(verdict="unknown")
    explanations = await model.explain_log(subject.name, diagnosis, config.redact) if model else {}
    return [DiagnosedLog(subject.name, subject.url, diagnosis, explanations)]


def _complain_of_unread_logs(survey: Survey, *, has_token: bool) -> int:
    """Say which failed jobs' logs were not read, and return the exit status."""
    jobs = [job for run in survey.failures for job in run.jobs]
    status = 0
    for job in jobs:
        # A job that lost its runner, or never got one, has no log, and its annotations say why.
        has_cause = job.unread == "missing" and job.diagnosis and job.diagnosis.findings
        if job.outcome == "failed" and job.unread and not has_cause:
            status = refuse(job.url, UNREAD_MESSAGES[job.unread])
    if skipped := sum(job.outcome == "unanalysed" for job in jobs):
        status = refuse("limit", f"the logs of {counted(skipped, 'more failed job')} were not read")
    if any(job.unread == "download" for job in jobs):
        if has_token:
            say(f"{TOKEN_NEEDS_ACCESS}.")
        else:
            say(f"GitHub gives out no log without a token. {SET_A_TOKEN}")
    return status
