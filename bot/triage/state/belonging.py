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
"""Runs for these events carry the default branch's commit, but are not about a pull request."""
_PUSH_SPREAD_SECONDS = 10
"""The runs of one push are not created in one instant: `pull_request` waits for the test merge."""


def runs_that_tested(sha: str, pull: int | None, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Return the runs on a commit, and the runs on other commits that tested it for `pull`.

    Without `pull`, the merge queue's runs are left out: they have a commit of their own.
    """

    def is_linked_to_commit(run: RunRecord) -> bool:
        linked_pulls = [link.pull for link in run.links if link.head_sha == sha]
        if pull:
            return pull in linked_pulls
        return bool(linked_pulls) and run.event == PULL_TARGET

    return [run for run in runs if run.sha == sha or is_linked_to_commit(run)]


def runs_shown_on_pull(pull: Pull, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Of the runs that tested a pull request's head, return those that its comment shows."""
    pushed_at = _pushed_at(pull.head_sha, runs)
    for_other_pulls = {run.id for run in runs if _is_for_another_base(run, pull)}

    def is_shown(run: RunRecord) -> bool:
        if run.event in DEFAULT_BRANCH_EVENTS or run.id in for_other_pulls:
            return False
        if run.sha != pull.head_sha:
            # Its link was made with whatever the head was when its event arrived, perhaps late.
            return _is_since_push(run, pushed_at)
        if run.event not in PULL_EVENTS:
            return True
        # Another pull request may have the same commit, and merge it into another base.
        known_repositories = {pull.head_repository_id, run.head_repository_id} - {None}
        return len(known_repositories) < 2 and _is_from_branch_of(run, pull, runs)

    return [run for run in runs if is_shown(run)]


def runs_shown_on_commit(sha: str, runs: Sequence[RunRecord]) -> list[RunRecord]:
    """Of the runs that tested a commit, return those that its check run shows."""
    pushed_at = _pushed_at(sha, runs)
    linked_shas = {link.run_id: link.head_sha for run in runs for link in run.links}

    def is_shown(run: RunRecord) -> bool:
        if run.sha != sha:
            return _is_since_push(run, pushed_at)
        return run.event != PULL_TARGET or linked_shas.get(run.id, sha) == sha

    return [run for run in runs if is_shown(run)]


def _is_for_another_base(run: RunRecord, pull: Pull) -> bool:
    """Tell whether a run is known to be for another pull request from the same branch."""
    if run.event != "pull_request" or not run.shared or not run.links:
        return False
    return all(link.pull != pull.number for link in run.links)


def _pushed_at(sha: str, runs: Sequence[RunRecord]) -> float:
    """Estimate when a commit was pushed, from the first run on it."""
    return min((run.created_at for run in runs if run.sha == sha), default=0)


def _is_since_push(run: RunRecord, pushed_at: float) -> bool:
    margin = _PUSH_SPREAD_SECONDS if run.event == PULL_TARGET else 0
    return run.created_at >= pushed_at - margin


def _is_from_branch_of(run: RunRecord, pull: Pull, runs: Sequence[RunRecord]) -> bool:
    """Tell whether a run is from the pull request's branch.

    A branch that was renamed has runs only under its old name, so if no run matches, all do.
    """
    return run.branch == pull.head_ref or all(other.branch != pull.head_ref for other in runs)
