"""One failure with its context, which is the input of every search of the repository."""

from typing import NamedTuple

from bot.diagnosis.job_facts import JobFacts, LoggedStep
from bot.diagnosis.model import Finding, Location, StackFrame
from bot.diagnosis.repository.places import LineInHead, stack_of, with_repository_paths
from bot.diagnosis.repository.snapshot import Snapshot
from bot.diagnosis.repository.workflows.steps import WorkflowStep


class FailureInContext(NamedTuple):
    """A fatal finding, with its job, its step and the repository's files."""

    finding: Finding
    """The finding, with its paths resolved to the repository's wherever that was possible."""
    snapshot: Snapshot
    job: JobFacts
    script: str
    """The failed step's script as it ran, without comments. It is empty for an action."""
    step: WorkflowStep | None
    folder: str
    """Where the step ran, with a final slash. Empty for the repository's root."""
    stack: tuple[StackFrame, ...]
    """The failing line, and then its callers. Lines are numbered as in the snapshot's files."""
    survived: tuple[Finding, ...] = ()
    """The failures that did not fail the job."""
    peers: tuple[Finding, ...] = ()
    """The step's other fatal findings, with their paths as the log gave them. See `for_peer`."""
    line_in_head: LineInHead | None = None

    def for_peer(self, peer: Finding) -> "FailureInContext":
        """Return the same context for another failure of the same step."""
        finding = with_repository_paths(peer, self.snapshot.tree, self.folder)
        return self._replace(finding=finding, stack=stack_of(finding, self.line_in_head), peers=())

    @property
    def place(self) -> StackFrame | None:
        """The failing line, if it is known."""
        return self.stack[0] if self.stack else None

    @property
    def places(self) -> list[Location]:
        """The failing line and the finding's other places. Lines are numbered as in `stack`."""
        in_head = self.line_in_head or (lambda _, line: line)
        first = [Location(frame.path, frame.line) for frame in self.stack[:1]]
        others = (
            Location(place.path, place.line and in_head(place.path, place.line))
            for place in self.finding.places
        )
        return list(dict.fromkeys([*first, *others]))

    @property
    def logged_step(self) -> LoggedStep | None:
        return self.job.step_at(self.finding.log_line)
