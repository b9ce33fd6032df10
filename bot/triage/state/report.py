"""What `load_report` gives to those who write a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from bot.diagnosis import Diagnosis, Diff
from bot.report.state import CommitState
from bot.triage.state.evidence import EvidenceSources
from bot.triage.state.standing import Standing
from bot.triage.state.survey import Survey
from bot.triage.tasks import RetryRun


@dataclass(frozen=True, slots=True, kw_only=True)
class LoadedReport:
    commit: CommitState
    """The input of `build_report`."""
    survey: Survey
    evidence: Mapping[int, EvidenceSources]
    """What each failed run was compared with, by the run's id."""
    earlier: Sequence[Standing]
    """The failures of the commit that was the head before a push."""
    diff: Diff | None
    """The pull request's changes, if the failures were inspected with them."""
    size: float
    """Roughly how much text rendering it goes through, for `in_thread_if_large`."""

    @property
    def retries_due(self) -> list[RetryRun]:
        """A task for each run that has ended, and whose retry is still to be decided."""
        return [
            RetryRun(run=standing.latest.id, attempt=standing.latest.attempt)
            for standing, run in zip(self.survey.standings, self.commit.runs, strict=True)
            if run.retry and run.retry.status == "planned" and standing.latest.outcome == "failed"
        ]


class InspectedGroup(NamedTuple):
    """The diagnoses of jobs that tested the same code, with what the repository adds to them."""

    diagnoses: Mapping[int, Diagnosis]
    partial: bool = False
    """An outage prevented the search of the repository."""

    @property
    def weight(self) -> int:
        return 1 + sum(len(diagnosis.findings) for diagnosis in self.diagnoses.values())
