"""Finding the pull requests that a run belongs to."""

from contextlib import suppress

from bot.diagnosis.patterns import Pattern
from bot.github import Forbidden, NotFound, Pull, Rejected, Repository, WorkflowRun
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, Link
from bot.triage.state.belonging import DEFAULT_BRANCH_EVENTS, PULL_EVENTS

_QUEUE_BRANCH = Pattern(r"^gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+$")


async def links_for(github: Repository, run: WorkflowRun, known: int | None = None) -> list[Link]:
    """The open pull requests that the run is about. `known` is one that it was found through."""
    if run.event in DEFAULT_BRANCH_EVENTS:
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


async def _targeted(github: Repository, run: WorkflowRun, pull: Pull) -> str:
    """The pull request's commit that a run of the base's code is about."""
    if run.head_sha in (pull.head_sha, pull.base_sha):
        return pull.head_sha
    # Either an earlier head, or the base, which moves on without `base_sha` following it.
    with suppress(NotFound, Forbidden, Rejected):
        if not (await github.compare(pull.base_ref, run.head_sha)).ahead_by:
            return pull.head_sha
    return run.head_sha


async def _from_branch(github: Repository, run: WorkflowRun) -> list[Pull]:
    """A fork's run names no pull request, and asking by commit finds none either."""
    pulls = []
    if run.head_owner and run.head_branch:
        found = await github.pulls_from(run.head_owner, run.head_branch)
        pulls = [pull for pull in found if pull.head_repository_id == run.head_repository_id]
    if not pulls and run.event in PULL_EVENTS:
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
