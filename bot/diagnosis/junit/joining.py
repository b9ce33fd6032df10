"""Join the findings of a log with the causes in its reports, so that each test fails once."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from bot.diagnosis.describe.diagnosis import MAX_FINDINGS
from bot.diagnosis.describe.findings import MAX_LISTED
from bot.diagnosis.junit.describing import CaseDescriber, ReportedCause
from bot.diagnosis.junit.gaps import (
    is_vague,
    lacks_message,
    may_have_failed_in_tests,
    step_of_tests,
)
from bot.diagnosis.junit.results import ReportedCase
from bot.diagnosis.model import MAX_EXCERPT_LINES, Diagnosis, ExcerptLine, Finding, Location
from bot.diagnosis.redaction import MASK

REPORT_REMARK = "… and in the JUnit report:"
MAX_LOG_ROWS = 6


class FindingJoiner:
    """Makes one list of a log's fatal findings and its reports' causes."""

    def __init__(
        self,
        diagnosis: Diagnosis,
        log_names: Mapping[ReportedCase, str],
        describer: CaseDescriber,
    ) -> None:
        self._diagnosis, self._log_names, self._describer = diagnosis, log_names, describer
        self._logged = logged = [finding for finding in diagnosis.findings if finding.fatal]
        self._finding_of = {
            test: finding for finding in reversed(logged) for test in _tests_of(finding)
        }
        self._improved: dict[str, Finding] = {}
        """The log's findings that gained something, by fingerprint."""
        self._replaced_tests = set(diagnosis.flaky_tests)
        """The tests that leave a finding which has no message."""

    def join(self) -> tuple[list[Finding], int]:
        """Return the findings, best first, and how many of the reports' causes found no room."""
        new_causes = [cause for cause in self._describer.causes() if not self._join_to_log(cause)]
        kept = [remainder for finding in self._logged if (remainder := self._remainder(finding))]
        if new_causes or any(finding.test for finding in kept):
            kept = [finding for finding in kept if not _gives_way(finding)]
        findings = {finding.fingerprint: finding for finding in kept}
        omitted = 0
        for cause in new_causes:
            if len(findings) >= MAX_FINDINGS:
                omitted += 1
                continue
            finding = self._written(cause)
            if same := findings.get(finding.fingerprint) or _at_same_line(finding, kept):
                finding = _with_tests(findings[same.fingerprint], finding.tests, finding.count)
            findings[finding.fingerprint] = finding
        return sorted(findings.values(), key=_position), omitted

    def _join_to_log(self, cause: ReportedCause) -> bool:
        """Add the cause to the log's findings that say as much. Return whether it is all there."""
        in_log = [self._log_finding(case) for case in cause.cases]
        findings = list(filter(None, in_log))
        if cause.has_message:
            findings = [finding for finding in findings if not _needs_details(finding)]
        self._replaced_tests.update(
            self._log_names[case]
            for case, finding in zip(cause.cases, in_log, strict=True)
            if finding and cause.has_message and _needs_details(finding)
        )
        if not findings:
            return False
        kept = {finding.fingerprint: finding for finding in findings}
        added = [
            name
            for name, finding in zip(self._names(cause), in_log, strict=True)
            if not finding or finding.fingerprint not in kept
        ]
        for fingerprint, finding in kept.items():
            finding = self._improved.setdefault(fingerprint, finding)
            if cause.has_message and not _has_line(finding):
                reported = self._describer.finding(cause)
                self._improved[fingerprint] = _with_place_of(reported, finding)
        first = self._improved[findings[0].fingerprint]
        shown = [self._describer.redacted_name(name) for name in added[:MAX_LISTED]]
        self._improved[first.fingerprint] = _with_tests(first, shown, len(added))
        return True

    def _remainder(self, finding: Finding) -> Finding | None:
        """Return the log's finding without the tests that a report says more about, if any stay."""
        finding = self._improved.get(finding.fingerprint, finding)
        tests = _tests_of(finding)
        remaining = tuple(test for test in tests if test not in self._replaced_tests)
        if len(remaining) == len(tests) or not _needs_details(finding):
            return finding
        if not remaining:
            return None
        count = finding.count - len(tests) + len(remaining)
        command = finding.reproduce if finding.test == remaining[0] else None
        return replace(finding, test=remaining[0], tests=remaining, count=count, reproduce=command)

    def _written(self, cause: ReportedCause) -> Finding:
        names = list(dict.fromkeys(self._names(cause)))
        tests = tuple(map(self._describer.redacted_name, names[:MAX_LISTED]))
        finding = self._describer.finding(cause)
        finding = replace(finding, test=tests[0], tests=tests, count=len(names))
        if in_log := next(filter(None, map(self._log_finding, cause.cases)), None):
            return _with_log_line_of(in_log, finding)
        if not may_have_failed_in_tests(self._diagnosis):
            # The log has a cause of its own, and no sign that the tests failed the job too.
            return replace(finding, confidence="medium")
        step = step_of_tests(self._diagnosis).name
        numbers = (logged.step_number for logged in self._logged if logged.step == step)
        return replace(finding, step=step, step_number=next(numbers, None))

    def _log_finding(self, case: ReportedCase) -> Finding | None:
        return self._finding_of.get(self._log_names.get(case, ""))

    def _names(self, cause: ReportedCause) -> list[str]:
        pairs = zip(cause.cases, cause.tests, strict=True)
        return [self._log_names.get(case, test) for case, test in pairs]


