"""What a diagnosis is made of, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

SCHEMA = 1
MAX_EXCERPT_LINES = 30

Verdict = Literal["failed", "passed", "unknown"]
Conclusion = Literal["failure", "success", "cancelled"]
Confidence = Literal["high", "medium", "low"]
Origin = Literal["log", "annotation", "run"]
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
    """A line of the log, or, with no `log_line`, a remark of ours such as "… 5 library frames"."""

    log_line: int | None
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """One distinct cause. All of its text is redacted, but was written by strangers."""

    headline: str
    origin: Origin = "log"
    log_line: int | None = None
    kind: Kind = "other"
    tool: str | None = None
    confidence: Confidence = "low"
    fatal: bool = True
    step: str | None = None
    test: str | None = None
    location: Location | None = None
    hint: str | None = None
    """Markdown when it is built in; a repository's own hint is a stranger's text."""
    fingerprint: str
    excerpt: tuple[ExcerptLine, ...] = ()
    count: int = 1
    """How many failures (tests, or reported places) have this cause."""
    tests: tuple[str, ...] = ()
    """The first of the tests that have this cause, `test` included."""
    places: tuple[Location, ...] = ()
    """The first of the places that have this cause, `location` included."""
    reproduce: str | None = None
    """A POSIX shell command, safely quoted."""
    rule: str | None = None
    """The id of the rule that recognised the message."""
    step_number: int | None = None
    """The API's number for the step, when the job's steps were given."""
    step_line: int | None = None
    """The headline's line counted within its step, as GitHub's log links count."""
    exit_code_only: bool = False
    """The log says nothing more specific than that the step failed."""

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return fields | {
            "location": self.location and _location_json(self.location),
            "excerpt": [{"log_line": row.log_line, "text": row.text} for row in self.excerpt],
            "tests": list(self.tests),
            "places": [_location_json(place) for place in self.places],
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        """Read `to_json`'s output. Fields that this release does not know are left out."""
        fields = {name: data[name] for name in cls.__dataclass_fields__ if name in data}
        fields["location"] = Location(**data["location"]) if data.get("location") else None
        fields["excerpt"] = tuple(ExcerptLine(**row) for row in data.get("excerpt", ()))
        fields["tests"] = tuple(data.get("tests", ()))
        fields["places"] = tuple(Location(**place) for place in data.get("places", ()))
        return cls(**fields)


@dataclass(frozen=True, slots=True, kw_only=True)
class Diagnosis:
    """What one job's log says. Findings come best first."""

    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    flaky_tests: tuple[str, ...] = ()
    omitted: int = 0
    """Further distinct causes that were seen and are not among the findings."""
    gate: bool = False
    """The failed step only checked the results of other jobs."""
    notes: tuple[str, ...] = ()
    """Sentences of ours about the reading, such as a limit that was reached."""

    def to_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "flaky_tests": list(self.flaky_tests),
            "findings": [finding.to_json() for finding in self.findings],
            "omitted": self.omitted,
            "gate": self.gate,
            "notes": list(self.notes),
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
        )


def _location_json(location: Location) -> dict[str, Any]:
    return {"path": location.path, "line": location.line}
