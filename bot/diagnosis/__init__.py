"""Turn the bytes of a log into a Diagnosis. This package uses no network, database or GitHub types.

>>> diagnose(b"Traceback (most recent call last):\\nKeyError: 'region'\\n").findings[0].headline
"KeyError: 'region'"
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bot.diagnosis.describe.fingerprint import FINGERPRINT_VERSION
from bot.diagnosis.errors import (
    DiagnosisError,
    DiffError,
    JUnitError,
    LogTooLargeError,
    NotALogError,
    PatternError,
)
from bot.diagnosis.model import (
    Change,
    Diagnosis,
    ExcerptLine,
    Finding,
    Location,
    StackFrame,
    StepEnd,
    ToolCount,
    Totals,
    Upgrade,
    Version,
)
from bot.diagnosis.project import ProjectRules, Rule
from bot.diagnosis.read.reader import Log, LogReader, read_log
from bot.diagnosis.steps.job import Job, JobStep

# isort: split
# This import comes last, so that the reader's libraries load near the top of the call stack. Deeper
# down, CPython 3.11 maps and unmaps a chunk of stack memory for each of their calls.
from bot.diagnosis.pipeline import diagnose

if TYPE_CHECKING:
    from bot.diagnosis.repository.diff import Diff
    from bot.diagnosis.repository.diff_reading import diff_of_files, parse_diff
    from bot.diagnosis.repository.interface import files_wanted, with_changes
    from bot.diagnosis.repository.snapshot import MAX_SOURCE_BYTES
    from bot.diagnosis.repository.versions import versions_in, with_upgrades, with_versions
else:
    # These names are imported on first use: diagnosing a log alone does not need them, and start-up
    # is most of the time that a small log takes.
    _LAZY_NAMES_BY_MODULE = {
        "interface": ("files_wanted", "with_changes"),
        "diff": ("Diff",),
        "diff_reading": ("diff_of_files", "parse_diff"),
        "snapshot": ("MAX_SOURCE_BYTES",),
        "versions": ("versions_in", "with_upgrades", "with_versions"),
    }

    def __getattr__(name: str) -> object:
        for module, names in _LAZY_NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"{__name__}.repository.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "FINGERPRINT_VERSION",
    "MAX_SOURCE_BYTES",
    "Change",
    "Diagnosis",
    "DiagnosisError",
    "Diff",
    "DiffError",
    "ExcerptLine",
    "Finding",
    "JUnitError",
    "Job",
    "JobStep",
    "Location",
    "Log",
    "LogReader",
    "LogTooLargeError",
    "NotALogError",
    "PatternError",
    "ProjectRules",
    "Rule",
    "StackFrame",
    "StepEnd",
    "ToolCount",
    "Totals",
    "Upgrade",
    "Version",
    "diagnose",
    "diff_of_files",
    "files_wanted",
    "parse_diff",
    "read_log",
    "versions_in",
    "with_changes",
    "with_upgrades",
    "with_versions",
]