def _tests_of(finding: Finding) -> tuple[str, ...]:
    return finding.tests or ((finding.test,) if finding.test else ())


def _needs_details(finding: Finding) -> bool:
    """Return whether a report's failure should replace the log's. A masked message always stays."""
    if not finding.test or MASK in finding.message.replace(finding.test, ""):
        return False
    is_line_of_summary = len(finding.excerpt) <= 1 and not _has_line(finding)
    return is_line_of_summary or lacks_message(finding)


def _has_line(finding: Finding) -> bool:
    return bool(finding.location and finding.location.line)


def _gives_way(finding: Finding) -> bool:
    """Return whether a finding adds nothing to failed tests. A guess at another error stays."""
    return is_vague(finding) and (finding.exit_code_only or finding.kind in ("test", "other"))


def _position(finding: Finding) -> int:
    """Return a sort key: the log's causes, then the reports' own tests, then the log's guesses."""
    if finding.confidence == "low":
        return 3
    if is_vague(finding):
        return 2
    return 1 if finding.origin == "junit" else 0


def _at_same_line(finding: Finding, logged: Sequence[Finding]) -> Finding | None:
    """Return the log's failed test at the same line, since failures at one line are one cause."""
    place = finding.location
    if not place or not place.line:
        return None
    detailed = (other for other in logged if other.test and not lacks_message(other))
    return next((other for other in detailed if other.location == place), None)


def _with_tests(finding: Finding, tests: Sequence[str], count: int) -> Finding:
    """Add `count` tests, of which `tests` are the first."""
    known = _tests_of(finding)
    listed = tuple(dict.fromkeys([*known, *tests]))
    # The tests that the log counted and did not list are among the added ones.
    total = max(finding.count, len(listed) + count - len(tests))
    return replace(finding, tests=listed[:MAX_LISTED], count=total)


def _with_place_of(reported: Finding, logged: Finding) -> Finding:
    if not reported.location:
        return logged
    return replace(
        logged,
        location=reported.location,
        places=reported.places,
        frames=reported.frames,
        libraries=reported.libraries,
    )


def _with_log_line_of(logged: Finding, reported: Finding) -> Finding:
    """Return the report's finding with the log's line, step and command for the same test."""
    is_same_test = logged.test in reported.tests
    rows = [row for row in logged.excerpt if is_same_test and row.log_line]
    if not 0 < len(rows) <= MAX_LOG_ROWS:
        rows = [ExcerptLine(logged.log_line, logged.headline)]
    # The first row of a report's excerpt is the test's name, which the log's rows have too.
    details = reported.excerpt[1:] if logged.test == reported.test else reported.excerpt
    location = _more_complete(reported.location, logged.location)
    return replace(
        reported,
        origin=logged.origin,
        headline=logged.headline,
        log_line=logged.log_line,
        step=logged.step,
        step_number=logged.step_number,
        step_line=logged.step_line,
        tool=logged.tool or reported.tool,
        location=location,
        places=tuple(filter(None, [location, *reported.places[1:]])),
        reproduce=(logged.reproduce if is_same_test else None) or reported.reproduce,
        excerpt=(*rows, ExcerptLine(None, REPORT_REMARK), *details)[:MAX_EXCERPT_LINES],
    )


def _more_complete(reported: Location | None, logged: Location | None) -> Location | None:
    """Return the report's place, with the log's path if that gives more of the same file's."""
    if reported and logged and logged.path.endswith(f"/{reported.path}"):
        return replace(reported, path=logged.path)
    return reported or logged
