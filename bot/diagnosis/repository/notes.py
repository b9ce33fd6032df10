"""What a diagnosis says when part of the repository could not be read."""

from dataclasses import replace

from bot.diagnosis.model import Diagnosis
from bot.diagnosis.redaction import Redactor
from bot.diagnosis.repository.diff import Diff

MAX_DAMAGED_NAMED = 3


def with_note(diagnosis: Diagnosis, note: str | None) -> Diagnosis:
    """Add the note, unless the log has no failure, for which the repository would not matter."""
    if not note or note in diagnosis.notes:
        return diagnosis
    if not any(finding.fatal for finding in diagnosis.findings):
        return diagnosis
    return replace(diagnosis, notes=(*diagnosis.notes, note))


def unread_diff_note(cause: str) -> str:
    return f"The diff could not be read, so no changed line is named ({cause})."


def fault_in(error: Exception) -> str:
    """Describe a bug in whyred. The error's own message is left out, as it may quote the diff."""
    return f"whyred failed with {type(error).__name__}; please report this"


def fault_note(error: Exception) -> str:
    return f"A failure could not be held against the repository ({fault_in(error)})."


def damage_note(diff: Diff, redactor: Redactor) -> str | None:
    names = ", ".join(map(redactor.redact, diff.damaged[:MAX_DAMAGED_NAMED]))
    if len(diff.damaged) > MAX_DAMAGED_NAMED:
        names += f" and {len(diff.damaged) - MAX_DAMAGED_NAMED:,} more files"
    return f"The diff of {names} is damaged or cut short, and was left out." if names else None
