"""Which pull requests a run belongs to, and which runs a pull request shows."""

from collections.abc import Sequence
from contextlib import suppress

from bot.diagnosis.patterns import Pattern
from bot.github import Forbidden, NotFound, Pull, Rejected, Repository, WorkflowRun
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, Link, RunRecord

_QUEUE_BRANCH = Pattern(r"^gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+$")
_PULL_EVENTS = ("pull_request", PULL_TARGET)
_OF_THE_DEFAULT_BRANCH = frozenset(
    """branch_protection_rule check_run check_suite delete discussion discussion_comment fork gollum
    issue_comment issues label milestone page_build public repository_dispatch schedule status watch
    workflow_run""".split()  # noqa: SIM905
)
"""These carry the default branch's commit, though they are not about a pull request from it."""
_SPREAD_SECONDS = 10
"""The runs of one push are not made in one instant: `pull_request` waits for the test merge."""


async def links_for(github: Repository, run: WorkflowRun, known: int | None = None) -> list[Link]:
    """The open pull requests that the run is about. `known` is one that it was found through."""
    if run.event in _OF_THE_DEFAULT_BRANCH:
        return []
    if run.event == MERGE_QUEUE:
        pulls = await _numbered(github, queued_pull(run))
        return [_link(run, pull, pull.head_sha) for pull in pulls]
    if run.event == PULL_TARGET:
        pulls = await _from_branch(github, run) or await _numbered(github, known)
        return [_link(run, pull, await _targeted(github, run, pull)) for pull in pulls]
    links = [
        Link(
            run_id=run.id,
            pull=pull.number,
            head_sha=run.head_sha,
            base_ref=pull.base_ref,
            base_sha=pull.base_sha,
        )
        for pull in run.pulls
    ] or [_link(run, pull, run.head_sha) for pull in await _from_branch(github, run)]
    if run.event == "pull_request" and len(links) > 1:
        # The run lists every pull request from its branch, but bears the title of its own.
        titled = [
            pull.number for pull in await _from_branch(github, run) if pull.title == run.title
        ]
        if own := [link for link in links if titled == [link.pull]]:
            return own
    if all(link.pull != known for link in links):
        links += [_link(run, pull, run.head_sha) for pull in await _numbered(github, known)]
    return links


def queued_pull(run: WorkflowRun) -> int | None:
    """The pull request that a run in the merge queue is for."""
    queued = _QUEUE_BRANCH.match(run.head_branch or "")
    return int(queued[1]) if queued else None


def tested(sha: str, pull: int | None, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """The runs on a commit, and those that tested it for `pull` on another commit.

    Without `pull` the merge queue's are left out: they have a commit of their own.
    """

    def is_for_it(run: RunRecord) -> bool:
        pulls = [link.pull for link in run.links if link.head_sha == sha]
        return pull in pulls if pull else bool(pulls) and run.event == PULL_TARGET

    return [run for run in runs if run.sha == sha or is_for_it(run)]


def shown_by(pull: Pull, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Of the runs on and for the pull request's head, those that are its own."""
    pushed_at = _pushed_at(pull.head_sha, runs)

    merges = (run for run in runs if run.event == "pull_request" and run.links)
    theirs = {
        run.id for run in merges if run.shared and all(k.pull != pull.number for k in run.links)
    }

    def is_own(run: RunRecord) -> bool:
        if run.event in _OF_THE_DEFAULT_BRANCH or run.id in theirs:
            return False
        if run.sha != pull.head_sha:
            # Its link was made with whatever the head was when its event arrived, perhaps late.
            return _is_since(run, pushed_at)
        # Another pull request may have the same commit, and merge it into another base.
        same_source = len({pull.head_repository_id, run.head_repository_id} - {None}) < 2
        return run.event not in _PULL_EVENTS or (same_source and _same_branch(run, pull, runs))

    return [run for run in runs if is_own(run)]


def shown_at(sha: str, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Of the runs on and for a commit, those that its check run reports."""
    pushed_at = _pushed_at(sha, runs)
    heads = {link.run_id: link.head_sha for run in runs for link in run.links}

    def is_own(run: RunRecord) -> bool:
        if run.sha != sha:
            return _is_since(run, pushed_at)
        return run.event != PULL_TARGET or heads.get(run.id, sha) == sha

    return [run for run in runs if is_own(run)]


def _pushed_at(sha: str, runs: Sequence[RunRecord]) -> float:
    return min((run.created_at for run in runs if run.sha == sha), default=0)


def _is_since(run: RunRecord, pushed_at: float) -> bool:
    return run.created_at >= pushed_at - (_SPREAD_SECONDS if run.event == PULL_TARGET else 0)


async def _targeted(github: Repository, run: WorkflowRun, pull: Pull) -> str:
    """The pull request's commit that a run of the base's code is about."""
    if run.head_sha in (pull.head_sha, pull.base_sha):
        return pull.head_sha
    # Either an earlier head, or the base, which moves on without `base_sha` following it.
    with suppress(NotFound, Forbidden, Rejected):
        if not (await github.compare(pull.base_ref, run.head_sha)).ahead_by:
            return pull.head_sha
    return run.head_sha


def _same_branch(run: RunRecord, pull: Pull, runs: Sequence[RunRecord]) -> bool:
    """A branch that was renamed has only runs under its old name."""
    return run.branch == pull.head_ref or all(other.branch != pull.head_ref for other in runs)


async def _from_branch(github: Repository, run: WorkflowRun) -> list[Pull]:
    """A fork's run names no pull request, and asking by commit finds none either."""
    pulls = []
    if run.head_owner and run.head_branch:
        found = await github.pulls_from(run.head_owner, run.head_branch)
        pulls = [pull for pull in found if pull.head_repository_id == run.head_repository_id]
    if not pulls and run.event in _PULL_EVENTS:
        pulls = [pull for pull in await github.open_pulls() if pull.head_sha == run.head_sha]
    return pulls


async def _numbered(github: Repository, number: int | None) -> list[Pull]:
    with suppress(NotFound):
        if number and (pull := await github.pull(number)).is_open:
            return [pull]
    return []


def _link(run: WorkflowRun, pull: Pull, head_sha: str) -> Link:
    return Link(
        run_id=run.id,
        pull=pull.number,
        head_sha=head_sha,
        base_ref=pull.base_ref,
        base_sha=pull.base_sha,
    )
