"""Which pull requests a run belongs to, and which runs a pull request shows."""

from collections.abc import Sequence
from contextlib import suppress

from bot.diagnosis.patterns import Pattern
from bot.github import NotFound, Pull, Repository, Run
from bot.store.records import Link, RunRecord
from bot.work.standing import MERGE_QUEUE

_QUEUE_BRANCH = Pattern(r"^gh-readonly-queue/.+/pr-(\d{1,9})-[0-9a-f]+$")
_PULL_EVENTS = ("pull_request", "pull_request_target")


async def links_for(github: Repository, run: Run, known: int | None = None) -> list[Link]:
    """The open pull requests that the run is about. `known` is one that it was found through."""
    if run.event == MERGE_QUEUE:
        queued = _QUEUE_BRANCH.match(run.head_branch or "")
        pulls = await _numbered(github, int(queued[1]) if queued else None)
        return [_link(run, pull, pull.head_sha) for pull in pulls]
    if run.event == "pull_request_target":
        # It runs the base's code, and may carry the base's commit in place of the head's.
        return [
            _link(run, pull, pull.head_sha if run.head_sha == pull.base_sha else run.head_sha)
            for pull in await _from_branch(github, run) or await _numbered(github, known)
        ]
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
    if all(link.pull != known for link in links):
        links += [_link(run, pull, run.head_sha) for pull in await _numbered(github, known)]
    return links


def shown_by(pull: Pull, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Of the runs on and for the pull request's head, those that are its own."""
    pushed_at = min((run.created_at for run in runs if run.sha == pull.head_sha), default=0)

    def is_own(run: RunRecord) -> bool:
        if run.sha != pull.head_sha:
            # Its link was made with whatever the head was when its event arrived, perhaps late.
            return run.created_at >= pushed_at
        # Another pull request may have the same commit, and merge it into another base.
        same_source = pull.head_repository_id in (run.head_repository_id, None)
        return run.event not in _PULL_EVENTS or (same_source and _same_branch(run, pull, runs))

    return [run for run in runs if is_own(run)]


def _same_branch(run: RunRecord, pull: Pull, runs: Sequence[RunRecord]) -> bool:
    """A branch that was renamed has only runs under its old name."""
    return run.branch == pull.head_ref or all(other.branch != pull.head_ref for other in runs)


async def _from_branch(github: Repository, run: Run) -> list[Pull]:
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


def _link(run: Run, pull: Pull, head_sha: str) -> Link:
    return Link(
        run_id=run.id,
        pull=pull.number,
        head_sha=head_sha,
        base_ref=pull.base_ref,
        base_sha=pull.base_sha,
    )
