"""Finding the pull requests that a run belongs to."""

from contextlib import suppress

from bot.diagnosis.patterns import Pattern
from bot.github import Forbidden, NotFound, Pull, Rejected, Repository, WorkflowRun
from bot.triage.records import MERGE_QUEUE, PULL_TARGET, Link
from bot.triage.state.belonging import DEFAULT_BRANCH_EVENTS, PULL_EVENTS

_QUEUE_BRANCH = Pattern(r"^gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+$")
"""Matches a branch such as `gh-readonly-queue/main/pr-12-0a1b2c3`."""


async def links_for(
    github: Repository, run: WorkflowRun, known_pull: int | None = None
) -> list[Link]:
    """Return a link to each open pull request that the run is about.

    `known_pull` is a pull request through which the run was found.
    """
    if run.event in DEFAULT_BRANCH_EVENTS:
        return []
    if run.event == MERGE_QUEUE:
        pulls = await _pull_if_open(github, queued_pull(run))
        return [_link(run, pull, pull.head_sha) for pull in pulls]
    if run.event == PULL_TARGET:
        pulls = await _pulls_from_branch(github, run) or await _pull_if_open(github, known_pull)
        return [_link(run, pull, await _targeted_commit(github, run, pull)) for pull in pulls]
    links = _links_named_by(run)
    if not links:
        links = [_link(run, pull, run.head_sha) for pull in await _pulls_from_branch(github, run)]
    if run.event == "pull_request" and len(links) > 1:
        # The run lists every pull request from its branch, but bears the title of its own.
        pulls = await _pulls_from_branch(github, run)
        same_title = [pull.number for pull in pulls if pull.title == run.title]
        if len(same_title) == 1:
            matching = [link for link in links if link.pull == same_title[0]]
            if matching:
                return matching
    if all(link.pull != known_pull for link in links):
        links += [
            _link(run, pull, run.head_sha) for pull in await _pull_if_open(github, known_pull)
        ]
    return links


def queued_pull(run: WorkflowRun) -> int | None:
    """Return the number of the pull request that a run in the merge queue is for."""
    match = _QUEUE_BRANCH.match(run.head_branch or "")
    return int(match[1]) if match else None


def _links_named_by(run: WorkflowRun) -> list[Link]:
    """Return links to the pull requests that GitHub lists in the run itself."""
    return [
        Link(
            run_id=run.id,
            pull=pull.number,
            head_sha=run.head_sha,
            base_ref=pull.base_ref,
            base_sha=pull.base_sha,
        )
        for pull in run.pulls
    ]


async def _targeted_commit(github: Repository, run: WorkflowRun, pull: Pull) -> str:
    """Return the pull request's commit that a `pull_request_target` run is about."""
    if run.head_sha in (pull.head_sha, pull.base_sha):
        return pull.head_sha
    # The run's commit is either an earlier head, or a commit of the base branch, which moves on
    # without `base_sha` following it.
    with suppress(NotFound, Forbidden, Rejected):
        if not (await github.compare(pull.base_ref, run.head_sha)).ahead_by:
            return pull.head_sha
    return run.head_sha


async def _pulls_from_branch(github: Repository, run: WorkflowRun) -> list[Pull]:
    """Find the open pull requests from the run's branch or, failing that, at its commit.

    A fork's run names no pull request, and GitHub's lookup by commit finds none either.
    """
    pulls = []
    if run.head_owner and run.head_branch:
        listed = await github.pulls_from(run.head_owner, run.head_branch)
        pulls = [pull for pull in listed if pull.head_repository_id == run.head_repository_id]
    if not pulls and run.event in PULL_EVENTS:
        pulls = [pull for pull in await github.open_pulls() if pull.head_sha == run.head_sha]
    return pulls


async def _pull_if_open(github: Repository, number: int | None) -> list[Pull]:
    """Return a list of that pull request, or an empty list if it is closed or does not exist."""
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
