"""Log bytes in, a Diagnosis out. No network, database or GitHub types.

>>> diagnose(b"Traceback (most recent call last):\\nKeyError: 'region'\\n").findings[0].headline
"KeyError: 'region'"
"""

from bot.diagnosis.describe.fingerprint import FINGERPRINT_VERSION
from bot.diagnosis.errors import (
    DiagnosisError,
    DiffError,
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
    Totals,
    Upgrade,
    Version,
)
from bot.diagnosis.pipeline import diagnose
from bot.diagnosis.project import ProjectRules, Rule
from bot.diagnosis.read.reader import Log, LogReader, read_log
from bot.diagnosis.repository.change import files_wanted, with_changes
from bot.diagnosis.repository.diff import Diff
from bot.diagnosis.repository.diff_reading import diff_of_files, parse_diff
from bot.diagnosis.repository.sources import MAX_SOURCE_BYTES
from bot.diagnosis.repository.versions import versions_in, with_upgrades, with_versions
from bot.diagnosis.steps.job import Job, JobStep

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
