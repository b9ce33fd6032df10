"""Say how a commit without failures stands, claiming no more than has finished."""

from collections.abc import Callable, Sequence

from bot.report.report import Report
from bot.report.text import counted, listed

MAX_WORKFLOWS = 3


def progress(report: Report, commit: str, escape: Callable[[str], str] = str) -> str:
    """Such as `CI passed on a1b2c3d; Docs is still running.` `commit` is markup already."""

    def named(workflows: Sequence[str]) -> str:
        if len(workflows) > MAX_WORKFLOWS:
            return counted(len(workflows), "workflow")
        return escape(listed(workflows, MAX_WORKFLOWS))

    pending = report.workflows(report.runs("pending"))
    # One workflow can run twice on a commit, for the push and for the pull request.
    passed = [name for name in report.workflows(report.runs("passed")) if name not in pending]
    running = f"{named(pending)} {'is' if len(pending) == 1 else 'are'} still running"
    if not passed:
        return f"{running} on {commit}." if pending else f"No workflow has a result on {commit}."
    clauses = [f"{named(passed)} passed on {commit}"]
    if pending:
        clauses.append(running)
    if earlier := report.earlier():
        unproven = [name for name in earlier.workflows(earlier.head.runs) if name not in pending]
        if unproven:
            clauses.append(f"{named(unproven)} failed before and {_has(unproven)} no result here")
    return "; ".join(clauses) + "."


def _has(names: Sequence[str]) -> str:
    return "has" if len(names) == 1 else "have"
