"""Read the tests of one JUnit report, with each test's attempts put together."""

from collections import Counter
from xml.etree.ElementTree import Element

from junitparser import Attr, Error, Failure, Skipped, xunit2

from bot.diagnosis.junit.results import CaseKey, CaseStatus, JUnitReports, ReportedCase

MAX_NAME_CHARS = 2_000
_SCRIPT_FILES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")


class _LocatedCase(xunit2.TestCase):
    """A test with the attributes that several runners add to the schema."""

    file = Attr()
    line = Attr()
    status = Attr()


def tests_in(root: Element) -> JUnitReports:
    """Return the tests under a report's root element."""
    cases: dict[CaseKey, ReportedCase] = {}
    namesakes: Counter[tuple[str, str]] = Counter()
    for element in (root, *root.iterfind(".//testsuite")):
        suite = xunit2.TestSuite.fromelem(element)  # type: ignore[no-untyped-call]
        name, file = _name(suite.name), _name(suite.file)
        attempts = [_read_case(case, name, file) for case in suite.iterchildren(_LocatedCase)]
        # pytest-rerunfailures writes a failed attempt as a pass, and leaves it out of the total.
        hides_failures = name == "pytest" and element.get("tests") != str(len(attempts))
        in_suite: dict[CaseKey, ReportedCase] = {}
        for case in attempts:
            owner = case.classname or case.suite
            key = (owner, case.name, namesakes[owner, case.name])
            if _may_have_namesakes(case):
                namesakes[owner, case.name] += 1
            if earlier := in_suite.get(key):
                case = _after_retry(earlier, case, hides_failures=hides_failures)
            in_suite[key] = case
        for key, case in in_suite.items():
            if key not in cases or case.status > cases[key].status:
                cases[key] = case
    return JUnitReports(cases)


def _read_case(case: _LocatedCase, suite: str, suite_file: str) -> ReportedCase:
    """Read a test's result. Its captured output and its properties are never read."""
    status = CaseStatus.SKIPPED if case.status in ("disabled", "notrun") else CaseStatus.PASSED
    message = text = ""
    for entry in case:
        if isinstance(entry, Failure | Error):
            status, message, text = CaseStatus.FAILED, entry.message or "", entry.text or ""
            break
        if isinstance(entry, Skipped):
            status = CaseStatus.SKIPPED
        elif isinstance(entry, xunit2.FlakyFailure | xunit2.FlakyError):
            status = CaseStatus.FLAKY
    file = _name(case.file) or suite_file
    names = _name(case.name), _name(case.classname), suite
    return ReportedCase(status, *names, file, case.line or "", message, text)


def _name(attribute: str | None) -> str:
    """Return a name on one line. A very long one loses whole words, and never half a secret."""
    name = attribute or ""
    if len(name) > MAX_NAME_CHARS:
        name = name[:MAX_NAME_CHARS].rpartition(" ")[0] + " …"
    return " ".join(name.split())


def _may_have_namesakes(case: ReportedCase) -> bool:
    """Return whether another entry of this name is another test, and not another attempt.

    Gradle names a parameterised case `[1] north`, without its method. JavaScript's runners allow
    one title twice, and write one entry however often they try a test.
    """
    if not case.name or case.name.startswith("[") or case.classname == case.name:
        return True
    return case.classname.endswith(_SCRIPT_FILES) or case.suite.endswith(_SCRIPT_FILES)


def _after_retry(
    earlier: ReportedCase, later: ReportedCase, *, hides_failures: bool
) -> ReportedCase:
    if later.status is CaseStatus.PASSED and (earlier.status > CaseStatus.PASSED or hides_failures):
        return later._replace(status=CaseStatus.FLAKY)
    return later if later.status > earlier.status else earlier
