"""Log bytes in, a Diagnosis out. No network, database or GitHub types.

>>> diagnose(b"Traceback (most recent call last):\\nKeyError: 'region'\\n").findings[0].headline
"KeyError: 'region'"
"""

from bot.diagnosis.engine import diagnose
from bot.diagnosis.errors import DiagnosisError, LogTooLargeError, NotALogError, PatternError
from bot.diagnosis.fingerprint import FINGERPRINT_VERSION
from bot.diagnosis.job import Job, JobStep
from bot.diagnosis.model import Diagnosis, ExcerptLine, Finding, Location
from bot.diagnosis.project import ProjectRules, Rule
from bot.diagnosis.reader import Log, LogReader, read_log

__all__ = [
    "FINGERPRINT_VERSION",
    "Diagnosis",
    "DiagnosisError",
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
    "diagnose",
    "read_log",
]
