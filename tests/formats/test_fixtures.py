"""Each fixture is a tool's output, with what must be found in it: see docs/extending.md."""

import re
import tomllib
from pathlib import Path

import pytest

from bot.diagnosis import diagnose

FIXTURES = Path(__file__).parent / "fixtures"
CASES = [
    pytest.param(file.parent / f"{name}.log", expected, id=f"{file.parent.name}/{name}")
    for file in sorted(FIXTURES.glob("*/expected.toml"))
    for name, expected in tomllib.loads(file.read_text(encoding="utf-8")).items()
]
FIELDS = ("headline", "kind", "tool", "test", "count", "reproduce", "confidence", "rule")


def as_job_log(output):
    lines = [
        b"##[group]Run ./ci",
        b"./ci",
        b"shell: /usr/bin/bash -e {0}",
        b"##[endgroup]",
        *output.rstrip(b"\n").split(b"\n"),
        b"##[error]Process completed with exit code 1.",
        b"Cleaning up orphan processes",
    ]
    return b"".join(b"2026-01-02T03:04:05.1234567Z " + line + b"\n" for line in lines)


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


@pytest.mark.parametrize(("log", "expected"), CASES)
def test_the_cause_is_found_without_indentation(log, expected):
    flush_left = re.sub(rb"(?m)^[ \t]+", b"", log.read_bytes())
    diagnosis = diagnose(as_job_log(flush_left), conclusion="failure")
    assert diagnosis.findings[0].headline == expected["headline"]


def test_every_fixture_has_an_expectation():
    assert set(FIXTURES.glob("*/*.log")) == {case.values[0] for case in CASES}
