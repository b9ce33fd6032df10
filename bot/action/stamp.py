"""The stamp: a hidden line at the end of a report that says what the report was made from.

With it a later run of the Action can tell, in a few calls, that the report is up to date or knows
more than that run does. A stranger may get a workflow to quote a forged stamp, so nothing in a
stamp is ever shown.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.config import LoadedConfig
from bot.diagnosis.patterns import Pattern
from bot.github import WorkflowRun
from bot.triage.recording import FAILED, is_finished

MAX_WATCHED = 50
MAX_RED_COMMITS = 30

_STAMP = Pattern(
    r"<!-- whyred:made-from runs=(\w*) failures=(\w*) gaps=(\d{1,6}) red=(0|1)"
    r" watched=([\d,]*) red-commits=([0-9a-f,]*) -->"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Stamp:
    runs: str
    """A digest of the runs that affect the report. It is empty if another try may learn more."""
    failures: str
    """A digest of the failed attempts that the report shows, if any, and of the redact patterns."""
    gaps: int
    """How many logs and other inputs could not be read."""
    is_red: bool
    watched: tuple[int, ...]
    """The ids of the workflows whose failures the report shows, or which it waits to see pass."""
    red_commits: tuple[str, ...]
    """The commits whose failures the report has shown. The most recent red head is last."""

    def __str__(self) -> str:
        return (
            f"<!-- whyred:made-from runs={self.runs} failures={self.failures} gaps={self.gaps}"
            f" red={self.is_red:d} watched={','.join(map(str, self.watched))}"
            f" red-commits={','.join(self.red_commits)} -->"
        )

    @property
    def last_red(self) -> str:
        return self.red_commits[-1] if self.red_commits else ""

    def is_up_to_date(self, sha: str, runs: Sequence[WorkflowRun]) -> bool:
        return self.runs == digest_of_runs(sha, runs, self.watched, is_red=self.is_red)


def stamp_in(text: str) -> Stamp | None:
    if not (match := _STAMP.search(text)):
        return None
    workflow_ids = (text for text in match[5].split(",")[:MAX_WATCHED] if 0 < len(text) < 20)
    return Stamp(
        runs=match[1],
        failures=match[2],
        gaps=int(match[3]),
        is_red=match[4] == "1",
        watched=tuple(map(int, workflow_ids)),
        red_commits=tuple(filter(None, match[6].split(",")))[-MAX_RED_COMMITS:],
    )


def digest_of_runs(
    sha: str, runs: Sequence[WorkflowRun], watched: Collection[int], *, is_red: bool
) -> str:
    """Return a digest of those runs on a commit that affect its report.

    A workflow that never failed counts only once all runs have ended and none is red. The digest
    does not show whether a cancelled run hides a failure; `ReportShortcuts` finds that out.
    """
    failed_or_rerun = {
        run.workflow_id for run in runs if run.conclusion in FAILED or run.attempt > 1
    }
    relevant_workflows = failed_or_rerun.union(watched)
    is_settled = not is_red and all(map(is_finished, runs))
    relevant = (run for run in runs if is_settled or run.workflow_id in relevant_workflows)
    return digest(sha, sorted((run.id, run.attempt, run.conclusion or "") for run in relevant))


def digest_of_redactions(settings: LoadedConfig) -> str:
    return digest(settings.config.redact, settings.withhold_log_text)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
