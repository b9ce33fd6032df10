"""The errors that `bot.diagnosis` raises. Their messages are for users and hold no log text."""


class DiagnosisError(Exception):
    """The base of them all."""


class NotALogError(DiagnosisError):
    """The input is empty, binary, damaged, or an error page saved in a log's place."""


class LogTooLargeError(DiagnosisError):
    """The input is past a stated limit."""


class PatternError(DiagnosisError):
    """A repository's own pattern is not valid RE2, or is past a limit."""


class DiffError(DiagnosisError):
    """The input is not a unified diff, or is damaged."""
