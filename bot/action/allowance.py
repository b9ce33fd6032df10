"""What the workflow's token may do, and how often, as GitHub's answers show it."""

from dataclasses import replace

from bot.github import Call
from bot.github.quota import RESERVE
from bot.triage.fetch.scanner import Scanner

MOST_JOBS = 100
FOR_WRITING = 40
"""Calls, beside the reserve, that logs may not take."""
SHARE = 8
"""One run's logs may take this fraction of the other calls that are left of the hour's 1,000."""

_SCOPES = (
    ("/actions/", "actions"),
    ("/check-", "checks"),
    ("/pulls", "pull-requests"),
    ("/comments", "pull-requests"),
    ("/issues", "issues"),
    ("", "contents"),
)


class Allowance:
    """Observes every call."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._lacking: dict[str, str] = {}
        self._read_at_most(MOST_JOBS)

    def __call__(self, call: Call) -> None:
        if call.quota_left is not None:
            spare = call.quota_left - RESERVE - FOR_WRITING
            self._read_at_most(max(1, min(MOST_JOBS, spare // SHARE)))
        if call.denied and "/collaborators/" not in call.route:
            scope = next(scope for part, scope in _SCOPES if part in call.route)
            writes = call.method != "GET" or scope in ("checks", "pull-requests", "issues")
            self._lacking[scope] = "write" if writes else self._lacking.get(scope, "read")

    @property
    def complaint(self) -> str:
        """One line that names every permission that was missed, or none."""
        if not self._lacking:
            return ""
        names = " and ".join(f"`{name}: {level}`" for name, level in sorted(self._lacking.items()))
        return f"The token lacks {names}. Add that under `permissions:` in whyred's workflow file."

    def _read_at_most(self, jobs: int) -> None:
        self._scanner.limits = replace(self._scanner.limits, jobs_per_run=jobs)
