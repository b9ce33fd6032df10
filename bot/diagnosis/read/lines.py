"""A line of the log, as the later stages see it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Line:
    """A line of the log as its tool printed it.

    `text` has no timestamp, colour, `##[error]` marker, outer white space, or prefix of a wrapper
    or logger (`#12 3.4 `, `web_1 | `, `pkg:build: `, `[junit] `, `[ERROR] `, `[warn] `).
    `indent` counts the white space before the text. Pasted logs lose it, so rely on it last.
    `level` is "error", "warning", "info" or "", from the marker or the logger's prefix.
    `marked` says that the runner itself printed `##[error]` before the message of this line.
    """

    number: int
    text: str
    indent: int = 0
    level: str = ""
    marked: bool = False


Lines = Sequence[Line]
