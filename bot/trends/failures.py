"""The failed jobs, each with its pull request and with the pass that followed it. Pure."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from bot.github import WorkflowRun
from bot.report.matrix import without_matrix_values
from bot.trends.model import PullHit
from bot.trends.reading import ReadRun, repeats_of
from bot.trends.records import ReadJob


@dataclass(frozen=True, slots=True)
class Failure:
    run: WorkflowRun
    job: ReadJob
    pull: PullHit | None
    passed_url: str
    """The job of the same name that later passed on the same commit, if one did."""

    @property
    def where(self) -> str:
        return " / ".join(
            filter(None, (self.run.name, self.job.name and without_matrix_values(self.job.name)))
        )


def failures_in(
    runs: Sequence[ReadRun], pull_of: Callable[[WorkflowRun], PullHit | None]
) -> list[Failure]:
    """Oldest first. `runs` are newest first."""
    passes: dict[tuple[object, ...], dict[str, str]] = defaultdict(dict)
    failures = []
    for read in runs:
        later = passes[repeats_of(read.run)] if read.attempts else {}
        for _, attempt in sorted(read.attempts.items(), reverse=True):
            for job in attempt.jobs:
                failures.append(Failure(read.run, job, pull_of(read.run), later.get(job.name, "")))
            later |= attempt.passed
    return sorted(failures, key=lambda failure: (failure.job.ended_at, failure.job.id))
