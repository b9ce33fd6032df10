"""Each fixture is a tool's output, with what must be found in it: see docs/extending.md."""

import re
import tomllib

import pytest

from bot.diagnosis import diagnose
from bot.diagnosis.parse.blocks import Role
from bot.diagnosis.read.retention import STRONG_ERROR, mild_error_pattern
from tests.formats.fixture_logs import FIXTURES, as_job_log, gathered_step
from tests.formats.snapshots import described, recorded

CASES = [
    pytest.param(file.parent / f"{name}.log", expected, id=f"{file.parent.name}/{name}")
    for file in sorted(FIXTURES.glob("*/expected.toml"))
    for name, expected in tomllib.loads(file.read_text(encoding="utf-8")).items()
]
LOGS = [pytest.param(case.values[0], id=case.id) for case in CASES]
FIELDS = ("headline", "kind", "tool", "test", "count", "reproduce", "confidence", "rule")


@pytest.mark.parametrize(("log", "expected"), CASES)
def test_the_cause_is_found(log, expected):
    assert set(expected) <= {*FIELDS, "source", "location", "shows", "hides", "causes", "flaky"}
    assert expected["source"] and expected["headline"]
    diagnosis = diagnose(as_job_log(log.read_bytes()), conclusion="failure")
    first = diagnosis.findings[0]
    excerpt = "\n".join(row.text for row in first.excerpt)
    found = {name: getattr(first, name) for name in FIELDS} | {
        "location": str(first.location or ""),
        "causes": sum(finding.fatal for finding in diagnosis.findings),
        "flaky": list(diagnosis.flaky_tests),
    }
    wanted = {name: value for name, value in expected.items() if name in found}
    assert {name: found[name] for name in wanted} == wanted
    assert [text for text in expected.get("shows", ()) if text not in excerpt] == []
    assert [text for text in expected.get("hides", ()) if text in excerpt] == []
    assert described(diagnosis) == recorded(log.parent)[log.stem], "run `make snapshots`"


@pytest.mark.parametrize(("log", "expected"), CASES)
def test_the_cause_is_found_without_indentation(log, expected):
    flush_left = re.sub(rb"(?m)^[ \t]+", b"", log.read_bytes())
    diagnosis = diagnose(as_job_log(flush_left), conclusion="failure")
    assert diagnosis.findings[0].headline == expected["headline"]


@pytest.mark.parametrize("log", LOGS)
def test_the_report_does_not_swallow_a_later_error(log):
    later = b"Copying a file to the folder\n" * 30 + b"later.c:1:1: error: unknown type name"
    candidates = gathered_step(as_job_log(log.read_bytes().rstrip() + b"\n" + later)).candidates
    assert any("later.c" in one.block.headline.text for one in candidates)


@pytest.mark.parametrize("log", LOGS)
def test_a_report_reads_the_same_among_many_like_it(log):
    """Its fields then repeat, as a wrapper's labels do."""

    def headlines(output):
        found = gathered_step(as_job_log(output)).candidates
        return {x.number for x in found if x.block.folder and x.block.role is Role.FAILURE}

    once = log.read_bytes().rstrip() + b"\n\n"
    assert headlines(once) <= headlines(once * 4)


def test_every_fixture_has_an_expectation():
    assert set(FIXTURES.glob("*/*.log")) == {case.values[0] for case in CASES}


def test_a_long_step_would_keep_some_of_every_fixture():
    def is_kept(log):
        output = b"\n".join(as_job_log(log.read_bytes()).split(b"\n")[4:-3]) + b"\n"
        return STRONG_ERROR.search(output) or mild_error_pattern().search(output)

    assert [log for log in FIXTURES.glob("*/*.log") if not is_kept(log)] == []
