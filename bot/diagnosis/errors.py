"""The errors that `bot.diagnosis` raises. Their messages are for users and hold no log text."""


class DiagnosisError(Exception):
    """The base class of all errors that `bot.diagnosis` raises."""


class NotALogError(DiagnosisError):
    """The input is empty, binary, damaged, or an error page that was saved instead of a log."""


class LogTooLargeError(DiagnosisError):
    """The input exceeds a documented size limit."""


class PatternError(DiagnosisError):
    """A repository's own pattern is not valid RE2, or exceeds a limit."""


class DiffError(DiagnosisError):
    """The input is not a unified diff, or is damaged."""


class JUnitError(DiagnosisError):
    """The input has no JUnit report that can be read, or exceeds a documented limit."""
