"""Learning from GitHub's responses which permissions the token lacks and how many calls it has."""

from dataclasses import replace

from bot.github import ApiCall
from bot.github.quota import RESERVE
from bot.triage.fetch.scanner import Scanner

MAX_JOBS_PER_RUN = 100
CALLS_KEPT_FOR_WRITING = 40
"""Reading logs must leave this many calls, in addition to the reserve."""
SPARE_CALLS_PER_JOB = 8
"""One run's logs may use only an eighth of the spare calls that remain of the hour's 1,000."""

# The first entry whose text is part of a route names the permission that the route needs.
_SCOPE_BY_ROUTE_PART = (
    ("/actions/", "actions"),
    ("/check-", "checks"),
    ("/pulls", "pull-requests"),
    ("/comments", "pull-requests"),
    ("/issues", "issues"),
    ("", "contents"),
)


class TokenMonitor:
    """Observes every call, to note missing permissions and read fewer logs as the quota falls."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._missing_permissions: dict[str, str] = {}
        self._limit_jobs_per_run(MAX_JOBS_PER_RUN)

    def __call__(self, call: ApiCall) -> None:
        if call.quota_left is not None:
            spare_calls = call.quota_left - RESERVE - CALLS_KEPT_FOR_WRITING
            affordable_jobs = spare_calls // SPARE_CALLS_PER_JOB
            self._limit_jobs_per_run(max(1, min(MAX_JOBS_PER_RUN, affordable_jobs)))
        # The report or the reply names the permission that a re-run lacks.
        if call.denied and "/collaborators/" not in call.route and "/rerun-" not in call.route:
            scope = next(scope for part, scope in _SCOPE_BY_ROUTE_PART if part in call.route)
            if call.method != "GET" or scope in ("checks", "pull-requests", "issues"):
                self._missing_permissions[scope] = "write"
            else:
                self._missing_permissions.setdefault(scope, "read")

    @property
    def permissions_warning(self) -> str:
        """One line that names every missing permission, or an empty string."""
        if not self._missing_permissions:
            return ""
        missing = sorted(self._missing_permissions.items())
        names = " and ".join(f"`{scope}: {level}`" for scope, level in missing)
        return f"The token lacks {names}. Add that under `permissions:` in whyred's workflow file."

    def _limit_jobs_per_run(self, jobs: int) -> None:
        self._scanner.limits = replace(self._scanner.limits, jobs_per_run=jobs)
