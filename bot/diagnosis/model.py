"""The data types of a diagnosis, and their JSON form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from bot.diagnosis.job_facts import JobFacts

SCHEMA = 1
MAX_EXCERPT_LINES = 30

Verdict = Literal["failed", "passed", "unknown"]
Conclusion = Literal["failure", "success", "cancelled"]
Confidence = Literal["high", "medium", "low"]
Origin = Literal["log", "annotation", "run", "junit"]
ChangeReason = Literal[
    "line", "frame", "symbol", "rename", "signature", "new-test", "workflow", "dependency"
]
"""The kind of fact that ties a change to a failure."""
ChangeDetail = Literal[
    "added",  # `line`: the line is new.
    "whole-file",  # `line`: the error is about the whole file, and this is its only edit.
    "brackets",  # `line`: the file does not compile, and this edit alone unbalances its brackets.
    "word",  # `line`: the error names a word that this line added, and lies elsewhere.
    "statement",  # `line`: another line of the statement that fails.
    "setting",  # `line`: the message names the subject, a key or node of a settings file.
    "declaration",  # `frame`: the line that declares the subject, which the failing line uses.
    "last-use",  # `frame`: the subject is reported as unused, and this edit removed its use.
    "stack-line",  # `frame`: the changed line is exactly the line of a stack frame.
    "file",  # `symbol`, `rename`: the subject is a file.
    "text",  # `symbol`: a test expects a value that was replaced.
    "call",  # `symbol`: a test expects a call that was removed.
    "step",  # `workflow`: the failed step was edited.
    "new-step",  # `workflow`: the failed step was added.
    "new-workflow",  # `workflow`: the whole file, or the step's job, was added.
    "script",  # `workflow`: the subject is a script, package script or target that the step ran.
    "job",  # `workflow`: an edit elsewhere in the job has the subject in common with the error.
    "dropped",  # `workflow`: the job lost the line that has the subject.
    "import",  # `dependency`: the failing file imports the package.
    "bump",  # `dependency`: the pull request changes nothing but versions.
]
"""The more specific fact, for a `ChangeReason` that covers several."""
Kind = Literal[
    "test",
    "exception",
    "compile",
    "lint",
    "dependency",
    "config",
    "permission",
    "network",
    "resource",
    "timeout",
    "cancelled",
    "policy",
    "other",
]


@dataclass(frozen=True, slots=True)
class Location:
    """A place in the user's code: `/`-separated, and relative to the workspace where known."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True, slots=True)
class ExcerptLine:
    """A line of the log. Without `log_line` it is a line of an annotation or a JUnit report, or
    whyred's own text such as "… 5 library frames"."""

    log_line: int | None
    text: str


@dataclass(frozen=True, slots=True)
class StackFrame:
    """A place in the user's code that a failure passed through."""

    path: str
    line: int | None = None
    function: str | None = None


@dataclass(frozen=True, slots=True)
class Totals:
    """The test runners' own counts. A test that ended in an error is counted as failed."""

    failed: int
    passed: int


@dataclass(frozen=True, slots=True)
class ToolCount:
    """How much one tool reported in the failed steps, whether or not the findings hold it all."""

    tool: str
    tests: int = 0
    """The number of distinct failed tests that the log names."""
    errors: int = 0
    """The number of problems, taken from the tool's own totals if it printed them."""
    lesser: int = 0
    """The number of its failures that are only warnings or infos."""


