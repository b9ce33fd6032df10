"""Write small JUnit reports, and read those that real runners wrote for a small broken shop."""

import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from bot.diagnosis import diagnose, read_log
from bot.diagnosis.junit.merging import with_test_reports
from bot.diagnosis.junit.reading import read_test_reports
from tests.diagnosis.logs import job_log, script

REAL = Path(__file__).parent / "real"
SILENT = job_log(script("make test > out.txt", fails=True))


def case(name, failure=None, *, classname="shop.CartTest", inside=""):
    if failure is not None:
        inside += f"<failure>{escape(failure)}</failure>"
    return f"<testcase classname={quoteattr(classname)} name={quoteattr(name)}>{inside}</testcase>"


def suite(*cases, name="shop"):
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="{name}">\n{"".join(cases)}\n</testsuite>'.encode()


def thrown(message, method="total", line=12):
    return f"java.lang.IllegalStateException: {message}\n\tat shop.CartTest.{method}(CartTest.java:{line})"


def gradle_log(*tests, totals=""):
    """The log of a Gradle build, given pairs of a failed test's name and its line."""
    entries = (
        f"{name} FAILED\n    java.lang.IllegalStateException at CartTest.java:{line}\n"
        for name, line in tests
    )
    ending = "* What went wrong:\nExecution failed for task ':test'.\n> There were failing tests. See the report at: index.html\n\nBUILD FAILED in 9s"
    return job_log(script("./gradlew test", "\n".join([*entries, totals, "", ending]), fails=True))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def real_reports(runner):
    return zipped({path.name: path.read_bytes() for path in (REAL / runner).glob("*.xml")})


def real_log(runner, command="./ci"):
    output = (REAL / runner / "output.txt").read_text(encoding="utf-8")
    return job_log(script(command, output, fails=True))


def merged(log, artifact, project=None):
    log = read_log(log, project)
    reports = read_test_reports(artifact, "reports")
    return with_test_reports(diagnose(log), reports, log.project, log.declared)


def fatal(diagnosis):
    return [finding for finding in diagnosis.findings if finding.fatal]
