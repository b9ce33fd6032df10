"""The base branch's runs: keeping those that a failure is held against, and noticing new ones."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from bot.github import Forbidden, Gone, NotFound, Rejected, Repository, WorkflowRun
from bot.triage.analyse.attempt import read_attempt
from bot.triage.context import Context
from bot.triage.recording import FAILED, is_finished, is_trusted, run_record
from bot.triage.records import RunRecord
from bot.triage.state.evidence import HISTORY, EvidenceSources, is_recent
from bot.triage.tasks import PublishCheck, PublishComment, Task
from bot.triage.workflow_names import with_workflow_name

RUNS_TRIED = 3
"""For one with a result: a cancelled run may have timed out, or have been superseded."""
FAILURES_COMPARED = 200
REPORTS_REFRESHED = 50


async def compare_with_base(context: Context, run: RunRecord) -> bool:
    """Keep what the run's failures are to be held against. Says whether GitHub obliged."""
    branches = frozenset(link.base_ref for link in run.links)
    jobs = frozenset((job.id, job.read_at) for job in run.failed_jobs)
    # The base's later runs have events of their own, so the same failures are not compared again.
    if (asked := (context.github.key, branches, jobs)) in context.process.base_comparisons:
        return True
    try:
        await _keep_base_runs(context, run, branches)
    except (NotFound, Gone, Forbidden, Rejected, context.tolerated_error) as error:
        context.listener.went_without("the base branch's run", error)
        return isinstance(error, NotFound | Gone | Forbidden | Rejected)
    if run.outcome == "pending":
        context.process.base_comparisons.add(asked)
    return True


async def _keep_base_runs(context: Context, run: RunRecord, branches: Iterable[str]) -> None:
    """Each branch's latest result, and at most two earlier runs that date a change in it."""
    if not any(job.comparable for job in run.failed_jobs):
        return
    config = (await context.settings()).config
    for branch in sorted(set(branches) - {""}):
        listed = await _finished_on(context.github, branch, run.workflow_id)
        listed = [each for each in listed if is_recent(run_record(each, config))]
        for position, candidate in enumerate(listed[:RUNS_TRIED]):
            if (latest := await _kept(context, candidate)).outcome == "silent":
                continue
            fails_alike = "fails_on_base" in EvidenceSources(base=[latest]).kinds(run)
            if fails_alike or (latest.outcome == "passed" and latest.order > run.order):
                turn = _last_turn(listed[position:])
                if turn and (fails_alike or run_record(turn[0], config).order > run.order):
                    for each in turn:
                        await _kept(context, each)
            break


async def reports_outdated_by(context: Context, base: RunRecord) -> list[Task]:
    """The open pull requests whose evidence this run changes. With none, it costs no call."""
    if not base.trusted or base.outcome not in ("passed", "failed"):
        return []
    store = context.store
    last = await store.branch_history(base.branch, base.workflow_id, 2)
    if last[:1] == [base] and last[1:] and _result(last[1]) == _result(base) and is_recent(last[1]):
        return []
    failures = await store.failures_against(base.branch, base.workflow_id, FAILURES_COMPARED)
    if not failures:
        return []
    history = await store.branch_history(base.branch, base.workflow_id, HISTORY)
    earlier = [run for run in history if run.order < base.order]
    before, after = EvidenceSources(base=earlier), EvidenceSources(base=[base, *earlier])
    changed = [run for run in failures if before.kinds(run) != after.kinds(run)]
    if not changed:
        return []
    heads = {pull.number: pull.head_sha for pull in await context.github.open_pulls()}
    links = (link for run in changed for link in run.links if link.base_ref == base.branch)
    stale = dict.fromkeys(link.pull for link in links if heads.get(link.pull) == link.head_sha)
    return [
        work
        for pull in list(stale)[:REPORTS_REFRESHED]
        for work in (PublishComment(pull=pull), PublishCheck(sha=heads[pull]))
    ]


async def _kept(context: Context, run: WorkflowRun) -> RunRecord:
    # Many pull requests can want their base's run at once.
    async with context.process.locks[context.github.key, "run", run.id]:
        return await read_attempt(context, await with_workflow_name(context, run))


def _last_turn(runs: Sequence[WorkflowRun]) -> Sequence[WorkflowRun]:
    """The first run of the present streak of passes or failures, and the run before it."""
    results = [run for run in runs if run.conclusion in ("success", *FAILED)]
    passed = [run.conclusion == "success" for run in results]
    streak = len(list(takewhile(lambda each: each == passed[0], passed)))
    return results[streak - 1 : streak + 1] if streak < len(results) else ()


def _result(run: RunRecord) -> set[tuple[str, str]]:
    failed = {(job.name, f.fingerprint) for job in run.failed_jobs for f in job.comparable}
    return failed | {(job.name, job.outcome) for job in run.jobs}


async def _finished_on(github: Repository, branch: str, workflow_id: int) -> list[WorkflowRun]:
    """The workflow's finished runs that speak for a branch of this repository, newest first."""
    # Pull requests from forks' branches of the same name can fill the first listing.
    for event in (None, "push"):
        listed = await github.workflow_runs(
            workflow_id, branch=branch, event=event, status="completed", limit=HISTORY
        )
        own = [r for r in listed if is_trusted(r) and r.head_branch == branch and is_finished(r)]
        if own or len(listed) < HISTORY:
            break
    return own