@dataclass(frozen=True, slots=True)
class StepEnd:
    """What a failed step ran, and how it ended."""

    name: str | None = None
    command: str | None = None
    """The step's script, or None if the step runs an action."""
    exit_code: int | None = None
    tail: tuple[ExcerptLine, ...] = ()
    """The step's last lines."""
    suspects: tuple[ExcerptLine, ...] = ()
    """Other lines that could be the cause, best first. No excerpt or tail holds them."""
    failed_tests: tuple[str, ...] = ()
    """The step's first few failed tests, whether or not a finding names them."""
    around: tuple[ExcerptLine, ...] = ()
    """The lines near the step's first findings that no excerpt or tail holds, nearest first."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        for name in ("tail", "suspects", "around"):
            fields[name] = tuple(ExcerptLine(**row) for row in data.get(name, ()))
        fields["failed_tests"] = tuple(data.get("failed_tests", ()))
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class Change:
    """The changed line of the pull request that is tied to a failure."""

    path: str
    line: int
    """The line number in the new file. It is 1 if the file was removed, or only renamed."""
    reason: ChangeReason
    hunk: tuple[str, ...] = ()
    """The diff's lines around the change, each with its `+`, `-` or space. Where some are left
    out, a line that begins with `…` says how many."""
    detail: ChangeDetail | None = None
    subject: str = ""
    """The name, file, function, script or package that the fact is about."""
    before: str = ""
    after: str = ""
    """The subject's name, value or version before and after the change. Empty if it has none."""
    uses: tuple[Location, ...] = ()
    """The places that still use a name or a file that the change removed."""

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["hunk"] = tuple(data.get("hunk", ()))
        fields["uses"] = tuple(Location(**use) for use in data.get("uses", ()))
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class Version:
    """A package, an action or a runtime, as the job installed it."""

    name: str
    version: str


@dataclass(frozen=True, slots=True)
class Upgrade:
    """Something that the failure names, and that had another version when the job last passed."""

    name: str
    before: str
    after: str


