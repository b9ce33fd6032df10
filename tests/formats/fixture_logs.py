"""The tools' outputs that the tests and benchmarks share."""

from pathlib import Path

from bot.diagnosis import read_log
from bot.diagnosis.parse.catalogue import catalogue
from bot.diagnosis.parse.rulebook import Rulebook
from bot.diagnosis.parse.step import parse_step
from bot.diagnosis.rank.gathering import gather
from bot.diagnosis.steps.outcome import outcome_of
from bot.diagnosis.steps.step import steps_of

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


def gathered_step(log):
    """The candidates in the failed step of a log."""
    log = read_log(log)
    step = outcome_of(steps_of(log), None).blamed[0].step
    return gather(parse_step(step, catalogue()), Rulebook(log.project, catalogue()))
