"""What JUnit reports say of their tests, and the limits on reading them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

MAX_PACKED_BYTES = 64 << 20
"""The size of an artifact or a zip archive as it is stored."""
MAX_UNPACKED_BYTES = 128 << 20
"""The size of all the reports in it together. Other files are not unpacked."""
MAX_REPORT_BYTES = 32 << 20
MAX_MEMBERS = 20_000
MAX_CASES = 200_000
MAX_NODES = 1_000_000
"""The number of XML elements and attributes in all the reports together."""


class CaseStatus(IntEnum):
    """How a test ended. If two reports disagree, the higher value holds."""

    SKIPPED = 0
    PASSED = 1
    FLAKY = 2
    FAILED = 3


class ReportedCase(NamedTuple):
    """One test in a report. Nothing in it is redacted."""

    status: CaseStatus
    name: str
    classname: str = ""
    suite: str = ""
    file: str = ""
    line: str = ""
    message: str = ""
    """The failure's message, as the report gives it apart from `text`."""
    text: str = ""
    """The failure's details, which usually repeat the message and add a stack."""
    error_type: str = ""
    runner: str = ""
    """The runner that wrote the report, if the report says so."""

    @property
    def method(self) -> str:
        """The name without its parameters."""
        return self.name.partition("(")[0].partition("[")[0].partition("{")[0]


CaseKey = tuple[str, str, int]
"""A test's class or suite, its name, and how many other tests of its report have both."""


class UnreadReport(NamedTuple):
    name: str
    """The file's name, which a stranger may have chosen."""
    reason: str


@dataclass(frozen=True, slots=True, repr=False)
class JUnitReports:
    """The tests of one or more reports. It is not redacted: never store or print it."""

    cases: Mapping[CaseKey, ReportedCase] = field(default_factory=dict)
    unread: tuple[UnreadReport, ...] = ()
    """The reports that were damaged or too large."""

    def with_status(self, status: CaseStatus) -> list[ReportedCase]:
        return [case for case in self.cases.values() if case.status is status]


def combined(all_reports: Iterable[JUnitReports]) -> JUnitReports:
    """Return the reports as one. A test that is in several counts once, with its worst result."""
    cases: dict[CaseKey, ReportedCase] = {}
    unread: list[UnreadReport] = []
    for reports in all_reports:
        unread += reports.unread
        for key, case in reports.cases.items():
            if key not in cases or case.status > cases[key].status:
                cases[key] = case
    return JUnitReports(cases, tuple(unread))
