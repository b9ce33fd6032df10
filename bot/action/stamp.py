"""What a report was made from, in a line that is hidden at its end.

With it a later run tells, for few calls, that the report is up to date, or that it knows more than
that run does. A stranger may get a workflow to quote a stamp, so it holds nothing that is shown.
"""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bot.diagnosis.patterns import Pattern
from bot.github import Run
from bot.triage.recording import is_finished, may_have_failed

MOST_WATCHED = 50

_STAMP = Pattern(
    r"<!-- whyred:made-from runs=(\w*) failures=(\w*) gaps=(\d{1,6}) red=(0|1)"
    r" watched=([\d,]*) last-red=([0-9a-f]*) -->"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Stamp:
    runs: str
    """A digest of the runs that bear on the report. Empty if another try may learn more."""
    failures: str
    """A digest of the failed attempts that it shows, and of the config. Empty if there are none."""
    gaps: int
    """How many logs, and other things, could not be had."""
    is_red: bool
    watched: tuple[int, ...]
    """The workflows whose failures it shows or waits to see mended."""
    last_red: str
    """The last commit that it showed a failure of."""

    def __str__(self) -> str:
        return (
            f"<!-- whyred:made-from runs={self.runs} failures={self.failures} gaps={self.gaps}"
            f" red={self.is_red:d} watched={','.join(map(str, self.watched))}"
            f" last-red={self.last_red} -->"
        )

    def is_up_to_date(self, sha: str, runs: Sequence[Run]) -> bool:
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
        last_red=found[6],
    )


def digest_of_runs(sha: str, runs: Sequence[Run], watched: Collection[int], *, is_red: bool) -> str:
    """A workflow that never failed bears on a report only once all have ended, and none is red."""
    troubled = {run.workflow_id for run in runs if may_have_failed(run) or run.attempt > 1}
    is_settled = not is_red and all(map(is_finished, runs))
    bearing = (run for run in runs if is_settled or run.workflow_id in {*troubled, *watched})
    return digest(sha, sorted((run.id, run.attempt, run.conclusion or "") for run in bearing))


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
