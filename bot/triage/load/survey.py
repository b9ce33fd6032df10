"""Loading a commit's runs: those that GitHub lists, and those in the store."""

from collections.abc import Sequence
from contextlib import suppress

from bot.github import Forbidden, NotFound, Pull, Unavailable, WorkflowRun
from bot.github.session import PAGE_SIZE
from bot.triage.context import Context
from bot.triage.fetch.listing import with_older_runs
from bot.triage.recording import run_record
from bot.triage.state.belonging import runs_shown_on_commit, runs_shown_on_pull, runs_that_tested
from bot.triage.state.standing import standings
from bot.triage.state.survey import Survey
from bot.triage.workflow_names import with_workflow_name


async def load_survey(
    context: Context,
    subject: Pull | str,
    *,
    to_report: bool = False,
    live: Sequence[WorkflowRun] | None = None,
) -> Survey:
    """Survey a pull request's head, or a commit that is given by its SHA.

    `live` is GitHub's list of the runs, if the caller has it already. With `to_report`, an outage
    of that list is no error as long as the store has failures to report.
    """
    pull, sha = (None, subject) if isinstance(subject, str) else (subject, subject.head_sha)
    settings = await context.load_config()
    # GitHub is asked first. A run that it lists as finished is then either in the store, or its
    # analysis is under way and will publish it.
    outage = None
    if live is None:
        try:
            live = await _list_runs(context, sha, pull)
        except Unavailable as error:
            live, outage = [], error
    in_store = await context.shared_read(
        ("stored", sha, outage), lambda: context.store.runs_at(sha)
    )
    stored = runs_that_tested(sha, pull.number if pull else None, in_store)
    listed = [run_record(run, settings.config) for run in live]

    shown = (
        runs_shown_on_pull(pull, [*stored, *listed])
        if pull
        else runs_shown_on_commit(sha, [*stored, *listed])
    )
    shown_ids = {run.id for run in shown}
    stored = [run for run in stored if run.id in shown_ids]
    listed = [run for run in listed if run.id in shown_ids]
    survey = Survey(
        loaded_config=settings,
        sha=sha,
        pull=pull,
        live=[run for run in live if run.id in shown_ids],
        listed=listed,
        stored=stored,
        standings=standings(stored, listed, settings.config),
        partial=outage is not None,
    )
    if outage and not (to_report and survey.failures):
        raise outage
    return survey


async def _list_runs(context: Context, sha: str, pull: Pull | None) -> list[WorkflowRun]:
    github = context.github
    with suppress(NotFound, Forbidden):
        runs = await context.shared_read(
            ("listed", sha), lambda: github.runs_at(sha, limit=PAGE_SIZE)
        )
        if pull and len(runs) == PAGE_SIZE:
            runs = await github.runs_at(sha)
        elif not context.has_history:
            runs = await with_older_runs(github, sha, runs)
        return [await with_workflow_name(context, run) for run in runs]
    return []
