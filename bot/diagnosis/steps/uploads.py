"""The artifacts that a log says its job uploaded. The API does not tie an artifact to a job."""

from itertools import islice
from typing import NamedTuple

from bot.diagnosis.patterns import BytesPattern, Pattern
from bot.diagnosis.read.reader import Log

MAX_LINES = 1_500
"""GitHub allows a job 500 artifacts, and each gets up to three lines."""

# upload-artifact prints all three, but no id before version 4. The library with which other
# actions upload prints only the second.
_UPLOAD_LINE = BytesPattern(
    rb"Artifact (?:.+ has been successfully uploaded!|.+ successfully finalized\.|download URL: ).*"
)
_NAME = Pattern(r"^Artifact (.+) has been successfully uploaded!")
_ID = Pattern(r"(?:Artifact ID (?:is )?|/artifacts/)(\d{1,19})\s*$")


class Uploads(NamedTuple):
    """What a log gives of its uploads. It is not redacted, and a stranger can print anything."""

    ids: frozenset[int] = frozenset()
    names: frozenset[str] = frozenset()
    """The names of the uploads whose ids the log does not give, or has masked a part of."""


def uploads_in(log: Log) -> Uploads:
    pieces = (piece.data for step in log.steps for piece in step.pieces())
    matches = (match for data in pieces for match in _UPLOAD_LINE.finditer(data, len(data)))
    lines = [match[0].decode(errors="replace") for match in islice(matches, MAX_LINES)]
    without_id = (line for line in lines if not _ID.search(line))
    return Uploads(
        ids=frozenset(int(match[1]) for line in lines if (match := _ID.search(line))),
        names=frozenset(match[1] for line in without_id if (match := _NAME.match(line))),
    )
