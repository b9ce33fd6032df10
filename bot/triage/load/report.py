"""The one function that loads what a report needs, beyond the survey of a commit's runs."""

import math
import time
from collections.abc import Sequence
from functools import partial

from bot.triage.concurrency import in_thread_if_large
from bot.triage.context import Context
from bot.triage.flakes import find_flakes
from bot.triage.load.commit import ReportFacts, commit_state
from bot.triage.load.inspection import diagnoses_to_inspect, inspect_failures
from bot.triage.records import RetryRecord, RunRecord
from bot.triage.state.belonging import runs_shown_on_pull, runs_that_tested
from bot.triage.state.drift import Drift
from bot.triage.state.evidence import MAX_BASE_RUNS, EvidenceSources
from bot.triage.state.places import places_named
from bot.triage.state.report import LoadedReport
from bot.triage.state.standing import Standing, standings
from bot.triage.state.survey import Survey
from bot.triage.state.tested import base_of

FLAKY_DAYS = 30
MAX_FINGERPRINTS = 2_000
_CHARACTERS_PER_ENTRY = 3_000
_CHARACTERS_PER_PATH = 10


async def load_report(
    context: Context, survey: Survey, *, earlier_sha: str | None = None
) -> LoadedReport:
    """Add the evidence from other runs, and what the repository says about each failure.

    `earlier_sha` is the commit that was red before a push. After a tolerated error the report
    has what could be loaded, and is `partial`.
    """
    pull_url = survey.pull.html_url if survey.pull else ""
    facts = ReportFacts(
        survey=survey,
        repository_url=pull_url.rpartition("/pull/")[0] or context.github.html_url,
        evidence={run.id: await _load_evidence(context, survey, run) for run in survey.failures},
        earlier_sha=earlier_sha,
        earlier=await _load_earlier_failures(context, survey, earlier_sha),
        partial=survey.partial,
        is_snapshot=context.writer.is_workflow,
        retries=await _load_retries(context, survey),
    )
    try:
        await _load_tree_and_drifts(context, facts)
        facts.inspected = await inspect_failures(context, survey, facts.evidence, facts.drifts)
        facts.partial |= facts.inspected.partial
    except context.tolerated_error as error:
        context.listener.went_without("the repository's files", error)
        facts.partial = True
    size = _size_of(facts)
    return LoadedReport(
        commit=await in_thread_if_large(partial(commit_state, facts), size),
        survey=survey,
        evidence=facts.evidence,
        earlier=facts.earlier,
        diff=facts.inspected.diff,
        size=size,
    )


def _size_of(facts: ReportFacts) -> float:
    """Estimate the work of making a report, as a number of characters."""
    if facts.survey.loaded_config.config.redact:
        return math.inf  # A repository's own patterns can be slow on any text.
    earlier = [standing.failure for standing in facts.earlier if standing.failure]
    size = _CHARACTERS_PER_PATH * len(facts.tree.paths) if facts.tree else 0
    for run in (*facts.survey.failures, *earlier):
        findings = [
            finding for diagnosis in run.diagnoses.values() for finding in diagnosis.findings
        ]
        size += _CHARACTERS_PER_ENTRY * (len(run.failed_jobs) + len(findings))
        size += sum(len(finding.patch or "") for finding in findings)
    return size


async def _load_evidence(context: Context, survey: Survey, run: RunRecord) -> EvidenceSources:
    """Load the base branch's runs and the earlier flakes that a failed run is compared with."""
    causes = (finding.fingerprint for job in run.failed_jobs for finding in job.comparable_findings)
    fingerprints = tuple(dict.fromkeys(causes))[:MAX_FINGERPRINTS]
    if not fingerprints:
        return EvidenceSources()
    bases = {survey.pull.base_ref} if survey.pull else {link.base_ref for link in run.links}
    branch = bases.pop() if len(bases) == 1 else ""

    async def load() -> EvidenceSources:
        base_runs = await _load_base_runs(context, run, branch) if branch else []
        since = time.time() - FLAKY_DAYS * 86_400
        flakes = find_flakes(await context.store.job_results(fingerprints, since))
        return EvidenceSources(base_runs, flakes)

    return await context.shared_read(("evidence", run.order, branch, fingerprints), load)


async def _load_base_runs(context: Context, run: RunRecord, branch: str) -> Sequence[RunRecord]:
    """Load the base's latest result, and its history if the report may say when that changed."""
    latest = await context.store.branch_history(branch, run.workflow_id, 1)
    if latest and (latest[0].outcome == "failed" or latest[0].order > run.order):
        return await context.store.branch_history(branch, run.workflow_id, MAX_BASE_RUNS)
    return latest


async def _load_retries(context: Context, survey: Survey) -> dict[int, RetryRecord] | None:
    if not (context.may_retry and survey.loaded_config.config.retry):
        return None
    return await context.store.retries([standing.latest.id for standing in survey.standings])


async def _load_earlier_failures(
    context: Context, survey: Survey, sha: str | None
) -> list[Standing]:
    """Load the failures of the head before a push, which stay until this head has its own."""
    if survey.pull is None or sha is None or sha == survey.sha or survey.failures:
        return []
    stored = runs_that_tested(sha, survey.pull.number, await context.store.runs_at(sha))
    runs = runs_shown_on_pull(survey.pull.model_copy(update={"head_sha": sha}), stored)
    workflows = standings(runs, (), survey.loaded_config.config)
    return [standing for standing in workflows if standing.failure]


async def _load_tree_and_drifts(context: Context, facts: ReportFacts) -> None:
    """Load what is needed to turn the places in the logs into lines of the head commit."""
    survey, code, github = facts.survey, context.process.code, context.github
    runs = [
        run
        for run in survey.failures
        if diagnoses_to_inspect(run, survey) or any(places_named(run.diagnoses.values()))
    ]
    if not runs:
        return
    facts.tree = await code.tree(github, survey.sha)
    for run in runs:
        if base := base_of(run, survey):
            head_changes = await code.comparison(github, base, survey.sha)
            if head_changes is None or head_changes.behind_by:
                base_changes = await code.comparison(github, survey.sha, base)
                facts.drifts[run.id] = Drift(base, base_changes, head_changes)
