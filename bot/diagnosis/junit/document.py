"""Read the tests of one JUnit report, with each test's attempts put together."""

from collections import Counter
from xml.etree.ElementTree import Element

from junitparser import Attr, Error, Failure, Skipped, xunit2

from bot.diagnosis.junit.results import CaseKey, CaseStatus, JUnitReports, ReportedCase
from bot.diagnosis.patterns import Pattern

MAX_NAME_CHARS = 2_000
_RUNNERS_BY_SUITE = {
    "pytest": "pytest",
    "pytest tests": "pytest",
    "jest tests": "jest",
    "vitest tests": "vitest",
    "Mocha Tests": "mocha",
}
_RUNNER_WITH_NAMESAKES = Pattern(r"org\.testng\.|\.[cm]?[jt]sx?:\d")


class _LocatedCase(xunit2.TestCase):
    """A test with the attributes that several runners add to the schema."""

    file = Attr()
    line = Attr()
    status = Attr()


def tests_in(root: Element) -> JUnitReports:
    """Return the tests under a report's root element."""
    cases: dict[CaseKey, ReportedCase] = {}
    namesakes: Counter[tuple[str, str]] = Counter()
    root_runner = _runner_of(root)
    for element in (root, *root.iterfind(".//testsuite")):
        if not len(element):
            continue
        suite = xunit2.TestSuite.fromelem(element)  # type: ignore[no-untyped-call]
        shared = ReportedCase(
            CaseStatus.PASSED,
            name="",
            suite=_name(suite.name),
            file=_name(suite.file),
            runner=root_runner or _runner_of(element),
        )
        attempts = [_read_case(case, shared) for case in suite.iterchildren(_LocatedCase)]
        # pytest-rerunfailures writes a failed attempt as a pass, and leaves it out of the total.
        total = str(len(attempts))
        hides_failures = shared.runner == "pytest" and element.get("tests", total) != total
        latest: dict[tuple[str, str, str], CaseKey] = {}
        for case in attempts:
            owner = case.classname or case.suite
            key = latest.get((owner, case.name, case.file))
            if key and (hides_failures or _may_be_retried(cases[key])):
                cases[key] = _after_retry(cases[key], case)
                continue
            key = (owner, case.name, namesakes[owner, case.name])
            namesakes[owner, case.name] += 1
            latest[owner, case.name, case.file] = key
            cases[key] = case
    return JUnitReports(cases)


def _runner_of(element: Element) -> str:
    """Return the runner that a suite's default name or its schema's address gives away."""
    if any("surefire-test-report" in value for value in element.attrib.values()):
        return "maven"
    return _RUNNERS_BY_SUITE.get(element.get("name", ""), "")


def _read_case(case: _LocatedCase, shared: ReportedCase) -> ReportedCase:
    """Read a test's result. Its captured output and its properties are never read."""
    status = CaseStatus.SKIPPED if case.status in ("disabled", "notrun") else CaseStatus.PASSED
    message = text = error_type = ""
    for entry in case:
        if isinstance(entry, Failure | Error):
            status, message, text = CaseStatus.FAILED, entry.message or "", entry.text or ""
            error_type = _name(entry.type)
            break
        if isinstance(entry, Skipped):
            status = CaseStatus.SKIPPED
        elif isinstance(entry, xunit2.FlakyFailure | xunit2.FlakyError):
            status, text = CaseStatus.FLAKY, entry.stack_trace or entry.text or ""
    return ReportedCase(
        status,
        _name(case.name),
        _name(case.classname),
        shared.suite,
        _name(case.file) or shared.file,
        case.line or "",
        message,
        text,
        error_type,
        shared.runner,
    )


def _name(attribute: str | None) -> str:
    """Return a name on one line. A very long one loses whole words, and never half a secret."""
    name = attribute or ""
    if len(name) > MAX_NAME_CHARS:
        name = name[:MAX_NAME_CHARS].rpartition(" ")[0] + " …"
    return " ".join(name.split())


def _may_be_retried(case: ReportedCase) -> bool:
    """Return whether the next entry of this name is another attempt, and not another test.

    Gradle names a parameterised case `[1] north`, without its method, and TestNG gives all of a
    method's cases one name. JavaScript's runners allow one title twice, and write one entry
    however often they try a test.
    """
    if case.status is not CaseStatus.FAILED or case.runner in ("jest", "vitest", "mocha"):
        return False
    if not case.name or case.name.startswith("[") or case.classname == case.name:
        return False
    return not _RUNNER_WITH_NAMESAKES.search(case.text)


def _after_retry(earlier: ReportedCase, later: ReportedCase) -> ReportedCase:
    if later.status is CaseStatus.PASSED:
        return earlier._replace(status=CaseStatus.FLAKY)
    return later if later.status > earlier.status else earlier
