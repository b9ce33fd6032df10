"""A step as it is written in a workflow or an action, with the job and the file around it."""

from types import MappingProxyType
from typing import NamedTuple

from bot.diagnosis.repository.workflows.document import Node
from bot.diagnosis.repository.workflows.expressions import Values


class WorkflowStep(NamedTuple):
    path: str
    """The path of the workflow, or of a composite action's `action.yml`."""
    root: Node
    job: Node
    """The job, or a composite action's `runs`. Either way it has `steps`."""
    node: Node
    """The step itself. If the job failed outside its own steps, this is its container or service,
    or the job itself when that calls another repository's workflow."""
    name: str = ""
    """The step's own name as GitHub shows it. It is empty if there is none, or if it is unknown."""
    working_directory: str = ""
    """The folder relative to the repository's root. It is also empty if the folder is unknown."""
    caller: "WorkflowStep | None" = None
    """The step that uses this composite action. For a reusable workflow it is the job that calls
    it, which is then both `job` and `node`."""
    values: Values = MappingProxyType({})
    """The known values of the expressions here, such as `matrix.os` and `inputs.version`."""
    only_calls: bool = False
    """Whether the failure is inside an action or workflow that `node` uses and that is not read."""
    named_line: int = 0
    """The line that names the action, image or service that the runner could not set up."""

    @property
    def line(self) -> int:
        """The line to show to the user."""
        return self.named_line or (self.node["uses"] if self.node is self.job else self.node).line

    @property
    def job_step(self) -> "WorkflowStep":
        """The job's own step, which is this one or uses the composite action that has it."""
        caller = self.caller
        return caller.job_step if caller and caller.node is not caller.job else self
