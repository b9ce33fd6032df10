"""What a report was made from, in a line that is hidden at its end.

With it a later run tells, for few calls, that the report is up to date, or that it knows more than
that run does. A stranger may get a workflow to quote a stamp, so it holds nothing that is shown.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.config import LoadedConfig
from bot.diagnosis.patterns import Pattern
from bot.github import WorkflowRun
from bot.triage.recording import FAILED, is_finished

MOST_WATCHED = 50
MOST_RED_COMMITS = 30

_STAMP = Pattern(
    r"<!-- whyred:made-from runs=(\w*) failures=(\w*) gaps=(\d{1,6}) red=(0|1)"
    r" watched=([\d,]*) red-commits=([0-9a-f,]*) -->"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Stamp:
    runs: str
    """A digest of the runs that bear on the report. Empty if another try may learn more."""
    failures: str
    """A digest of the failed attempts that it shows, if any, and of the redact patterns."""
    gaps: int
    """How many logs, and other things, could not be had."""
    is_red: bool
    watched: tuple[int, ...]
    """The workflows whose failures it shows or waits to see mended."""
    red_commits: tuple[str, ...]
    """The commits whose failures it has shown. The last is the latest such head."""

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
    if not (found := _STAMP.search(text)):
        return None
    watched = (each for each in found[5].split(",")[:MOST_WATCHED] if 0 < len(each) < 20)
    return Stamp(
        runs=found[1],
        failures=found[2],
        gaps=int(found[3]),
        is_red=found[4] == "1",
        watched=tuple(map(int, watched)),
        red_commits=tuple(filter(None, found[6].split(",")))[-MOST_RED_COMMITS:],
    )


def digest_of_runs(
    sha: str, runs: Sequence[WorkflowRun], watched: Collection[int], *, is_red: bool
) -> str:
    """A workflow that never failed bears on a report only once all have ended, and none is red.

    Whether a cancelled run hides a failure is not seen here. `quiet` finds that out.
    """
    troubled = {run.workflow_id for run in runs if run.conclusion in FAILED or run.attempt > 1}
    telling = troubled.union(watched)
    is_settled = not is_red and all(map(is_finished, runs))
    bearing = (run for run in runs if is_settled or run.workflow_id in telling)
    return digest(sha, sorted((run.id, run.attempt, run.conclusion or "") for run in bearing))


def digest_of_redactions(settings: LoadedConfig) -> str:
    return digest(settings.config.redact, settings.withhold_log_text)


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
