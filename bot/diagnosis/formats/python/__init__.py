"""The output of Python and its tools."""

from bot.diagnosis.blocks import Format
from bot.diagnosis.formats.python import (
    pytest_progress,
    pytest_report,
    tracebacks,
    unittest_report,
)

FORMATS: tuple[Format, ...] = (
    pytest_report.pytest_section,
    pytest_report.pytest_entry,
    pytest_report.pytest_internal_error,
    pytest_report.pytest_timeout,
    pytest_report.pytest_explanation,
    tracebacks.faulthandler,
    pytest_progress.pytest_verdict,
    unittest_report.unittest_failure,
    unittest_report.unittest_verdict,
    unittest_report.doctest_failure,
    tracebacks.traceback,
)
