"""Storing the base branch's runs that failures are compared with, and reacting to new ones."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from bot.config import Config
from bot.github import Forbidden, Gone, NotFound, Rejected, Repository, WorkflowRun
from bot.triage.analyse.attempt import read_attempt
from bot.triage.context import Context
from bot.triage.recording import FAILED, is_finished, is_trusted, run_record
from bot.triage.records import RunRecord
from bot.triage.state.evidence import MAX_BASE_RUNS, EvidenceSources, is_recent
from bot.triage.tasks import PublishCheck, PublishComment, Task
from bot.triage.workflow_names import with_workflow_name

RUNS_TRIED = 3
"""How many runs are read to find a result. A cancelled run has one only if a job failed in it."""
FAILURES_COMPARED = 200
REPORTS_REFRESHED = 50


async def compare_with_base(context: Context, run: RunRecord) -> bool:
    """Store the base's runs that a run's failures are compared with.

    Return False after an outage, when it is worth trying again.
    """
    branches = frozenset(link.base_ref for link in run.links)
    jobs = frozenset((job.id, job.read_at) for job in run.failed_jobs)
    comparison_key = (context.github.key, branches, jobs)
    # The base's later runs have events of their own, so the same failures are not compared again.
    if comparison_key in context.process.base_comparisons:
        return True
    try:
        await _store_base_runs(context, run, branches)
    except (NotFound, Gone, Forbidden, Rejected, context.tolerated_error) as error:
        context.listener.went_without("the base branch's run", error)
        return isinstance(error, NotFound | Gone | Forbidden | Rejected)
    if run.outcome == "pending":
        context.process.base_comparisons.add(comparison_key)
    return True


async def reports_outdated_by(context: Context, base: RunRecord) -> list[Task]:
    """Return tasks to publish the open pull requests whose evidence a branch's run changes.

    GitHub is called only if the run changes the evidence of some stored failure.
    """
    if not base.trusted or base.outcome not in ("passed", "failed"):
        return []
    if await _repeats_previous_result(context, base):
        return []
    changed = await _failures_with_new_evidence(context, base)
    if not changed:
        return []
    head_shas = {pull.number: pull.head_sha for pull in await context.github.open_pulls()}
    links = (link for run in changed for link in run.links if link.base_ref == base.branch)
    stale = dict.fromkeys(link.pull for link in links if head_shas.get(link.pull) == link.head_sha)
    tasks: list[Task] = []
    for pull in list(stale)[:REPORTS_REFRESHED]:
        tasks += [PublishComment(pull=pull), PublishCheck(sha=head_shas[pull])]
    return tasks


async def _store_base_runs(context: Context, run: RunRecord, branches: Iterable[str]) -> None:
    """Store each branch's latest result, and at most two earlier runs that date a change in it."""
    if not any(job.comparable_findings for job in run.failed_jobs):
        return
    config = (await context.load_config()).config
    for branch in sorted(set(branches) - {""}):
        listed = await _list_finished_runs(context.github, branch, run.workflow_id)
        recent = [base_run for base_run in listed if is_recent(run_record(base_run, config))]
        for position, candidate in enumerate(recent[:RUNS_TRIED]):
            latest = await _read_base_run(context, candidate)
            if latest.outcome == "silent":
                continue
            for base_run in _runs_that_date(run, latest, recent[position:], config):
                await _read_base_run(context, base_run)
            break


def _runs_that_date(
    run: RunRecord, latest: RunRecord, history: Sequence[WorkflowRun], config: Config
) -> Sequence[WorkflowRun]:
    """Return the base's runs that show since when it fails like `run`, or that it was mended later.

    `latest` is the base's latest result, and `history` its runs from that one backwards.
    """
    if "fails_on_base" in EvidenceSources(base=[latest]).base_evidence_kinds(run):
        return _runs_at_last_change(history)
    if latest.outcome == "passed" and latest.order > run.order:
        at_change = _runs_at_last_change(history)
        if at_change and run_record(at_change[0], config).order > run.order:
            return at_change
    return ()


def _runs_at_last_change(runs: Sequence[WorkflowRun]) -> Sequence[WorkflowRun]:
    """Return the first run of the present streak of passes or failures, and the run before it."""
    results = [run for run in runs if run.conclusion in ("success", *FAILED)]
    passes = [run.conclusion == "success" for run in results]
    streak = len(list(takewhile(lambda passed: passed == passes[0], passes)))
    return results[streak - 1 : streak + 1] if streak < len(results) else ()


async def _read_base_run(context: Context, run: WorkflowRun) -> RunRecord:
    # Many pull requests can want their base's run at once.
    async with context.process.locks[context.github.key, "run", run.id]:
        return await read_attempt(context, await with_workflow_name(context, run))


async def _repeats_previous_result(context: Context, base: RunRecord) -> bool:
    """Tell whether a run is its branch's latest, and ended just like a recent run before it."""
    history = await context.store.branch_history(base.branch, base.workflow_id, 2)
    if len(history) < 2 or history[0] != base:
        return False
    previous = history[1]
    return _outcomes_and_causes(previous) == _outcomes_and_causes(base) and is_recent(previous)


async def _failures_with_new_evidence(context: Context, base: RunRecord) -> list[RunRecord]:
    """Return the failed runs of pull requests for which this run of their base is news."""
    store = context.store
    failures = await store.failures_against(base.branch, base.workflow_id, FAILURES_COMPARED)
    if not failures:
        return []
    history = await store.branch_history(base.branch, base.workflow_id, MAX_BASE_RUNS)
    earlier = [run for run in history if run.order < base.order]
    before, after = EvidenceSources(base=earlier), EvidenceSources(base=[base, *earlier])
    return [
        run for run in failures if before.base_evidence_kinds(run) != after.base_evidence_kinds(run)
    ]


def _outcomes_and_causes(run: RunRecord) -> set[tuple[str, str]]:
    """Pair each job's name with its outcome, and with the fingerprint of each of its causes."""
    causes = {
        (job.name, finding.fingerprint)
        for job in run.failed_jobs
        for finding in job.comparable_findings
    }
    return causes | {(job.name, job.outcome) for job in run.jobs}


async def _list_finished_runs(
    github: Repository, branch: str, workflow_id: int
) -> list[WorkflowRun]:
    """List a workflow's finished, trusted runs on a branch of this repository, newest first."""
    # Pull requests from forks' branches of the same name can fill the first listing.
    for event in (None, "push"):
        listed = await github.workflow_runs(
            workflow_id, branch=branch, event=event, status="completed", limit=MAX_BASE_RUNS
        )
        trusted = [
            run
            for run in listed
            if is_trusted(run) and run.head_branch == branch and is_finished(run)
        ]
        if trusted or len(listed) < MAX_BASE_RUNS:
            break
    return trusted
