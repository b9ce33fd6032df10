"""Facts that a job's log gives about the job. They are stored, as the repository is read later."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

MAX_STEPS = 100
MAX_INPUTS = 40
MAX_CHARS = 120
"""Each stored text is cut to this length."""


@dataclass(frozen=True, slots=True)
class LoggedStep:
    """A step as its header shows it. A composite action's children are steps here too."""

    title: str
    """The action, or the script's first line. It is empty for a failed step that has no header:
    the job's set-up, a post step, or a step that the runner could not start. It is also empty for
    the entry that stands for all the later jobs in the same file."""
    log_line: int
    failed: bool = False
    inputs: tuple[str, ...] = ()
    """A failed step's inputs, each as `name: value`. The runner does not print empty inputs."""
    empty_variables: tuple[str, ...] = ()
    """The names in a failed step's `env:` that have no value."""
    may_be_composite: bool = False
    """Whether it is an action that printed nothing, so the next steps may be its children."""
    depth: int = 0
    """How many composite actions it is inside. Older runners do not say, and then it is 0."""
    script_lines: int = 0
    """How many lines a failed step's script had once the expressions were filled in."""
    errors: tuple[str, ...] = ()
    """For a step without a header, the runner's messages about what it could not set up."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(**_known_fields(cls, data))


@dataclass(frozen=True, slots=True, kw_only=True)
class JobFacts:
    """What a log says about its job. A field is empty if the log does not give it."""

    name: str = ""
    system: str = ""
    """`linux`, `macos` or `windows`."""
    secret_source: str = ""
    """The runner's word for whose secrets the job got: `Actions`, `Dependabot` or `None`."""
    permissions: tuple[str, ...] = ()
    """The permissions of `GITHUB_TOKEN`, as the runner prints them: `Contents: read`."""
    runtimes: tuple[str, ...] = ()
    """The runtimes that the job set up, each as `python 3.9.23`."""
    called_workflow: str = ""
    """The reusable workflow that the job is in, as `owner/repository/path`."""
    inputs: tuple[str, ...] = ()
    """The inputs of the reusable workflow, each as `name: value`."""
    tests_merge: bool = False
    """Whether the job checked out a pull request's merge commit."""
    has_all_steps: bool = False
    """Whether the log begins with the job's set-up and `steps` leaves no step out."""
    steps: tuple[LoggedStep, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """Return the JSON form. It omits defaults, since the Action must fit it into a comment."""
        data = _without_defaults(self)
        return {**data, "steps": list(map(_without_defaults, self.steps))} if self.steps else data

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        steps = tuple(map(LoggedStep.from_json, data.get("steps", ())))
        return cls(**_known_fields(cls, {**data, "steps": steps}))

    def step_at(self, log_line: int | None) -> LoggedStep | None:
        """Return the step that printed this line or, if the line is None, the first failed step."""
        if log_line is None:
            return next((step for step in self.steps if step.failed), None)
        return next((step for step in reversed(self.steps) if step.log_line <= log_line), None)


def _without_defaults(facts: LoggedStep | JobFacts) -> dict[str, Any]:
    values = ((field, getattr(facts, field.name)) for field in fields(facts))
    return {
        field.name: list(value) if isinstance(value, tuple) else value
        for field, value in values
        if value != field.default
    }


def _known_fields(cls: type[LoggedStep | JobFacts], data: Mapping[str, Any]) -> dict[str, Any]:
    known = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
    return {name: tuple(item) if isinstance(item, list) else item for name, item in known.items()}
