"""The tools' outputs that the tests and benchmarks share."""

from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"


def as_job_log(output, script=("./ci",)):
    lines = [
        f"##[group]Run {script[0]}".encode(),
        *map(str.encode, script),
        b"shell: /usr/bin/bash -e {0}",
        b"##[endgroup]",
        *output.rstrip(b"\n").split(b"\n"),
        b"##[error]Process completed with exit code 1.",
        b"Cleaning up orphan processes",
    ]
    return b"".join(b"2026-01-02T03:04:05.1234567Z " + line + b"\n" for line in lines)