@dataclass(frozen=True, slots=True)
class Artifact:
    """A file that the job uploaded, and the page from which a person downloads it."""

    name: str
    url: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One distinct cause of a failure. All of its text is redacted, but is still untrusted."""

    headline: str
    message: str = ""
    """The whole message on one line, in the log's words. It defaults to the headline."""
    origin: Origin = "log"
    log_line: int | None = None
    kind: Kind = "other"
    tool: str | None = None
    confidence: Confidence = "low"
    fatal: bool = True
    transient: bool = False
    """Whether the failure is of a kind that another attempt can mend."""
    step: str | None = None
    test: str | None = None
    location: Location | None = None
    hint: str | None = None
    """Advice on the failure. A built-in hint is Markdown; a repository's hint is untrusted text."""
    hint_links: tuple[str, ...] = ()
    """The URLs that the hint's author wrote. No other URL may be rendered as a link."""
    hint_checked: bool = False
    """Whether the hint comes from inspecting the repository, and not from a rule."""
    fingerprint: str
    excerpt: tuple[ExcerptLine, ...] = ()
    count: int = 1
    """How many failures (tests, or reported places) have this cause."""
    tests: tuple[str, ...] = ()
    """The first few tests that have this cause, `test` included."""
    places: tuple[Location, ...] = ()
    """The first few places that have this cause, `location` included."""
    reproduce: str | None = None
    """A safely quoted POSIX shell command that reproduces the failure."""
    rule: str | None = None
    """The id of the rule that recognised the message."""
    step_number: int | None = None
    """The API's number for the step, when the job's steps were given."""
    step_line: int | None = None
    """The headline's line counted within its step, as GitHub's log links count."""
    exit_code_only: bool = False
    """Whether the log says nothing more specific than that the step failed."""
    assertion: bool = False
    """Whether this is a failed assertion: it says how a test failed, and is no separate error."""
    frames: tuple[StackFrame, ...] = ()
    """The first few stack frames in the user's code, deepest first."""
    libraries: tuple[str, ...] = ()
    """The installed packages that the frames pass through, deepest first."""
    workflow: Location | None = None
    """The place in the workflow file that defines the failed step."""
    change: Change | None = None
    leads: tuple[StackFrame, ...] = ()
    """The changed functions that the failure reaches, if no single change is tied to it."""
    untouched: str | None = None
    """What the pull request leaves alone: the failing file, or `*.py` for all of its language."""
    versions: tuple[Version, ...] = ()
    """The versions that the log gives for the packages, actions and runtimes the failure names."""
    upgrades: tuple[Upgrade, ...] = ()
    patch: str | None = None
    """A unified diff that fixes this failure: printed in the log, or made from a checked fact."""
    patch_made: bool = False
    """Whether whyred generated the patch, as opposed to a tool printing it."""
    fix: str | None = None
    """The command that makes `patch`, quoted like `reproduce`."""

    def __post_init__(self) -> None:
        if not self.message:
            object.__setattr__(self, "message", self.headline)

    def to_json(self) -> dict[str, Any]:
        return asdict(self, dict_factory=_dict_with_lists)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Read `to_json`'s output. Fields that this release does not know are left out."""
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        for name in ("location", "workflow"):
            fields[name] = Location(**data[name]) if data.get(name) else None
        fields["excerpt"] = tuple(ExcerptLine(**row) for row in data.get("excerpt", ()))
        fields |= {name: tuple(data.get(name, ())) for name in ("tests", "libraries")}
        fields["hint_links"] = tuple(data.get("hint_links", ()))
        fields["places"] = tuple(Location(**place) for place in data.get("places", ()))
        for name in ("frames", "leads"):
            fields[name] = tuple(StackFrame(**frame) for frame in data.get(name, ()))
        fields["versions"] = tuple(Version(**version) for version in data.get("versions", ()))
        fields["upgrades"] = tuple(Upgrade(**upgrade) for upgrade in data.get("upgrades", ()))
        if change := data.get("change"):
            fields["change"] = Change.from_json(change)
        return cls(**fields)


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """The result of diagnosing one job's log. The findings are ordered best first."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    flaky_tests: tuple[str, ...] = ()
    omitted: int = 0
    """The number of further distinct causes that were seen and are not among the findings."""
    gate: bool = False
    """Whether the failed step only checked the results of other jobs."""
    notes: tuple[str, ...] = ()
    """whyred's own remarks on reading the log, such as that a limit was reached."""
    tests: Totals | None = None
    """The test totals of the failed steps, or None if no runner printed its totals."""
    counts: tuple[ToolCount, ...] = ()
    """How much each tool reported. A tool is left out if part of a long step was only skimmed
    and the tool printed no total."""
    steps: tuple[StepEnd, ...] = ()
    """The steps that failed the job."""
    merged_head: str | None = None
    merged_into: str | None = None
    """The commit into which the job's checkout merged `merged_head`. Both are full commit ids."""
    job: JobFacts = field(default_factory=JobFacts)
    artifacts: tuple[Artifact, ...] = ()
    """The job's uploads that GitHub listed when the log was read."""

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "flaky_tests": list(self.flaky_tests),
            "findings": [finding.to_json() for finding in self.findings],
            "omitted": self.omitted,
            "gate": self.gate,
            "notes": list(self.notes),
            "tests": asdict(self.tests) if self.tests else None,
            "counts": [asdict(count) for count in self.counts],
            "steps": [asdict(step, dict_factory=_dict_with_lists) for step in self.steps],
            "merged_head": self.merged_head,
            "merged_into": self.merged_into,
            "job_facts": self.job.to_json(),
            "artifacts": [asdict(artifact) for artifact in self.artifacts],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            verdict=data["verdict"],
            findings=tuple(map(Finding.from_json, data.get("findings", ()))),
            flaky_tests=tuple(data.get("flaky_tests", ())),
            omitted=data.get("omitted", 0),
            gate=data.get("gate", False),
            notes=tuple(data.get("notes", ())),
            tests=Totals(**data["tests"]) if data.get("tests") else None,
            counts=tuple(ToolCount(**count) for count in data.get("counts", ())),
            steps=tuple(map(StepEnd.from_json, data.get("steps", ()))),
            merged_head=data.get("merged_head"),
            merged_into=data.get("merged_into"),
            job=JobFacts.from_json(data.get("job_facts", {})),
            artifacts=tuple(Artifact(**artifact) for artifact in data.get("artifacts", ())),
        )


def _dict_with_lists(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}
