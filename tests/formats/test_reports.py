"""Each problem of a linter's list, a scanner's report or a failed task is a cause of its own."""

import tomllib
from pathlib import Path

import pytest

from bot.diagnosis import diagnose
from tests.formats.fixture_logs import as_job_log

REPORTS = {
    f"{file.stem}/{name}": report
    for file in sorted(Path(__file__).with_name("reports").glob("*.toml"))
    for name, report in tomllib.loads(file.read_text(encoding="utf-8")).items()
}
SCANS = [name for name, report in REPORTS.items() if not report["causes"][0][0]]


def causes(output):
    findings = diagnose(as_job_log(output.encode()), conclusion="failure").findings
    return [finding for finding in findings if finding.fatal and finding.confidence != "low"]


@pytest.mark.parametrize("report", REPORTS.values(), ids=REPORTS)
def test_each_problem_is_a_cause(report):
    found = causes(report["output"])
    assert [str(cause.location or "") for cause in found] == [x[0] for x in report["causes"]]
    for cause, (_, words) in zip(found, report["causes"], strict=True):
        assert words in cause.headline
        assert bool(cause.test) == ("Tests:" in report["output"])


@pytest.mark.parametrize("name", SCANS)
def test_a_scan_that_only_informs_is_no_cause_beside_a_later_failure(name):
    later = "\n> shop@1.0.0 build\nsrc/till.c:3:10: error: unknown type name 'fare'\n"
    found = causes(REPORTS[name]["output"] + later)
    assert [str(cause.location) for cause in found] == ["src/till.c:3"]


def test_release_notes_that_name_advisories_are_no_scan():
    notes = "  * Fix CVE-2025-1111  in the parser\n  * Fix CVE-2025-2222  in the printer\n"
    assert [cause.headline for cause in causes(notes) if cause.kind == "dependency"] == []


def test_a_builds_warnings_of_advisories_are_no_scan():
    warning = "warning: tax 1.{0} has a high severity vulnerability, see CVE-2025-111{0}\n"
    found = causes(warning.format(1) + warning.format(2))
    assert [cause.headline for cause in found if cause.kind == "dependency"] == []
