"""Which runs a pull request's comment shows, and which a commit's check run shows."""

from collections.abc import Sequence

from bot.github import Pull
from bot.triage.records import PULL_TARGET, RunRecord

PULL_EVENTS = ("pull_request", PULL_TARGET)
DEFAULT_BRANCH_EVENTS = frozenset(
    """branch_protection_rule check_run check_suite delete discussion discussion_comment fork gollum
    issue_comment issues label milestone page_build public repository_dispatch schedule status watch
    workflow_run""".split()  # noqa: SIM905
)
"""These carry the default branch's commit, though they are not about a pull request from it."""
_SPREAD_SECONDS = 10
"""The runs of one push are not made in one instant: `pull_request` waits for the test merge."""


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
        if run.event in DEFAULT_BRANCH_EVENTS or run.id in theirs:
            return False
        if run.sha != pull.head_sha:
            # Its link was made with whatever the head was when its event arrived, perhaps late.
            return _is_since(run, pushed_at)
        # Another pull request may have the same commit, and merge it into another base.
        same_source = len({pull.head_repository_id, run.head_repository_id} - {None}) < 2
        return run.event not in PULL_EVENTS or (same_source and _same_branch(run, pull, runs))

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


def _same_branch(run: RunRecord, pull: Pull, runs: Sequence[RunRecord]) -> bool:
    """A branch that was renamed has only runs under its old name."""
    return run.branch == pull.head_ref or all(other.branch != pull.head_ref for other in runs)
