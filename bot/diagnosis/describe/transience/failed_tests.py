"""Tell a test that a real download has failed from one that only mentions or provokes a fault."""

from bot.diagnosis.describe.transience.faults import (
    COMPARISON,
    MAX_REPORT_LINES,
    faults_in,
    has_lasting_fault,
    has_sign,
)
from bot.diagnosis.describe.transience.hosts import (
    hosts_in,
    is_outside,
)
from bot.diagnosis.parse.spans import line_texts
from bot.diagnosis.patterns import Pattern
from bot.diagnosis.rank.candidates import Candidate
from bot.diagnosis.read.lines import Lines

_EXCEPTION = Pattern(r"^(?:E +|Caused by: )?[\w.:]*(?:Error|Exception|Timeout): ")
_PROVOKES_FAULT = Pattern(
    r"(?i)retr[yi]|time[d_ ]*out|unavailable|unreachable|offline|rate.?limit|error|fail|raise|throw"
    r"|(?:^|\D)(?:429|50[0234])(?:\D|$)"
)
"""Matches the name of a test that brings about the fault on purpose."""
_MOCK = Pattern(r"(?i)mock|side_effect|\bnock\b|\bresponses\.|\brespx\b|simulated")


def is_failed_download_in_test(failure: Candidate, message: Lines) -> bool:
    """Return whether a test ended in the exception of a real download from a named host."""
    block = failure.block
    faults = faults_in(message)
    if not faults:
        return False
    span = failure.stream[block.span.start : block.span.stop][:MAX_REPORT_LINES]
    if _PROVOKES_FAULT.search(block.test or "") or any(map(_MOCK.search, line_texts(span))):
        return False
    report = failure.lines[:MAX_REPORT_LINES]
    exceptions = [*message, *(line for line in report if _EXCEPTION.search(line.text))]
    if any(map(COMPARISON.search, line_texts(exceptions))) or has_lasting_fault(exceptions):
        return False
    hosts = hosts_in(line_texts(faults)) or hosts_in(line_texts(exceptions))
    return bool(hosts) and all(map(is_outside, hosts)) and has_sign("download", exceptions)
